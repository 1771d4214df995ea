//! Brings another annotator's journal into a project.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use crate::Result;
use crate::corpus::Label;
use crate::error::{AtPath, Fault};
use crate::evaluation::{decimal, kappa, percent, share};
use crate::project::{Journal, PhoneSequence, Project, files};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Merged {
    pub new_entries: usize,
    /// Segments that both labelled, neither having seen the other's label.
    pub both_labelled: usize,
    pub agreed: usize,
    pub kappa: Option<f64>,
    /// Segments of the project whose labels now conflict.
    pub conflicts: usize,
    /// Utterances that the other journal edits and the project lacks.
    pub unknown: Vec<String>,
}

/// `other` is a project folder or a journal file. It is only read.
pub fn merge(project: &Project, other: &Path) -> Result<Merged> {
    let path = if other.is_dir() { other.join(files::JOURNAL) } else { other.to_owned() };
    std::fs::metadata(&path).at(&path)?;
    let theirs = Journal::open(&path)?;
    if theirs.is_empty() {
        return Err(Fault::new("the file holds no journal entry").in_file(path).into());
    }
    let corpus = project.imported()?;
    let known: HashSet<_> = corpus.utterances.iter().map(|it| it.id.as_str()).collect();
    let (shared, unknown): (Vec<_>, Vec<_>) = theirs.utterances().into_iter().partition(|name| known.contains(name));
    if let (true, Some(name)) = (shared.is_empty(), unknown.first()) {
        let fault = Fault::new(format!("the project has none of the edited utterances, such as \"{name}\""));
        return Err(fault.in_file(path).fix("merge a journal made on the same corpus").into());
    }

    let mut ours = project.journal()?;
    let new_entries = ours.merge(&theirs)?;
    let (mut pairs, mut conflicts) = (Vec::<(Label, Label)>::new(), 0);
    let edited: HashSet<_> = ours.utterances().into_iter().collect();
    for source in corpus.utterances.iter().filter(|it| edited.contains(it.id.as_str())) {
        let reading = PhoneSequence::of_prompt(project.pack(), &project.reshaped(&ours, source).prompt);
        pairs.extend(ours.independent_labels(&source.id, &reading, &theirs));
        conflicts += ours.amendments(&source.id, &reading).iter().filter(|it| it.is_conflict()).count();
    }
    Ok(Merged {
        new_entries,
        both_labelled: pairs.len(),
        agreed: pairs.iter().filter(|(ours, theirs)| ours == theirs).count(),
        kappa: kappa(pairs.iter().map(|(ours, theirs)| (ours.name(), theirs.name()))),
        conflicts,
        unknown: unknown.into_iter().map(str::to_owned).collect(),
    })
}

impl fmt::Display for Merged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "new journal entries: {}", self.new_entries)?;
        writeln!(f, "segments labelled by both: {}", self.both_labelled)?;
        writeln!(f, "agreement: {}", percent(share(self.agreed as f64, self.both_labelled as f64)))?;
        writeln!(f, "Cohen's kappa: {}", decimal(self.kappa))?;
        write!(f, "conflicts: {}", self.conflicts)?;
        if self.conflicts > 0 {
            write!(f, " (unsure until settled: in `articula open`, press r and choose the conflicts)")?;
        }
        if let Some(name) = self.unknown.first() {
            write!(f, "\nedited utterances that the project lacks: {}, such as \"{name}\"", self.unknown.len())?;
        }
        Ok(())
    }
}
