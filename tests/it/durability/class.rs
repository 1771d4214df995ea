//! A tiny project with sound that goes through every step in a moment, and the edits that it must keep.

use std::f32::consts::TAU;

use articula::internals::audio::sound;
use articula::internals::corpus::Label;
use articula::internals::project::{Change, Edit, PhoneSequence, Project, files};
use itertools::Itertools;

use crate::support::Scratch;

pub const RUN: &[&str] = &["run", "source", "--project", "p", "--language", "mandarin", "--front-end", "mfcc"];

pub const SYLLABLES: [[&str; 2]; 4] = [["sh", "a1"], ["s", "a1"], ["m", "a1"], ["sh", "u1"]];

pub struct Class {
    pub scratch: Scratch,
    /// In the order of the utterances, on each one's first phone.
    notes: Vec<String>,
}

/// Each phone is two tones of its own and some noise.
pub fn speak(phones: &[&str], random: &mut fastrand::Rng) -> Vec<f32> {
    let mut samples = Vec::new();
    for phone in [&[""], phones, &[""]].concat() {
        let hertz = 200.0 + (phone.bytes().map(f32::from).sum::<f32>() * 37.0) % 1500.0;
        let loudness = if phone.is_empty() { 0.0 } else { 0.2 };
        let tones = |time: f32| (TAU * hertz * time).sin() + (TAU * 2.0 * hertz * time).sin();
        samples
            .extend((0..1600).map(|index| loudness * tones(index as f32 / sound::RATE as f32) + 0.004 * random.f32()));
    }
    samples
}

impl Class {
    /// Imported into `p`, with one label edited.
    pub fn new() -> Self {
        let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(5));
        let mut table = String::from("utterance,speaker,audio,pinyin,heard,split\n");
        for number in 0..12 {
            let prompt = [0, 1, 2].map(|offset| SYLLABLES[(number + offset) % SYLLABLES.len()]);
            let said = prompt
                .map(|syllable| if syllable[0] == "sh" && number % 3 == 0 { ["s", syllable[1]] } else { syllable });
            scratch.write(&format!("source/{number}.wav"), sound::wav(&speak(said.as_flattened(), &mut random)));
            let [prompt, said] = [prompt, said].map(|syllables| syllables.iter().map(|it| it.concat()).join(" "));
            let split = if number < 8 { "train" } else { "test" };
            table += &format!("u{number:02},s{},{number}.wav,{prompt},{said},{split}\n", number / 2);
        }
        scratch.write("source/utterances.tsv", table.replace(',', "\t"));
        scratch.run(&["import", "source", "--project", "p", "--language", "mandarin"]);
        let class = Self { scratch, notes: vec![String::new(); 12] };
        class.edit(11, Change::Label(Some(Label::Unsure)));
        class
    }

    pub fn project(&self) -> Project {
        Project::open(self.scratch.path("p")).unwrap()
    }

    fn edit(&self, number: usize, change: Change) {
        let project = self.project();
        let utterance = &project.imported().unwrap().utterances[number];
        let edit = Edit::new(utterance, &PhoneSequence::of_prompt(project.pack(), &utterance.prompt), 0, change);
        project.journal().unwrap().append("ana", vec![edit]).unwrap();
    }

    /// A note changes no result, so the outcome can still be compared with that of an undisturbed run.
    pub fn add_note(&mut self, number: usize) {
        let utterance = number % self.notes.len();
        self.notes[utterance] = format!("note {number}");
        self.edit(utterance, Change::Note(self.notes[utterance].clone()));
    }

    #[track_caller]
    pub fn has_every_edit(&self) {
        let project = self.project();
        let corpus = project.corpus().unwrap();
        assert_eq!(corpus.utterances[11].annotations[0].label, Some(Label::Unsure));
        let notes = corpus.utterances.iter().map(|it| it.annotations[0].note.as_deref().unwrap_or_default());
        assert_eq!(notes.collect_vec(), self.notes);
        if project.path(files::SEGMENTS).exists() {
            assert_eq!(project.segment_table().unwrap().len(), 12 * 6);
        }
        if project.path(files::DETECTORS).exists() {
            articula::internals::project::pipeline::train::trained(&project).unwrap();
        }
    }

    pub fn predictions(&self) -> String {
        self.scratch.read("p/report/predictions.csv")
    }
}
