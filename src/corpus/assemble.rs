//! Sources into one corpus: unique names, and a split for every speaker.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;

use super::manifest::{Manifest, Scored, Supervision};
use super::options::{Context, Options};
use super::words::folded;
use super::{Corpus, Posteriors, Scores, Speaker, Split, sources};
use crate::error::Fault;
use crate::phonology::Pack;
use crate::progress::Progress;
use crate::{Result, storage};

/// One speaker in this many is held out where the source does not say who is.
const TEST_ONE_IN: usize = 5;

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
    let mut manifest = Manifest::default();
    sources::folders::read(sources, Context { pack, options }, &mut manifest, progress)?;
    let mut supervisions = std::mem::take(&mut manifest.supervisions);
    merge_spellings(&mut supervisions, &mut manifest);
    make_names_unique(&mut supervisions, &mut manifest);
    let speakers = speakers(&supervisions, options.seed, &mut manifest);
    let evidence = evidence(&mut supervisions, &mut manifest)?;
    let utterances: Vec<_> = supervisions.into_iter().map(|supervision| supervision.utterance).collect();
    let phones = || utterances.iter().flat_map(|utterance| &utterance.annotations);
    let simulated = phones().filter(|annotation| annotation.simulated.is_some()).count();
    let simulated_rate = (simulated > 0).then(|| simulated as f64 / phones().count() as f64);
    let corpus = Corpus { speakers, utterances, simulated_rate, home: None };
    Ok(SourceData { corpus, faults: manifest.faults, notes: manifest.notes.into_iter().unique().collect(), evidence })
}

fn evidence(supervisions: &mut [Supervision], manifest: &mut Manifest) -> Result<ScoreSource, Fault> {
    let kind = |supervision: &Supervision| supervision.scored.as_ref().map(std::mem::discriminant);
    if let Some(other) = supervisions.iter().find(|supervision| kind(supervision) != kind(&supervisions[0])) {
        let cause = format!(
            "this and {} bring scores from different acoustic models, or one only sound",
            supervisions[0].file.display()
        );
        return Err(other
            .fault(cause)
            .fix("import each into a project of its own, naming the file rather than its folder"));
    }
    let (mut rows, mut frames) = (Vec::new(), Vec::new());
    for supervision in supervisions {
        match supervision.scored.take() {
            Some(Scored::Rows(table, own)) => rows.extend(own.into_iter().map(|row| (table, row as usize))),
            Some(Scored::Frames(entry)) => frames.push(entry),
            None => return Ok(ScoreSource::Recordings),
        }
    }
    let tables = std::mem::take(&mut manifest.scores);
    Ok(match (rows.is_empty(), frames.is_empty()) {
        (false, _) => ScoreSource::Scores(Scores::gather(tables, &rows, &mut manifest.faults, &mut manifest.notes)),
        (_, false) => ScoreSource::Posteriors(Posteriors::new(frames)?),
        _ => ScoreSource::Recordings,
    })
}

/// A speaker whose name was typed in two ways could otherwise be both trained and tested on.
fn merge_spellings(supervisions: &mut [Supervision], manifest: &mut Manifest) {
    let counts = supervisions.iter().map(|supervision| &supervision.utterance.speaker).counts();
    let commonest_first = counts.into_iter().sorted_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
    let (mut usual, mut renamed) = (HashMap::new(), HashMap::new());
    for (name, _) in commonest_first {
        let kept: &String = usual.entry(folded(name)).or_insert(name);
        if kept != name {
            manifest.notes.push(format!("the speaker \"{name}\" is taken to be \"{kept}\""));
            renamed.insert(name.clone(), kept.clone());
        }
    }
    for supervision in supervisions {
        if let Some(kept) = renamed.get(&supervision.utterance.speaker) {
            supervision.utterance.speaker.clone_from(kept);
        }
    }
}

/// Where speakers share a name for their utterances, as a class reading one list does, the speaker goes before it.
fn make_names_unique(supervisions: &mut Vec<Supervision>, manifest: &mut Manifest) {
    let pairs: HashSet<(&str, &str)> =
        supervisions.iter().map(|it| (&*it.utterance.id, &*it.utterance.speaker)).collect();
    let shared: HashSet<String> = pairs.into_iter().map(|(id, _)| id).duplicates().map(String::from).collect();
    let mut taken = HashSet::new();
    supervisions.retain_mut(|supervision| {
        let (id, speaker) = (&supervision.utterance.id, &supervision.utterance.speaker);
        let long = format!("{speaker}_{id}");
        if shared.contains(id) {
            supervision.utterance.id = long;
        }
        let is_new = taken.insert(supervision.utterance.id.clone());
        if !is_new {
            let fault =
                supervision.fault(format!("an utterance named \"{}\" was read already", supervision.utterance.id));
            manifest.faults.push(fault.fix("give each of a speaker's utterances a name of its own"));
        }
        is_new
    });
}

fn speakers(supervisions: &[Supervision], seed: u64, manifest: &mut Manifest) -> BTreeMap<String, Speaker> {
    let mut known: BTreeMap<&str, (Option<Split>, BTreeMap<String, String>)> = BTreeMap::new();
    let mut straddling = BTreeSet::new();
    for supervision in supervisions {
        let name = supervision.utterance.speaker.as_str();
        let (split, fields) = known.entry(name).or_default();
        if split.zip(supervision.split).is_some_and(|(first, next)| first != next) {
            *split = Some(Split::Test);
            straddling.insert(name);
        }
        *split = split.or(supervision.split);
        for (field, value) in &supervision.fields {
            fields.entry(field.clone()).or_insert_with(|| value.clone());
        }
    }
    for (name, (split, fields)) in &mut known {
        if let Some(listed) = manifest.speakers.remove(&folded(name)) {
            *split = listed.split.or(*split);
            fields.extend(listed.fields);
        }
    }
    let mut open: Vec<&str> = known.iter().filter(|(_, (split, _))| split.is_none()).map(|(name, _)| *name).collect();
    if !straddling.is_empty() {
        let names = straddling.iter().take(5).join(", ");
        manifest.notes.push(format!(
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
        manifest.notes.push(format!("all utterances count as one speaker's, \"{name}\"; {remedy}"));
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
