//! Sources into one corpus.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;

use super::leftovers::{self, Leftovers};
use super::manifest::{Manifest, Scored};
use super::options::{Context, Options};
use super::splits::{self, Stated};
use super::{Class, Corpus, Posteriors, Remark, Scores, Speaker, naming, paths, ratings, sources};
use crate::Result;
use crate::error::Fault;
use crate::phonology::{Pack, prompt_notes};
use crate::progress::Progress;

#[derive(Debug, Clone, Default)]
pub struct SourceData {
    /// Its recordings have not been opened, so their fingerprints are 0.
    pub corpus: Corpus,
    /// What was left out, and why.
    pub faults: Vec<Fault>,
    /// What was guessed or passed over.
    pub notes: Vec<Remark>,
    pub leftovers: Leftovers,
    /// The roster and the assignments. [`Self::class`] adds the rest.
    pub(super) class: Class,
    /// If not, any assignments come from the folders of an ordinary corpus.
    pub states_assignments: bool,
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
    let mut manifest = sources::read(sources, Context { pack, options }, progress)?;
    naming::merge_spellings(&mut manifest);
    leftovers::drop_strays(&mut manifest);
    paths::check_written(&mut manifest);
    naming::make_ids_unique(&mut manifest);
    let speakers = speakers(&mut manifest, options);
    let evidence = score_source(&mut manifest)?;
    let utterances = manifest.supervisions.into_iter().map(|supervision| supervision.utterance).collect_vec();
    let phones = || utterances.iter().flat_map(|utterance| &utterance.annotations);
    let simulated = phones().filter(|annotation| annotation.simulated.is_some()).count();
    let simulated_rate = (simulated > 0).then(|| simulated as f64 / phones().count() as f64);
    let mut corpus = Corpus { speakers, utterances, simulated_rate, home: None };
    manifest.notes.extend(ratings::presume_natives(&mut corpus));
    let prompts = corpus.utterances.iter().map(|it| (it.id.as_str(), &it.prompt));
    manifest.notes.extend(prompt_notes(prompts).into_iter().map(Remark::caveat));
    Ok(SourceData {
        corpus,
        faults: manifest.faults,
        notes: Remark::grouped(manifest.notes),
        leftovers: manifest.leftovers,
        class: manifest.class,
        states_assignments: manifest.states_assignments,
        evidence,
    })
}

/// Takes the scores or posteriors that the utterances bring.
fn score_source(manifest: &mut Manifest) -> Result<ScoreSource, Fault> {
    let Manifest { supervisions, scores, faults, .. } = manifest;
    let kinds = supervisions.iter().map(|it| it.scored.as_ref().map(std::mem::discriminant)).collect_vec();
    if let Some(other) = kinds.iter().position(|kind| *kind != kinds[0]) {
        let first = supervisions[0].file.display();
        let cause = format!("this and {first} bring scores from different acoustic models, or one only sound");
        let remedy = "import each into a project of its own, naming the file rather than its folder";
        return Err(supervisions[other].fault(cause).fix(remedy));
    }
    let (mut rows, mut frames) = (Vec::new(), Vec::new());
    for scored in supervisions.iter_mut().filter_map(|supervision| supervision.scored.take()) {
        match scored {
            Scored::Rows(own) => rows.push(own),
            Scored::Frames(entry) => frames.push(entry),
        }
    }
    Ok(if !rows.is_empty() {
        ScoreSource::Scores(Scores::gather(std::mem::take(scores), rows, faults))
    } else if !frames.is_empty() {
        ScoreSource::Posteriors(Posteriors::new(frames)?)
    } else {
        ScoreSource::Recordings
    })
}

/// Each speaker's split and fields. A table of speakers goes before what their utterances say.
fn speakers(manifest: &mut Manifest, options: &Options) -> BTreeMap<String, Speaker> {
    let mut stated: BTreeMap<&str, Stated> = BTreeMap::new();
    let mut fields: BTreeMap<&str, BTreeMap<String, String>> = BTreeMap::new();
    for supervision in &manifest.supervisions {
        let name = supervision.utterance.speaker.as_str();
        let said = stated.entry(name).or_default();
        *said = said.and(supervision.facts.split);
        let own = fields.entry(name).or_default();
        for (field, value) in &supervision.facts.fields {
            own.entry(field.clone()).or_insert_with(|| value.clone());
        }
    }
    let names = stated.keys().copied().collect_vec();
    let mut listed = std::mem::take(&mut manifest.speakers).of(&names, &mut manifest.notes);
    for ((name, said), own) in stated.iter_mut().zip(fields.values_mut()) {
        if let Some(listed) = listed.remove(name) {
            *said = listed.split.map_or(*said, Stated::One);
            own.extend(listed.fields);
        }
    }
    manifest.notes.extend(remark_on_splits(&stated));
    let splits = splits::assign(&stated, &options.earlier_splits, options.seed);
    fields.into_iter().map(|(name, fields)| (name.to_owned(), Speaker { split: splits[name], fields })).collect()
}

fn remark_on_splits(stated: &BTreeMap<&str, Stated>) -> Option<Remark> {
    if let Ok((name, Stated::Nothing | Stated::Both)) = stated.iter().exactly_one() {
        let remedy = "a folder or a speaker column for each speaker lets some be held out for testing";
        return Some(Remark::guess(format!("all utterances count as one speaker's, \"{name}\""), remedy));
    }
    let in_both = stated.iter().filter(|(_, said)| **said == Stated::Both).map(|(name, _)| name);
    let text = "speakers who are listed for both training and testing are each put in one split as a whole";
    Remark::guess(text, "a table with the columns speaker and split chooses it").about(in_both)
}
