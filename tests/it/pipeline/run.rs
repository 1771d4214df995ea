//! `run` on made-up speech, whose phones and their times are known exactly.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use articula::internals::acoustics::model::AcousticModel;
use articula::internals::audio::sound;
use articula::internals::detectors::Trained;
use articula::internals::project::{Project, files};
use articula::internals::segments::schema::Column;
use articula::internals::storage;
use itertools::Itertools;

use crate::report::records;
use crate::support::Scratch;

const INITIALS: [&str; 4] = ["sh", "s", "m", "l"];
const FINALS: [&str; 3] = ["a", "u", "an"];
const SPEAKERS: usize = 9;
const UTTERANCES: usize = 8 * SPEAKERS;
const PAUSE: f32 = 0.2;

struct Spoken {
    prompt: Vec<[&'static str; 2]>,
    said: Vec<[&'static str; 2]>,
    /// Where each phone ends, in seconds.
    ends: Vec<f32>,
}

#[derive(Clone, Copy)]
enum Errors {
    /// A third of the sh are said as s. That is too few errors for `context` to learn from, so it uses its fixed rule.
    Few,
    /// The utterances are longer, and three phones in ten are said as another. `context` learns networks from them.
    Many,
}

impl Errors {
    fn syllables(self) -> usize {
        match self {
            Self::Few => 4,
            Self::Many => 10,
        }
    }

    fn say(self, [initial, rime]: [&'static str; 2], random: &mut fastrand::Rng) -> [&'static str; 2] {
        let mut mistake = |phone: &'static str, class: &[&'static str]| {
            let other = random.choice(class.iter().filter(|&&it| it != phone).collect_vec()).unwrap();
            if random.u8(..10) < 3 { *other } else { phone }
        };
        match self {
            Self::Many => [mistake(initial, &INITIALS), mistake(rime, &FINALS)],
            Self::Few if initial == "sh" && random.u8(..3) == 0 => ["s", rime],
            Self::Few => [initial, rime],
        }
    }
}

/// Each phone is a pair of tones of its own, a little off from speaker to speaker.
fn record(scratch: &Scratch, number: usize, seed: u64, errors: Errors) -> Spoken {
    let mut random = fastrand::Rng::with_seed(seed);
    let prompt =
        (0..errors.syllables()).map(|_| [INITIALS[random.usize(..4)], FINALS[random.usize(..3)]]).collect_vec();
    let said = prompt.iter().map(|&syllable| errors.say(syllable, &mut random)).collect_vec();
    let mut samples = vec![0.0; (PAUSE * sound::RATE as f32) as usize];
    let mut ends = Vec::new();
    for phone in said.as_flattened() {
        let order = INITIALS.iter().chain(&FINALS).position(|it| it == phone).unwrap();
        let hertz = 300.0 * 1.4_f32.powi(order as i32) * (1.0 + 0.01 * (number % SPEAKERS) as f32);
        let tones = |time: f32| 0.2 * ((TAU * hertz * time).sin() + (TAU * 2.3 * hertz * time).sin());
        samples.extend((0..random.usize(1400..2800)).map(|index| tones(index as f32 / sound::RATE as f32)));
        ends.push(samples.len() as f32 / sound::RATE as f32);
    }
    samples.resize(samples.len() + 3200, 0.0);
    samples.iter_mut().for_each(|sample| *sample += 0.004 * (random.f32() - 0.5));
    scratch.write(&format!("source/{number}.wav"), sound::wav(&samples));
    Spoken { prompt, said, ends }
}

fn is_test(number: usize) -> bool {
    number % SPEAKERS >= 6
}

fn pinyin(syllables: &[[&str; 2]]) -> String {
    syllables.iter().map(|it| it.concat() + "1").join(" ")
}

/// The prompt as it is written. The lexicon gives 杉 two right readings, shan and sha.
fn text(prompt: &[[&str; 2]]) -> String {
    pinyin(prompt).replace("shan1", "杉")
}

fn write_table(scratch: &Scratch, all: &[Spoken]) {
    let rows = all.iter().enumerate().map(|(number, it)| {
        let (speaker, split) = (number % SPEAKERS, if is_test(number) { "test" } else { "train" });
        format!("u{number:02}\ts{speaker}\t{number}.wav\t{}\t{}\t{split}\n", text(&it.prompt), pinyin(&it.said))
    });
    scratch
        .write("source/utterances.tsv", format!("utterance\tspeaker\taudio\ttext\theard\tsplit\n{}", rows.format("")));
    scratch.write("lexicon.txt", "杉 shan1\n杉 sha1\n");
}

fn corpus(errors: Errors) -> (Scratch, Vec<Spoken>) {
    let scratch = Scratch::new();
    let all = (0..UTTERANCES).map(|number| record(&scratch, number, number as u64, errors)).collect_vec();
    write_table(&scratch, &all);
    (scratch, all)
}

fn run_with(scratch: &Scratch, project: &str, options: &[&str]) -> crate::support::Outcome {
    let command = ["run", "source", "--project", project, "--language", "mandarin", "--lexicon", "lexicon.txt"];
    scratch.run(&[&command, options].concat())
}

fn run(scratch: &Scratch, project: &str, more: &[&str]) -> crate::support::Outcome {
    run_with(scratch, project, &[&["--front-end", "mfcc"], more].concat())
}

/// One column of predictions.csv, by utterance, position and detector.
fn column(scratch: &Scratch, project: &str, name: &str) -> BTreeMap<[String; 3], String> {
    let rows = records(&scratch.path(&format!("{project}/report/predictions.csv")));
    rows.iter()
        .map(|row| (["utterance", "position", "detector"].map(|key| row[key].clone()), row[name].clone()))
        .collect()
}

fn assert_finds_boundaries_and_errors(scratch: &Scratch, all: &[Spoken]) {
    let segments = Project::open(scratch.path("p")).unwrap().segment_table().unwrap();
    let found = segments.f32(Column::End).unwrap().iter();
    let misses =
        found.zip_eq(all.iter().flat_map(|it| &it.ends)).map(|(found, end)| (found.unwrap() - end).abs()).collect_vec();
    let close = misses.iter().filter(|&&miss| miss <= 0.04).count();
    assert!(close * 10 >= misses.len() * 9, "{close} of {} boundaries lie within 40 ms", misses.len());

    let (labels, scores) = (column(scratch, "p", "label"), column(scratch, "p", "score"));
    // The listener learns nothing from a corpus, and knows only real speech.
    for detector in articula::internals::detectors::ALL.iter().map(|it| it.name()).filter(|&it| it != "listener") {
        let own = scores.iter().filter(|(key, _)| key[2] == detector);
        assert_eq!(own.clone().count(), UTTERANCES / 3 * 8);
        let auc = articula::internals::evaluation::auc(
            own.map(|(key, score)| (score.parse().unwrap(), labels[key] == "incorrect")),
        );
        assert!(auc.unwrap() > 0.9, "{detector}: {auc:?}");
    }
}

fn assert_context_has_networks(scratch: &Scratch, project: &str) {
    let trained: Trained = storage::load(&scratch.path(project).join(files::DETECTORS)).unwrap();
    assert!(trained.model("context").unwrap().fitted.trusts_good_speakers(), "context uses its fixed rule");
}

/// The project needs a flag rate, which keeps the speaker's other recordings out of the verdict.
fn assert_scores_the_same_alone(scratch: &Scratch, number: usize, spoken: &Spoken) {
    let (audio, prompt) = (format!("source/{number}.wav"), text(&spoken.prompt));
    let line = scratch.run(&["assess", &audio, "--text", &prompt, "--project", "p", "--json"]).stdout;
    let alone: serde_json::Value = serde_json::from_str(&line).unwrap();
    let verdicts = records(&scratch.path("p/report/verdicts.csv"));
    let inside = verdicts.iter().filter(|row| row["utterance"] == format!("u{number:02}"));
    for (phone, row) in alone["phones"].as_array().unwrap().iter().zip_eq(inside) {
        let difference = phone["score"].as_f64().unwrap() - row["score"].parse::<f64>().unwrap();
        // Pure tones have a narrow band, and `assess` only doubts what that hides.
        let is_obscured = phone["doubtful"] == true && alone["notes"][0].is_object();
        let agrees = phone["verdict"] == *row["verdict"] || is_obscured;
        assert!(difference.abs() < 1e-3 && agrees, "{phone} against {row:?}");
    }
}

#[test]
fn finds_the_boundaries_and_the_errors_and_redoes_only_what_is_stale() {
    let (scratch, mut all) = corpus(Errors::Few);
    run(&scratch, "p", &[]);
    assert_finds_boundaries_and_errors(&scratch, &all);

    assert!(run(&scratch, "p", &[]).stdout.contains("Scores are up to date"));
    all[7] = record(&scratch, 7, 1000, Errors::Few);
    scratch.write("source/8.wav", "not a recording");
    write_table(&scratch, &all);
    let again = run(&scratch, "p", &[]);
    assert!(again.stdout.contains("Scored 1 utterance and kept the scores of 70"), "{}", again.stdout);
    assert!(again.stderr.contains("8.wav") && !again.stderr.contains("Training the frame"), "{}", again.stderr);
}

#[test]
fn a_model_on_the_whisper_front_end_finds_the_boundaries_and_the_errors() {
    let (scratch, all) = corpus(Errors::Few);
    let log = run_with(&scratch, "p", &["--layers", "1,0", "--flag-rate", "0.05"]).stderr;
    let model: AcousticModel = storage::load(&scratch.path("p").join(files::ACOUSTICS)).unwrap();
    assert!(model.front_end.layers == [0, 1] && log.contains("Varying the voices"), "{log}");
    assert_finds_boundaries_and_errors(&scratch, &all);
    assert_scores_the_same_alone(&scratch, 7, &all[7]);
}

#[test]
fn recordings_with_swapped_prompts_are_named_and_teach_nothing() {
    let (scratch, all) = corpus(Errors::Few);
    let (first, second) = (scratch.path("source/0.wav"), scratch.path("source/10.wav"));
    let sounds = [&first, &second].map(|path| std::fs::read(path).unwrap());
    std::fs::write(first, &sounds[1]).unwrap();
    std::fs::write(second, &sounds[0]).unwrap();
    let log = run(&scratch, "p", &[]).stderr;
    assert!(log.contains("in 2 training recordings, from which nothing is learned as correct: u00, u10."), "{log}");

    let segments = Project::open(scratch.path("p")).unwrap().segment_table().unwrap();
    let rows = segments.text(Column::Utterance).unwrap().iter().zip(segments.text(Column::Status).unwrap().iter());
    let rejected =
        rows.filter(|(_, status)| *status == Some("rejected")).filter_map(|(name, _)| name).dedup().collect_vec();
    assert!(rejected.contains(&"u00") && rejected.contains(&"u10") && rejected.len() < all.len() / 10, "{rejected:?}");
}

#[test]
fn no_test_annotation_and_no_thread_count_changes_a_score() {
    let (scratch, mut all) = corpus(Errors::Many);
    run(&scratch, "before", &["--threads", "1"]);
    assert_context_has_networks(&scratch, "before");
    let mut other_readings = 0;
    for (_, spoken) in all.iter_mut().enumerate().filter(|(number, _)| is_test(*number)) {
        for (said, &asked) in spoken.said.iter_mut().zip(&spoken.prompt) {
            let opposite = |at: usize, wrong| if said[at] == asked[at] { wrong } else { asked[at] };
            other_readings += usize::from(*said == ["sh", "an"] && asked == *said);
            *said = if asked == ["sh", "an"] { ["sh", "a"] } else { [opposite(0, "t"), opposite(1, "ou")] };
        }
    }
    write_table(&scratch, &all);
    run(&scratch, "after", &["--threads", "3"]);

    let [before, after] = ["before", "after"].map(|project| column(&scratch, project, "label"));
    let changed = before.iter().filter(|&(key, label)| after[key] != *label).count();
    assert!(other_readings > 0 && changed * 10 > before.len() * 8, "{changed} labels and {other_readings} readings");
    for name in ["phone", "score", "verdict"] {
        assert!(column(&scratch, "before", name) == column(&scratch, "after", name), "a {name} changed");
    }
}

#[test]
fn a_recording_scores_the_same_alone_as_in_its_project() {
    let (scratch, all) = corpus(Errors::Many);
    run(&scratch, "p", &["--flag-rate", "0.05"]);
    assert_context_has_networks(&scratch, "p");
    for number in [7, 15, 71] {
        assert_scores_the_same_alone(&scratch, number, &all[number]);
    }
    let message = scratch.exits(1, &["assess", "source", "--project", "p", "--language", "english"]).stderr;
    assert!(message.contains("mandarin, not english"), "{message}");
}
