//! Learners' folders of made-up speech, and the commands that most tests give on them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use articula::Project;
use articula::internals::audio::sound;
use articula::internals::project::{Change, Edit, PhoneSequence};
use itertools::Itertools;

use super::class::{SYLLABLES, speak};
use crate::report::records;
use crate::support::{Outcome, Scratch};

pub type Table = Vec<HashMap<String, String>>;

/// What makes a small project quick.
pub const OPTIONS: &str = "--language mandarin --front-end mfcc --detectors gop,kg-tree";

pub struct School(Scratch);

impl Deref for School {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

/// Three syllables, different for each number.
pub fn sound_of(number: usize) -> Vec<f32> {
    speak(syllables(number).as_flattened(), &mut fastrand::Rng::with_seed(number as u64))
}

fn syllables(number: usize) -> [[&'static str; 2]; 3] {
    [0, 1, 2].map(|offset| SYLLABLES[(number + offset) % SYLLABLES.len()])
}

pub fn prompt_of(number: usize) -> String {
    syllables(number).iter().map(|syllable| syllable.concat()).join(" ")
}

/// Every file under a folder but the locks.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let files = files.filter(|entry| !entry.file_name().to_string_lossy().starts_with(".lock"));
    files.map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).unwrap())).collect()
}

impl School {
    pub fn empty() -> Self {
        Self(Scratch::new())
    }

    /// `week1` has takes 01 and 02 by ann and cy, who train, and by bo, who tests.
    pub fn new() -> Self {
        let school = Self::empty();
        for (number, (speaker, name)) in ["ann", "bo", "cy"].into_iter().cartesian_product(["01", "02"]).enumerate() {
            school.record(&format!("week1/{speaker}/{name}"), number);
        }
        school.write("week1/speakers.csv", "speaker,split\nann,train\nbo,test\ncy,train\n");
        school
    }

    /// As [`Self::new`], with the project `p` run on it.
    pub fn with_project() -> Self {
        let school = Self::new();
        school.ok(&format!("run week1 --project p {OPTIONS}"));
        school
    }

    /// Numbers that differ by four have the same prompt and other sound.
    pub fn record(&self, stem: &str, number: usize) {
        self.write(&format!("{stem}.wav"), sound::wav(&sound_of(number)));
        self.write(&format!("{stem}.txt"), prompt_of(number));
    }

    pub fn rename(&self, from: &str, to: &str) {
        std::fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn rename_take(&self, from: &str, to: &str) {
        ["wav", "txt"].iter().for_each(|ending| self.rename(&format!("{from}.{ending}"), &format!("{to}.{ending}")));
    }

    #[track_caller]
    pub fn ok(&self, command: &str) -> Outcome {
        self.run(&command.split(' ').collect_vec())
    }

    /// Returns the message.
    #[track_caller]
    pub fn fails(&self, command: &str) -> String {
        self.exits(1, &command.split(' ').collect_vec()).stderr
    }

    pub fn edit(&self, project: &str, by: &str, utterance: &str, position: usize, change: Change) {
        let project = Project::open(self.path(project)).unwrap();
        let utterance = project.corpus().unwrap().utterances.into_iter().find(|it| it.id == utterance).unwrap();
        let edit =
            Edit::new(&utterance, &PhoneSequence::of_prompt(project.pack(), &utterance.prompt), position, change);
        project.journal().unwrap().append(by, vec![edit]).unwrap();
    }

    /// The project's rows, and what the export said besides.
    #[track_caller]
    pub fn export(&self, project: &str) -> (Table, String) {
        let outcome = self.ok(&format!("export --project {project} --format csv --scores all --out rows.csv"));
        (records(&self.path("rows.csv")), outcome.stderr)
    }

    /// The filled cells of a column, each as `utterance position value`.
    #[track_caller]
    pub fn filled(&self, project: &str, column: &str) -> Vec<String> {
        let rows = self.export(project).0.into_iter().filter(|row| !row[column].is_empty());
        rows.map(|row| format!("{} {} {}", row["utterance"], row["position"], row[column])).collect()
    }

    pub fn predictions(&self, project: &str) -> String {
        self.read(&format!("{project}/report/predictions.csv"))
    }
}
