//! Random sequences of what users do. After each act no edit is lost or misplaced, no foreign file is touched, and the
//! results equal those of a fresh project in the same state. `ARTICULA_SEQUENCES=50` tries more of them.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use articula::internals::corpus::{Label, Span};
use articula::internals::project::Change;
use itertools::Itertools;

use super::copy;
use super::school::{School, Table, contents};

const FOREIGN: [&str; 4] =
    ["p/notes.txt", "p/parts/mine.parquet", "p/report/figures/mine.svg", "p/report/tables/mine.csv"];
const PHONES: usize = 6;

type Act = fn(&mut World);

const ACTS: [(&str, Act); 15] = [
    ("label", World::label),
    ("label", World::label),
    ("move a boundary", World::move_boundary),
    ("return a spreadsheet", World::return_spreadsheet),
    ("merge", World::merge),
    ("import again", World::import),
    ("add a week", World::add_week),
    ("rename a file", World::rename_file),
    ("swap two names", World::swap_names),
    ("rename a speaker", World::rename_speaker),
    ("record again", World::record_again),
    ("restore a recording", World::restore),
    ("change an option", World::change_option),
    ("take the audio away", World::take_audio_away),
    ("kill", World::kill),
];

/// What the user believes, kept without any of articula's code.
struct World {
    school: School,
    random: fastrand::Rng,
    /// The sound that each file holds, by its path without the ending.
    takes: BTreeMap<String, usize>,
    /// Files that were recorded again, with their earlier sound.
    replaced: Vec<(String, usize)>,
    /// By sound, position and column: what the export must show.
    edits: BTreeMap<(usize, usize, &'static str), String>,
    /// The sound of every edit ever made.
    edited_sounds: Vec<usize>,
    sources: Vec<String>,
    options: BTreeMap<&'static str, &'static str>,
    next: usize,
}

impl World {
    fn new(seed: u64) -> Self {
        let options = [("--front-end", "mfcc"), ("--detectors", "gop,kg-tree"), ("--seed", "0")].into();
        let (takes, replaced, edits, edited_sounds) = Default::default();
        let (school, random, sources) = (School::empty(), fastrand::Rng::with_seed(seed), vec!["week0".to_owned()]);
        let mut world = Self { school, random, takes, replaced, edits, edited_sounds, sources, options, next: 0 };
        ["ann/01", "ann/02", "bo/01", "bo/02", "cy/01"].iter().for_each(|stem| world.record(&format!("week0/{stem}")));
        // With somebody in each split, the others' places depend on their names alone.
        world.school.write("week0/speakers.csv", "speaker,split\nann,train\nbo,test\n");
        world.school.ok(&world.run("p"));
        FOREIGN.iter().for_each(|path| drop(world.school.write(path, "mine")));
        world
    }

    fn run(&self, project: &str) -> String {
        let options = self.options.iter().map(|(name, value)| format!("{name} {value}")).join(" ");
        format!("run {} --project {project} --language mandarin {options}", self.sources.join(" "))
    }

    fn number(&mut self) -> usize {
        self.next += 1;
        self.next
    }

    fn record(&mut self, stem: &str) {
        let sound = self.number();
        self.school.record(stem, sound);
        self.takes.insert(stem.to_owned(), sound);
    }

    /// Mostly one that has edits, since those are what can be lost.
    fn any_take(&mut self) -> String {
        let edited = self.takes.iter().filter(|(_, sound)| self.edited_sounds.contains(sound)).collect_vec();
        let pool = if edited.is_empty() || self.random.u8(..4) == 0 { self.takes.iter().collect() } else { edited };
        self.random.choice(pool).unwrap().0.clone()
    }

    /// The project's name for each file's utterance.
    fn names(&self) -> BTreeMap<String, String> {
        let root = self.school.path("").canonicalize().unwrap();
        let corpus = articula::Project::open(root.join("p")).unwrap().imported().unwrap();
        let stem = |path: &std::path::Path| path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        corpus.utterances.into_iter().map(|it| (stem(&it.recording.unwrap().path), it.id)).collect()
    }

    /// Notes an edit of some phone, and returns its utterance and position.
    fn expect(&mut self, column: &'static str, value: &str, position: usize) -> (String, usize) {
        let take = self.any_take();
        self.edits.insert((self.takes[&take], position, column), value.to_owned());
        self.edited_sounds.push(self.takes[&take]);
        (self.names().remove(&take).unwrap(), position)
    }

    fn label_in(&mut self, project: &str) {
        let label = self.random.choice([Label::Correct, Label::Incorrect, Label::Unsure]).unwrap();
        let position = self.random.usize(..PHONES);
        let (utterance, position) = self.expect("label", label.name(), position);
        self.school.edit(project, project, &utterance, position, Change::Label(Some(label)));
    }

    fn label(&mut self) {
        self.label_in("p");
    }

    fn move_boundary(&mut self) {
        let (utterance, position) = self.expect("start", "0.33", 2);
        self.school.edit("p", "mei", &utterance, position, Change::Span(Some(Span { start: 0.33, end: 0.39 })));
    }

    fn return_spreadsheet(&mut self) {
        let (note, position) = (format!("note {}", self.number()), self.random.usize(..PHONES));
        let (utterance, position) = self.expect("note", &note, position);
        let mut rows = self.school.export("p").0.into_iter();
        let row = rows.find(|row| row["utterance"] == utterance && row["position"] == position.to_string()).unwrap();
        self.school.write("back.csv", format!("key,note\n{},{note}\n", row["key"]));
        self.school.ok("import back.csv --project p");
    }

    fn merge(&mut self) {
        let other = format!("copy{}", self.number());
        copy(&self.school.path("p"), &self.school.path(&other));
        self.label_in(&other);
        self.school.ok(&format!("merge {other} --project p"));
    }

    fn import(&mut self) {
        self.guarded("import --project p");
    }

    fn add_week(&mut self) {
        let week = format!("week{}", self.sources.len());
        ["ann/01", "bo/01", "di/01"].iter().for_each(|stem| self.record(&format!("{week}/{stem}")));
        self.guarded(&format!("import {week} --add --project p"));
        self.sources.push(week);
    }

    fn rename_take(&mut self, from: &str, to: &str) {
        self.school.rename_take(from, to);
        let sound = self.takes.remove(from).unwrap();
        self.takes.insert(to.to_owned(), sound);
    }

    fn rename_file(&mut self) {
        let (take, number) = (self.any_take(), self.number());
        self.rename_take(&take, &format!("{}/take{number}", take.rsplit_once('/').unwrap().0));
        self.import();
    }

    fn swap_names(&mut self) {
        let first = self.any_take();
        let second =
            self.random.choice(self.takes.keys().filter(|take| **take != first).collect_vec()).unwrap().clone();
        for (from, to) in [(&*first, "aside"), (&second, &first), ("aside", &second)] {
            self.rename_take(from, to);
        }
        self.import();
    }

    fn rename_speaker(&mut self) {
        for take in self.takes.keys().filter(|take| take.contains("/cy")).cloned().collect_vec() {
            self.rename_take(&take, &take.replace("/cy", "/cyril"));
        }
        self.import();
    }

    fn record_again(&mut self) {
        let take = self.any_take();
        self.replaced.push((take.clone(), self.takes[&take]));
        // The same prompt, so that nothing but the sound tells the two apart.
        self.next = self.next.next_multiple_of(4) + self.takes[&take] % 4 + 3;
        self.record(&take);
        self.import();
    }

    fn restore(&mut self) {
        if self.replaced.is_empty() {
            self.record_again();
        }
        let (take, sound) = self.replaced.pop().unwrap();
        self.school.record(&take, sound);
        self.takes.insert(take, sound);
        self.import();
    }

    /// Returns the command that sets it.
    fn flip_option(&mut self) -> String {
        let options = [
            ("score", "--front-end", ["mfcc", "plp"]),
            ("train", "--seed", ["0", "1"]),
            ("train", "--borrow", ["0.75", "1.5"]),
        ];
        let (command, name, values) = self.random.choice(options).unwrap();
        let value = values[usize::from(self.options.get(name) != Some(&values[1]))];
        self.options.insert(name, value);
        format!("{command} --project p {name} {value}")
    }

    fn change_option(&mut self) {
        let command = self.flip_option();
        self.guarded(&command);
    }

    fn take_audio_away(&mut self) {
        let away = [self.any_take(), self.any_take()].into_iter().unique().map(|take| take + ".wav").collect_vec();
        away.iter().for_each(|file| self.school.rename(file, &format!("away/{file}")));
        let front_end = if self.options["--front-end"] == "mfcc" { "plp" } else { "mfcc" };
        self.options.insert("--front-end", front_end);
        // With too much away these fail, and that must cost nothing either.
        for command in [&["score", "--front-end", front_end][..], &["report"]] {
            let status = self.school.command(command).args(["--project", "p"]).output().unwrap().status;
            assert!(matches!(status.code(), Some(0 | 1)));
        }
        self.check_edits();
        away.iter().for_each(|file| self.school.rename(&format!("away/{file}"), file));
    }

    fn kill(&mut self) {
        self.flip_option();
        self.record(&format!("week0/ann/late{}", self.next));
        let run = self.run("p");
        let mut command = self.school.command(&run.split(' ').collect_vec());
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(self.random.u64(..40).pow(2) / 4));
        child.kill().and_then(|()| child.wait()).unwrap();
        self.check_edits();
        self.guarded(&run);
    }

    /// Runs a command that must leave the sources alone.
    fn guarded(&self, command: &str) {
        let sources = || self.sources.iter().map(|source| contents(&self.school.path(source))).collect_vec();
        let before = sources();
        self.school.ok(command);
        assert!(sources() == before, "{command} changed a source");
    }

    /// Every edit whose sound is there shows on that sound, nothing else does, and the rest are counted.
    fn check_edits(&self) -> Table {
        let (rows, notes) = self.school.export("p");
        let sounds: BTreeMap<String, usize> =
            self.names().into_iter().map(|(take, name)| (name, self.takes[&take])).collect();
        for (row, column) in rows.iter().cartesian_product(["label", "note", "start"]) {
            let expected = self.edits.get(&(sounds[&row["utterance"]], row["position"].parse().unwrap(), column));
            // Alignment gives every phone a start, but never one between two frames.
            let shown = Some(&row[column]).filter(|it| !it.is_empty() && (column != "start" || *it == "0.33"));
            assert_eq!(shown, expected, "{column} of {} {}", row["utterance"], row["position"]);
        }
        let waiting = self.edited_sounds.iter().filter(|sound| !self.takes.values().contains(sound)).count();
        let counted = notes.lines().find(|note| note.contains("not applied")).and_then(|note| note.split(' ').nth(1));
        assert_eq!(counted.map_or(0, |count| count.parse().unwrap()), waiting, "{notes}");
        rows
    }

    fn check(&mut self) {
        self.check_edits();
        self.guarded("report --project p");
        assert!(FOREIGN.iter().all(|path| self.school.read(path) == "mine"));

        let fresh = format!("fresh{}", self.number());
        self.school.ok(&self.run(&fresh));
        if self.school.path("p/journal.jsonl").exists() {
            std::fs::copy(self.school.path("p/journal.jsonl"), self.school.path(&fresh).join("journal.jsonl")).unwrap();
        }
        self.school.ok(&format!("report --project {fresh}"));
        assert!(self.school.predictions("p") == self.school.predictions(&fresh));
        assert!(self.check_edits() == self.school.export(&fresh).0);
        std::fs::remove_dir_all(self.school.path(&fresh)).unwrap();
    }
}

#[test]
fn whatever_users_do_no_edit_is_lost_no_file_is_touched_and_no_result_is_stale() {
    let sequences = std::env::var("ARTICULA_SEQUENCES").map_or(2, |count| count.parse().unwrap());
    for seed in 0..sequences {
        let (mut world, mut acts) = (World::new(seed), ACTS);
        world.random.shuffle(&mut acts);
        world.label();
        for (name, act) in acts {
            println!("sequence {seed}: {name}");
            act(&mut world);
            world.check();
        }
    }
}
