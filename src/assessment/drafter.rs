//! From an utterance's scores to its assessment, with or without a project.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::advisor::Confusables;
use super::corrections::Subject;
use super::ratings::{Reading, rate};
use super::settle::settle;
use super::stress::assess_stress;
use super::tones::{ToneFacts, assess_tones, flat_pitch};
use super::units::assess_units;
use super::{Assessment, Judge, Rater, stored_scores};
use crate::Result;
use crate::acoustics::notes::{Note, NoteKind};
use crate::acoustics::scores::UtteranceScores;
use crate::corpus::{Annotation, Label, Split, Utterance, pair_phones};
use crate::detectors::certainty::Strictness;
use crate::detectors::{Decision, DecisionRule, Trained};
use crate::phonology::{Pack, PhoneId, Unit};
use crate::segments::Segments;
use crate::segments::schema::Status;
use crate::segments::scorer::{self, Scorer};

/// An assessment whose verdicts are still open. Each phone and tone in it has the advice for being wrong.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub(super) assessment: Assessment,
    /// For each of its phones and tones.
    pub(super) phones: Vec<PhoneFacts>,
    pub(super) tones: Vec<ToneFacts>,
    /// What its ratings are of.
    pub(super) reading: Option<Reading>,
    /// What a teacher has said.
    pub(super) labels: BTreeMap<Subject, Label>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct PhoneFacts {
    pub phone: PhoneId,
    /// Among the prompt's phones. `None` for one that only a longer reading of the word has.
    pub position: Option<usize>,
    /// A fault of the recording hides it.
    pub is_obscured: bool,
}

pub struct Drafter {
    pack: Arc<Pack>,
    detectors: Trained,
    rule: DecisionRule,
    rater: Option<Rater>,
    strictness: Strictness,
    confusables: Confusables,
}

impl Drafter {
    /// Keeps only the detectors that give the verdict, the advice and the ratings.
    pub fn new(pack: Arc<Pack>, mut detectors: Trained, rater: Option<Rater>, strictness: Strictness) -> Self {
        let (rule, advising) = (detectors.rule(), detectors.adviser().map(|model| model.name));
        let others = [advising, rater.as_ref().map(Rater::detector)];
        detectors.models.retain(|model| rule.names().contains(&model.name) || others.contains(&Some(model.name)));
        Self { confusables: Confusables::of(&pack), rule, pack, detectors, rater, strictness }
    }

    pub fn detectors(&self) -> &Trained {
        &self.detectors
    }

    /// `scores` are what `scorer` made of the utterance.
    pub fn draft(&self, scorer: &Scorer, utterance: &Utterance, scores: &UtteranceScores) -> Result<Draft> {
        let utterance = &*scorer::as_scored(utterance, scores.wording.as_deref());
        let segments = scorer.segments(&[(&as_read(utterance, scores), Split::Test)], std::slice::from_ref(scores))?;
        self.draft_rows(utterance, scores, &segments)
    }

    /// From the utterance's rows in a project. They tell nothing of stress, added sounds or the recording's faults.
    pub fn draft_stored(&self, utterance: &Utterance, segments: &Segments) -> Result<Draft> {
        self.draft_rows(utterance, &stored_scores::recall(&self.pack, segments)?, segments)
    }

    fn draft_rows(&self, utterance: &Utterance, scores: &UtteranceScores, segments: &Segments) -> Result<Draft> {
        let (pack, prompt) = (&*self.pack, &utterance.prompt.units);
        let predictions = self.detectors.score(pack, segments)?;
        let judge = Judge::with(&self.confusables, pack, &self.detectors, segments);
        let status = Status::of(scores.rejection.as_ref());
        let is_unspoken = matches!(status, Status::Rejected | Status::Unscored);
        let (mut phones, mut end) = (Vec::new(), 0.0);
        for (row, phone) in scores.phones.iter().enumerate() {
            let times = phone.times.unwrap_or((end, end));
            end = times.1;
            // The JSON has no third verdict, and a recording that could not be read must not pass.
            let decision = self.rule.decide(status, |detector| Some(predictions.scores(detector)?[row]));
            phones.push(judge.phone(row, phone, times, decision.unwrap_or(Decision::UNSPOKEN)));
        }
        // Scores without a model of tones say nothing against them.
        let (tones, tone_facts) = if is_unspoken || !scores.tones.is_empty() {
            assess_tones(pack, prompt, scores)
        } else {
            Default::default()
        };
        let prompt_notes = utterance.prompt.notes().map(|text| Note { kind: NoteKind::Unscored, text });
        let mut units = assess_units(prompt, scores);
        assess_stress(pack, prompt, scores, self.strictness, &mut units);
        let mut assessment = Assessment {
            utterance: utterance.id.clone(),
            speaker: utterance.speaker.clone(),
            assignment: utterance.assignment().to_owned(),
            accepted: scores.rejection.is_none(),
            reason: scores.rejection.clone(),
            ratings: None,
            units,
            phones,
            tones,
            notes: scores.notes.iter().cloned().chain(flat_pitch(&tone_facts)).chain(prompt_notes).collect(),
            insertions: scores.insertions.iter().filter(|_| !is_unspoken).map(|it| judge.insertion(it)).collect(),
        };
        let reading = rate(pack, self.rater.as_ref(), &utterance.prompt, segments, &predictions, &mut assessment)?;
        let phones = phone_facts(pack, prompt, scores)?;
        Ok(Draft { assessment, phones, tones: tone_facts, reading, labels: BTreeMap::new() })
    }

    /// The drafts hold all that their learners handed in for their assignments.
    pub fn settle(&self, drafts: Vec<Draft>) -> Vec<Assessment> {
        settle(drafts, self.rule.weighs_habits(), self.strictness)
    }
}

fn phone_facts(pack: &Pack, prompt: &[Unit], scores: &UtteranceScores) -> Result<Vec<PhoneFacts>> {
    let starts = prompt.iter().scan(0, |next, unit| Some(std::mem::replace(next, *next + unit.phones.len())));
    let (starts, mut facts) = (starts.collect_vec(), Vec::new());
    for own in scores.phones.chunk_by(|a, b| a.unit == b.unit) {
        let (read, written) = (own.iter().map(|it| it.phone).collect_vec(), &prompt[own[0].unit].phones);
        let places = if read.len() == written.len() {
            (0..read.len()).map(Some).collect()
        } else {
            pair_phones(pack, &read, written)?
        };
        for (phone, place) in read.into_iter().zip(places) {
            let position = place.map(|place| starts[own[0].unit] + place);
            facts.push(PhoneFacts { phone, position, is_obscured: scores.is_obscured(facts.len()) });
        }
    }
    Ok(facts)
}

/// The utterance with the readings that were heard, which may have more or fewer phones than the prompt's first ones.
fn as_read(utterance: &Utterance, scores: &UtteranceScores) -> Utterance {
    let mut read = Utterance { annotations: vec![Annotation::default(); scores.phones.len()], ..utterance.clone() };
    read.prompt.units.iter_mut().for_each(|unit| unit.phones.clear());
    scores.phones.iter().for_each(|phone| read.prompt.units[phone.unit].phones.push(phone.phone));
    read
}
