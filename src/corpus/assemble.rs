//! Sources into one corpus: unique names, and a split for every speaker.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;

use super::draft::{Context, Draft, Found, Scored, folded};
use super::{Corpus, Posteriors, Scores, Speaker, Split, sources};
use crate::error::Fault;
use crate::formats::text::{Encoding, UTF_8};
use crate::phonology::{Lexicon, Pack};
use crate::progress::Progress;
use crate::{Result, storage};

/// One speaker in this many is held out where the source does not say who is.
const TEST_ONE_IN: usize = 5;

#[derive(Debug, Clone)]
pub struct Options {
    /// Of text files without a byte order mark.
    pub encoding: &'static Encoding,
    pub lexicon: Lexicon,
    /// A tier's name or number, where the usual names do not tell.
    pub phone_tier: Option<String>,
    pub word_tier: Option<String>,
    pub seed: u64,
    /// The splits that speakers have had under this seed. They stand unless the source gives one.
    pub earlier_splits: BTreeMap<String, Split>,
    /// The folder this many levels above a recording names its speaker; 1 is the recording's own folder.
    pub speaker_level: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            encoding: UTF_8,
            lexicon: Lexicon::default(),
            phone_tier: None,
            word_tier: None,
            seed: 0,
            earlier_splits: BTreeMap::new(),
            speaker_level: None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct SourceData {
    /// Its recordings have not been opened, so their fingerprints are 0.
    pub corpus: Corpus,
    /// What was left out, and why.
    pub faults: Vec<Fault>,
    /// Choices made for the user.
    pub notes: Vec<String>,
    pub evidence: ScoreSource,
}

/// What the utterances are to be judged by. All of a corpus's have the same kind.
#[derive(Debug, Clone, Default)]
pub enum ScoreSource {
    #[default]
    Recordings,
    Scores(Scores),
    Posteriors(Posteriors),
}

/// Reads every source, telling its kind from its content. A bad file or row becomes a fault and the rest go on,
/// so the corpus may be empty.
pub fn read(sources: &[PathBuf], pack: &Pack, options: &Options, progress: &dyn Progress) -> Result<SourceData> {
    let mut found = Found::default();
    sources::read(sources, Context { pack, options }, &mut found, progress)?;
    let mut drafts = std::mem::take(&mut found.drafts);
    merge_spellings(&mut drafts, &mut found);
    make_names_unique(&mut drafts, &mut found);
    let speakers = speakers(&drafts, options.seed, &mut found);
    let evidence = evidence(&mut drafts, &mut found)?;
    let utterances: Vec<_> = drafts.into_iter().map(|draft| draft.utterance).collect();
    let phones = || utterances.iter().flat_map(|utterance| &utterance.annotations);
    let simulated = phones().filter(|annotation| annotation.simulated.is_some()).count();
    let simulated_rate = (simulated > 0).then(|| simulated as f64 / phones().count() as f64);
    let corpus = Corpus { speakers, utterances, simulated_rate, home: None };
    Ok(SourceData { corpus, faults: found.faults, notes: found.notes.into_iter().unique().collect(), evidence })
}

fn evidence(drafts: &mut [Draft], found: &mut Found) -> Result<ScoreSource, Fault> {
    let kind = |draft: &Draft| draft.scored.as_ref().map(std::mem::discriminant);
    if let Some(other) = drafts.iter().find(|draft| kind(draft) != kind(&drafts[0])) {
        let cause = format!(
            "this and {} bring scores from different acoustic models, or one only sound",
            drafts[0].file.display()
        );
        return Err(other
            .fault(cause)
            .fix("import each into a project of its own, naming the file rather than its folder"));
    }
    let (mut rows, mut frames) = (Vec::new(), Vec::new());
    for draft in drafts {
        match draft.scored.take() {
            Some(Scored::Rows(table, own)) => rows.extend(own.into_iter().map(|row| (table, row as usize))),
            Some(Scored::Frames(entry)) => frames.push(entry),
            None => return Ok(ScoreSource::Recordings),
        }
    }
    let tables = std::mem::take(&mut found.scores);
    Ok(match (rows.is_empty(), frames.is_empty()) {
        (false, _) => ScoreSource::Scores(Scores::gather(tables, &rows, found)),
        (_, false) => ScoreSource::Posteriors(Posteriors::new(frames)?),
        _ => ScoreSource::Recordings,
    })
}

/// A speaker whose name was typed in two ways could otherwise be both trained and tested on.
fn merge_spellings(drafts: &mut [Draft], found: &mut Found) {
    let counts = drafts.iter().map(|draft| &draft.utterance.speaker).counts();
    let commonest_first = counts.into_iter().sorted_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
    let (mut usual, mut renamed) = (HashMap::new(), HashMap::new());
    for (name, _) in commonest_first {
        let kept: &String = usual.entry(folded(name)).or_insert(name);
        if kept != name {
            found.notes.push(format!("the speaker \"{name}\" is taken to be \"{kept}\""));
            renamed.insert(name.clone(), kept.clone());
        }
    }
    for draft in drafts {
        if let Some(kept) = renamed.get(&draft.utterance.speaker) {
            draft.utterance.speaker.clone_from(kept);
        }
    }
}

/// Where speakers share a name for their utterances, as a class reading one list does, the speaker goes before it.
fn make_names_unique(drafts: &mut Vec<Draft>, found: &mut Found) {
    let pairs: HashSet<(&str, &str)> = drafts.iter().map(|it| (&*it.utterance.id, &*it.utterance.speaker)).collect();
    let shared: HashSet<String> = pairs.into_iter().map(|(id, _)| id).duplicates().map(String::from).collect();
    let mut taken = HashSet::new();
    drafts.retain_mut(|draft| {
        let (id, speaker) = (&draft.utterance.id, &draft.utterance.speaker);
        let long = format!("{speaker}_{id}");
        if shared.contains(id) {
            draft.utterance.id = long;
        }
        let is_new = taken.insert(draft.utterance.id.clone());
        if !is_new {
            let fault = draft.fault(format!("an utterance named \"{}\" was read already", draft.utterance.id));
            found.faults.push(fault.fix("give each of a speaker's utterances a name of its own"));
        }
        is_new
    });
}

fn speakers(drafts: &[Draft], seed: u64, found: &mut Found) -> BTreeMap<String, Speaker> {
    let mut known: BTreeMap<&str, (Option<Split>, BTreeMap<String, String>)> = BTreeMap::new();
    let mut straddling = BTreeSet::new();
    for draft in drafts {
        let name = draft.utterance.speaker.as_str();
        let (split, fields) = known.entry(name).or_default();
        if split.zip(draft.split).is_some_and(|(first, next)| first != next) {
            *split = Some(Split::Test);
            straddling.insert(name);
        }
        *split = split.or(draft.split);
        for (field, value) in &draft.fields {
            fields.entry(field.clone()).or_insert_with(|| value.clone());
        }
    }
    for (name, (split, fields)) in &mut known {
        if let Some(listed) = found.speakers.remove(&folded(name)) {
            *split = listed.split.or(*split);
            fields.extend(listed.fields);
        }
    }
    let mut open: Vec<&str> = known.iter().filter(|(_, (split, _))| split.is_none()).map(|(name, _)| *name).collect();
    if !straddling.is_empty() {
        let names = straddling.iter().take(5).join(", ");
        found.notes.push(format!(
            "{} speakers ({names}) are listed for both training and testing; each is put in one split as a whole",
            straddling.len()
        ));
        // With nobody left to train on, the source's split was by utterance and says nothing of speakers.
        if known.values().all(|(split, _)| *split != Some(Split::Train)) {
            open.extend(&straddling);
        }
    }
    if let ([name], 1) = (&open[..], known.len()) {
        let remedy = "a folder or a speaker column for each speaker lets some be held out for testing";
        found.notes.push(format!("all utterances count as one speaker's, \"{name}\"; {remedy}"));
    }
    // A speaker's place depends on the name alone, so that newcomers move few others.
    open.sort_by_cached_key(|name| storage::fingerprint(&(seed, name)));
    let held_out = (open.len() + TEST_ONE_IN / 2) / TEST_ONE_IN;
    let has_test = known.iter().any(|(name, (split, _))| *split == Some(Split::Test) && !straddling.contains(name));
    let held_out = held_out.max(usize::from(known.len() > 1 && !has_test));
    for (rank, name) in open.into_iter().enumerate() {
        known.entry(name).or_default().0 = Some(if rank < held_out { Split::Test } else { Split::Train });
    }
    let speaker = |(split, fields): (Option<Split>, _)| Speaker { split: split.unwrap_or(Split::Train), fields };
    known.into_iter().map(|(name, facts)| (name.to_owned(), speaker(facts))).collect()
}
