//! What an import tells the user.

use std::fmt;
use std::path::PathBuf;

use itertools::Itertools;

use super::Survey;
use crate::assessment::{ClassWork, render_missing};
use crate::corpus::{Label, Remark, Simulated, Split};
use crate::error::{Fault, counted};

const LINES_SHOWN: usize = 50;

#[derive(Debug, Clone, Default)]
pub struct Summary {
    pub utterances: usize,
    pub training_speakers: usize,
    pub test_speakers: usize,
    pub seconds: f64,
    pub phones: usize,
    pub labelled: usize,
    /// Simulated ones included.
    pub errors: usize,
    /// Where the user has set it.
    pub error_grade: Option<f64>,
    pub simulated: usize,
    pub simulated_outside: usize,
    /// Units whose reading is a guess.
    pub guessed: usize,
    /// Where the guesses are listed.
    pub guesses_file: Option<PathBuf>,
    /// What was left out, and why.
    pub faults: Vec<Fault>,
    pub notes: Vec<Remark>,
    /// Where there is a roster, a line for each assignment that somebody has not handed in.
    pub missing: Vec<String>,
    /// The project held all this already.
    pub is_unchanged: bool,
}

impl Summary {
    pub(super) fn of(survey: &Survey) -> Self {
        let corpus = &survey.data.corpus;
        let speakers = |split| corpus.speakers.values().filter(|speaker| speaker.split == split).count();
        let annotations = || corpus.utterances.iter().flat_map(|utterance| &utterance.annotations);
        Self {
            utterances: corpus.utterances.len(),
            training_speakers: speakers(Split::Train),
            test_speakers: speakers(Split::Test),
            seconds: survey.seconds,
            phones: annotations().count(),
            labelled: annotations().filter(|it| it.label.is_some()).count(),
            errors: annotations().filter(|it| it.label == Some(Label::Incorrect)).count(),
            error_grade: survey.settings.error_grade.filter(|_| annotations().any(|it| it.grade.is_some())),
            simulated: annotations().filter(|it| it.simulated.is_some()).count(),
            simulated_outside: annotations().filter(|it| it.simulated == Some(Simulated::Outside)).count(),
            guessed: corpus.utterances.iter().flat_map(|it| &it.prompt.units).filter(|unit| unit.guessed).count(),
            faults: survey.data.faults.iter().unique_by(|fault| fault.to_string()).cloned().collect(),
            notes: Remark::grouped(survey.data.notes.clone()),
            missing: Some(ClassWork::expected(&survey.data))
                .filter(|it| !it.roster.is_empty())
                .map_or_else(Vec::new, |it| render_missing(&it)),
            ..Self::default()
        }
    }

    /// The faults, then the notes. A fault that repeats in a file is told once, with its further lines.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let kind = |fault: &'_ Fault| (fault.file.clone(), fault.cause.clone());
        let mut lines = self.faults.iter().filter_map(|fault| Some((kind(fault), fault.line?))).into_group_map();
        let faults = self.faults.iter().unique_by(move |fault| kind(fault)).map(move |fault| {
            let all = lines.remove(&kind(fault)).unwrap_or_default();
            let (shown, more) =
                (all.iter().skip(1).take(LINES_SHOWN).join(", "), all.len().saturating_sub(LINES_SHOWN + 1));
            match (all.len(), more) {
                (..=1, _) => fault.to_string(),
                (_, 0) => format!("{fault}\n  also at: {shown}"),
                _ => format!("{fault}\n  also at: {shown} and {more} more lines"),
            }
        });
        faults.chain(self.notes.iter().map(|note| format!("note: {note}")))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (train, test) = (self.training_speakers, self.test_speakers);
        let state = if self.is_unchanged { "import: up to date with" } else { "import:" };
        write!(f, "{state} {} by {}", counted(self.utterances, "utterance"), counted(train + test, "speaker"))?;
        write!(f, " ({train} training, {test} test)")?;
        match self.seconds {
            0.0 => {}
            ..120.0 => write!(f, ", {:.1} s of speech", self.seconds)?,
            ..7200.0 => write!(f, ", {:.0} min of speech", self.seconds / 60.0)?,
            _ => write!(f, ", {:.1} h of speech", self.seconds / 3600.0)?,
        }
        write!(f, "\n  {}, ", counted(self.phones, "phone"))?;
        match self.labelled {
            0 => write!(f, "none labelled")?,
            labelled => write!(f, "{labelled} labelled, {} incorrect", self.errors)?,
        }
        if let Some(grade) = self.error_grade {
            write!(f, " (graded under {grade})")?;
        }
        if self.simulated > 0 {
            write!(
                f,
                "; {} errors are simulated, {} of them outside the patterns",
                self.simulated, self.simulated_outside
            )?;
        }
        if self.guessed > 0 {
            write!(f, "\n  {} guessed", counted(self.guessed, "reading"))?;
            if let Some(file) = &self.guesses_file {
                write!(f, ": correct any in {}, and import again", file.display())?;
            }
        }
        self.missing.iter().try_for_each(|line| write!(f, "\n  missing in {line}"))?;
        if !self.faults.is_empty() {
            write!(f, "\n  {}, named above", counted(self.faults.len(), "problem"))?;
        }
        Ok(())
    }
}
