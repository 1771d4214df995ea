//! The corpus with the journal's edits applied: the one place that says what a segment's label is now.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::journal::history::EditNumber;
use super::journal::identity::{Digest, Identity, Match, Matcher};
use super::journal::phone_edits::Revision;
use super::journal::prompt::reword;
use super::{Change, History, Journal, PhoneEdits, PhoneSequence, Project, files};
use crate::corpus::{Corpus, Split, Utterance};
use crate::phonology::{Lexicon, Pack, Prompt};
use crate::segments::{Rows, Segments};
use crate::{Result, storage};

/// Fewer stay on the caller's thread, so that a key never waits for a thread pool that training fills.
const MIN_SHARED_UTTERANCES: usize = 1024;

/// A copy shares the corpus, so it costs little. Utterances are known by their index in the imported corpus.
#[derive(Debug, Clone)]
pub struct EditedCorpus {
    project: Project,
    imported: Arc<Corpus>,
    matcher: Arc<OnceLock<Matcher>>,
    /// Each utterance's edits, the undone ones included, with the shift of their times.
    edits: BTreeMap<usize, Vec<(EditNumber, i64)>>,
    edited: BTreeMap<usize, Arc<EditedUtterance>>,
    /// The edits whose sound is not in the corpus.
    strays: Vec<EditNumber>,
    /// How many of the journal's entries are applied.
    applied: usize,
}

#[derive(Debug)]
struct EditedUtterance {
    utterance: Utterance,
    phones: Vec<PhoneEdits>,
    unplaced: usize,
}

#[doc(hidden)]
impl Project {
    pub fn journal(&self) -> Result<Journal> {
        Journal::open(&self.path(files::JOURNAL))
    }

    /// The corpus without any edit, each prompt in the wording that its recording has.
    pub fn imported(&self) -> Result<Corpus> {
        let mut corpus = self.as_written()?;
        self.apply_wordings(&mut corpus);
        Ok(corpus)
    }

    /// The corpus as the import left it, before the sound chose among any wordings.
    pub(super) fn as_written(&self) -> Result<Corpus> {
        let mut corpus: Corpus = storage::load(&self.path(files::CORPUS))?;
        corpus.follow_move(self.root());
        Ok(corpus)
    }

    pub fn edited(&self) -> Result<EditedCorpus> {
        Ok(EditedCorpus::new(self, self.shared_imported()?, &*self.journal()?))
    }

    /// The corpus with the journal's edits applied.
    pub fn corpus(&self) -> Result<Corpus> {
        Ok(EditedCorpus::new(self, self.imported()?, &*self.journal()?).into_corpus())
    }

    /// Reads a corrected prompt as the import would have.
    pub fn read_prompt(&self, text: &str) -> Result<Prompt> {
        Ok(self.pack().read_prompt(text, &self.lexicon()?)?)
    }

    /// The readings that the user gave the import.
    pub fn lexicon(&self) -> Result<Lexicon> {
        let path = self.path(files::LEXICON);
        if path.exists() { storage::load(&path) } else { Ok(Lexicon::default()) }
    }
}

impl EditedCorpus {
    pub fn new(project: &Project, imported: impl Into<Arc<Corpus>>, history: &History) -> Self {
        let (matcher, edits, edited, strays) = Default::default();
        let imported = imported.into();
        let mut corpus = Self { project: project.clone(), imported, matcher, edits, edited, strays, applied: 0 };
        corpus.update(history);
        corpus
    }

    /// Applies the entries that `history` has gained, and returns the utterances that they touch.
    pub fn update(&mut self, history: &History) -> BTreeSet<usize> {
        let mut touched = BTreeSet::new();
        match history.steps_since(self.applied).filter(|_| self.applied > 0) {
            Some(steps) => {
                for step in steps {
                    let is_new = step >= self.applied;
                    for (index, edit) in history.entry(step).edits().iter().enumerate() {
                        touched.extend(self.place(&edit.identity(), is_new.then_some((step, index)).as_slice()));
                    }
                }
            }
            None => {
                touched.extend(std::mem::take(&mut self.edits).into_keys());
                self.strays.clear();
                history.utterances().for_each(|(identity, edits)| touched.extend(self.place(identity, edits)));
            }
        }
        let indices = Vec::from_iter(touched.iter().copied());
        let apply = |&index: &usize| (index, self.apply(history, index).map(Arc::new));
        for (index, edited) in indices.par_iter().with_min_len(MIN_SHARED_UTTERANCES).map(apply).collect::<Vec<_>>() {
            match edited {
                Some(edited) => self.edited.insert(index, edited),
                None => self.edited.remove(&index),
            };
        }
        self.applied = history.len();
        touched
    }

    /// Files edits under the utterance that has their sound, and returns it.
    fn place(&mut self, identity: &Identity, edits: &[EditNumber]) -> Option<usize> {
        let found = self.find(&identity.digested());
        match found {
            Some(Match { index, shift }) => {
                self.edits.entry(index).or_default().extend(edits.iter().map(|&it| (it, shift)))
            }
            None => self.strays.extend(edits),
        }
        Some(found?.index)
    }

    fn apply(&self, history: &History, index: usize) -> Option<EditedUtterance> {
        let (pack, source, revision) = (self.pack(), self.source(index), self.revision(history, index));
        if revision.is_empty() {
            return None;
        }
        // A prompt that a later pack can no longer read stays in the journal, like an edit to a phone that is gone.
        let prompt = revision.prompts().pop().map(|text| self.project.read_prompt(text));
        let is_unreadable = prompt.as_ref().is_some_and(Result::is_err);
        let mut utterance = prompt.and_then(Result::ok).map_or_else(|| source.clone(), |it| reword(pack, source, it));
        let sequence = PhoneSequence::of_prompt(pack, &utterance.prompt);
        let phones = revision.phone_edits(&sequence);
        overlay(pack, &mut utterance, &phones);
        Some(EditedUtterance { utterance, phones, unplaced: revision.unplaced(&sequence) + usize::from(is_unreadable) })
    }

    pub(super) fn revision<'a>(&self, history: &'a History, index: usize) -> Revision<'a> {
        Revision::new(history, self.edits.get(&index).into_iter().flatten().copied())
    }

    pub(super) fn matcher(&self) -> &Matcher {
        self.matcher.get_or_init(|| {
            let lengths = self.project.recordings().index.into_values().map(|it| (it.fingerprint, it.seconds));
            Matcher::new(&self.imported, lengths)
        })
    }

    /// Where an utterance that was edited or exported is now.
    pub(super) fn find(&self, identity: &Identity<Digest>) -> Option<Match> {
        self.matcher().find(identity)
    }

    pub fn index_of(&self, identity: &Identity) -> Option<usize> {
        Some(self.find(&identity.digested())?.index)
    }

    /// The full identity of an utterance that format 1 knew by its name alone.
    pub(super) fn with_sound(&self, identity: &Identity) -> Option<Identity> {
        let index = identity.speaker.is_none().then(|| self.index_of(identity))??;
        Some(Identity::of(self.source(index)))
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn pack(&self) -> &Pack {
        self.project.pack()
    }

    pub fn imported(&self) -> &Arc<Corpus> {
        &self.imported
    }

    /// The utterance as it was imported.
    pub fn source(&self, index: usize) -> &Utterance {
        &self.imported.utterances[index]
    }

    /// The utterance as it is now.
    pub fn utterance(&self, index: usize) -> &Utterance {
        self.edited.get(&index).map_or(self.source(index), |edited| &edited.utterance)
    }

    /// Every utterance as it is now, with its speaker's split.
    pub fn utterances(&self) -> Vec<(&Utterance, Split)> {
        let utterances = (0..self.imported.utterances.len()).map(|index| self.utterance(index));
        utterances.map(|utterance| (utterance, self.imported.split_of(utterance))).collect()
    }

    /// The typed rows of `segments`, which hold every utterance as it is now.
    pub fn rows(&self, segments: &Segments) -> Result<Rows> {
        let utterances = (0..self.imported.utterances.len()).map(|index| self.utterance(index));
        Ok(Rows::new(segments, self.pack())?.with_assignments(utterances))
    }

    /// The utterances that have edits in force, each with those of every phone.
    pub fn edited(&self) -> impl Iterator<Item = (usize, &[PhoneEdits])> {
        self.edited.iter().map(|(&index, edited)| (index, edited.phones.as_slice()))
    }

    /// Empty for an utterance without edits.
    pub fn phone_edits(&self, index: usize) -> &[PhoneEdits] {
        self.edited.get(&index).map_or(&[], |edited| &edited.phones)
    }

    /// How many edits the utterance has ever had. It never falls.
    pub(super) fn edit_count(&self, index: usize) -> usize {
        self.edits.get(&index).map_or(0, Vec::len)
    }

    /// Whether an edit has changed what the utterance's scores depend on: its phones or their times.
    pub fn is_reshaped(&self, index: usize) -> bool {
        self.edited.get(&index).is_some_and(|edited| !edited.utterance.has_shape_of(self.source(index)))
    }

    /// The edits in force that apply to nothing, because the source no longer has their sound or their phone:
    /// how many, and the name of one's utterance.
    pub fn unplaced<'a>(&'a self, history: &'a History) -> Option<(usize, &'a str)> {
        let strays = self.strays.iter().filter(|&&edit| !history.is_undone(edit));
        let strays = strays.map(|&edit| (1, history.edit(edit).utterance.as_str()));
        let misplaced =
            self.edited.values().filter(|it| it.unplaced > 0).map(|it| (it.unplaced, it.utterance.id.as_str()));
        strays.chain(misplaced).reduce(|(count, first), (more, name)| (count + more, first.min(name)))
    }

    /// Changes whenever an edit changes what training sees. Undoing the edit restores it, and notes do not count.
    pub fn fingerprint(&self) -> u64 {
        let content = |it: &Utterance| storage::fingerprint(&(&it.prompt, &it.annotations, &it.heard_tones));
        let versions = self.edited.keys().map(|&index| (index, content(self.utterance(index))));
        storage::fingerprint(&versions.filter(|&(index, now)| now != content(self.source(index))).collect::<Vec<_>>())
    }

    /// The same corpus as if nobody had edited it.
    pub(super) fn unedited(&self) -> Self {
        Self::new(&self.project, self.imported.clone(), &History::default())
    }

    pub fn into_corpus(self) -> Corpus {
        let mut corpus = Arc::unwrap_or_clone(self.imported);
        for (index, edited) in self.edited {
            corpus.utterances[index] = edited.utterance.clone();
        }
        corpus
    }
}

fn overlay(pack: &Pack, utterance: &mut Utterance, phones: &[PhoneEdits]) {
    let Utterance { prompt, annotations, heard_tones, .. } = utterance;
    for (((unit, _), annotation), edits) in prompt.phones().zip(annotations).zip(phones) {
        if let Some(label) = edits.label.filter(|&label| label != annotation.label) {
            annotation.replaced_label = Some(std::mem::replace(&mut annotation.label, label));
        }
        Change::apply(&edits.details, pack, annotation);
        if let Some(tone) = edits.tone {
            heard_tones.resize(prompt.units.len(), None);
            heard_tones[unit] = tone;
        }
        annotation.span = edits.span.unwrap_or(annotation.span);
        annotation.note = (!edits.note.is_empty()).then(|| edits.note.as_str().into());
    }
}
