//! Brings another annotator's journal into a project.

use std::fmt;
use std::path::Path;

use itertools::Itertools;

use super::identity::Identity;
use crate::Result;
use crate::corpus::Corpus;
use crate::error::{AtPath, Fault};
use crate::evaluation::{Agreement, LABELS, decimal, percent};
use crate::project::{EditedCorpus, Journal, Project, files};
use crate::storage;

#[derive(Debug, Clone, Default)]
pub struct Merged {
    pub new_entries: usize,
    /// Among all who have labelled the project independently.
    pub agreement: Option<Agreement>,
    /// Segments of the project whose labels, errors or heard tones now conflict.
    pub conflicts: usize,
    /// Boundaries and prompts that the two set differently.
    pub overruled: usize,
    /// Utterances that the other journal edits and the project lacks.
    pub unknown: Vec<String>,
}

/// `other` is a project folder or a journal file. It is only read.
pub fn merge(project: &Project, other: &Path) -> Result<Merged> {
    let path = if other.is_dir() { other.join(files::JOURNAL) } else { other.to_owned() };
    if !path.exists() && other.join(files::SETTINGS).exists() {
        let fault = Fault::new("nobody has edited this project, so there is nothing to merge");
        return Err(fault.in_file(other).fix("name the copy in which the other annotator worked").into());
    }
    std::fs::metadata(&path).at(&path)?;
    let theirs = Journal::open(&path)?;
    if theirs.is_empty() {
        return Err(Fault::new("the file holds no journal entry").in_file(path).into());
    }
    let mut ours = project.journal()?;
    let mut corpus = EditedCorpus::new(project, project.imported()?, &ours);
    // Edits of format 1 name no sound. The corpus beside their journal knows it.
    let beside = storage::load::<Corpus>(&path.with_file_name(files::CORPUS)).ok();
    let their_corpus = beside.map_or(corpus.clone(), |it| EditedCorpus::new(project, it, &Default::default()));
    let identify = |edited: &Identity| their_corpus.with_sound(edited).unwrap_or_else(|| edited.clone());
    let (shared, unknown): (Vec<_>, Vec<_>) =
        theirs.utterances().map(|(it, _)| identify(it)).sorted().partition(|it| corpus.index_of(it).is_some());
    if let (true, Some(Identity { utterance, .. })) = (shared.is_empty(), unknown.first()) {
        let fault = Fault::new(format!("the project has none of the edited recordings, such as \"{utterance}\""));
        return Err(fault.in_file(path).fix("merge a journal made on the same corpus").into());
    }

    ours.link(|edited| corpus.with_sound(edited))?;
    let new_entries = ours.merge(&theirs, |edited| their_corpus.with_sound(edited))?;
    corpus.update(&ours);
    let mut merged =
        Merged { new_entries, unknown: unknown.into_iter().map(|it| it.utterance).collect(), ..Merged::default() };
    for (index, phones) in corpus.edited() {
        let revision = corpus.revision(&ours, index);
        merged.conflicts += phones.iter().filter(|phone| phone.is_conflict()).count();
        merged.overruled += phones.iter().filter(|it| it.disputes.iter().any(|it| it.1.moves_phones())).count();
        merged.overruled += usize::from(revision.prompts().len() > 1);
    }
    Ok(Merged { agreement: corpus.agreement(&ours)?, ..merged })
}

impl fmt::Display for Merged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "new journal entries: {}", self.new_entries)?;
        let labels = self.agreement.iter().flat_map(|it| &it.aspects).find(|aspect| aspect.name == LABELS);
        let pairs = labels.map_or(&[][..], |labels| &labels.pairs);
        let who = if pairs.len() > 1 { "two or more" } else { "both" };
        writeln!(f, "segments labelled by {who}: {}", labels.map_or(0, |labels| labels.items))?;
        writeln!(f, "agreement: {}", percent(labels.and_then(|labels| labels.observed)))?;
        match pairs {
            [] | [_] => writeln!(f, "Cohen's kappa: {}", decimal(pairs.first().and_then(|pair| pair.kappa)))?,
            _ => writeln!(f, "Krippendorff's alpha: {}", decimal(labels.and_then(|labels| labels.alpha.value)))?,
        }
        write!(f, "conflicts: {}", self.conflicts)?;
        if self.conflicts > 0 {
            write!(f, " (left open until settled: in `articula open`, press r and choose the conflicts)")?;
        }
        if self.overruled > 0 {
            write!(f, "\nboundaries and prompts that differ: {} (the later one stands)", self.overruled)?;
        }
        if let Some(name) = self.unknown.first() {
            write!(f, "\nedited utterances that the project lacks: {}, such as \"{name}\"", self.unknown.len())?;
        }
        self.agreement.iter().try_for_each(|agreement| write!(f, "\n\n{agreement}"))
    }
}
