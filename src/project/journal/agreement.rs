//! The ratings that annotators gave independently, and how well they agree.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::phone_edits::IndependentlyJudged;
use crate::Result;
use crate::assessment::NOTHING;
use crate::corpus::{Annotation, ErrorKind};
use crate::evaluation::{Agreement, Bootstrap, LABELS, MIN_SPEAKERS, RatedItem, Reliability};
use crate::phonology::Pack;
use crate::project::{Change, EditedCorpus, History, PhoneSequence, Project};

/// Each aspect's name, and the category that one rater's judgements of an item put it in.
type Aspect = (&'static str, fn(&Pack, &[&Change]) -> Option<String>);

/// Kinds and heard phones are compared among those who name one. Whether there is an error is the label's matter.
const ASPECTS: [Aspect; 4] = [
    (LABELS, |pack, said| Some(annotation(pack, said).label?.name().to_owned())),
    ("kinds of error", |pack, said| Some(annotation(pack, said).error_kind()?.name().to_owned())),
    ("heard phones", |pack, said| match annotation(pack, said) {
        Annotation { heard: Some(phone), .. } => Some(pack.phone(phone).spelled.clone()),
        other => (other.error_kind()? == ErrorKind::Deletion).then(|| NOTHING.to_owned()),
    }),
    ("heard tones", |_, said| if let Change::Tone(tone) = said.last()? { Some((*tone)?.to_string()) } else { None }),
];

fn annotation(pack: &Pack, said: &[&Change]) -> Annotation {
    Change::annotation(said.iter().copied(), pack)
}

#[doc(hidden)]
impl Project {
    /// `None` unless two people have judged something without knowing what the other said.
    pub fn agreement(&self) -> Result<Option<Agreement>> {
        let journal = self.journal()?;
        if !journal.has_independent_work() {
            return Ok(None);
        }
        EditedCorpus::new(self, self.shared_imported()?, &journal).agreement(&journal)
    }
}

impl EditedCorpus {
    pub(super) fn agreement(&self, history: &History) -> Result<Option<Agreement>> {
        let pack = self.pack();
        let judged = self.edited().map(|(index, _)| {
            let sequence = PhoneSequence::of_prompt(pack, &self.utterance(index).prompt);
            (self.utterance(index), self.revision(history, index).independent_judgements(&sequence))
        });
        let judged = judged.filter(|(_, items)| !items.is_empty()).collect_vec();
        let speakers: HashMap<_, _> = judged.iter().map(|(it, _)| &it.speaker).unique().zip(0..).collect();
        let is_by_speaker = speakers.len() >= MIN_SPEAKERS;
        let bootstrap =
            Bootstrap::new(if is_by_speaker { speakers.len() } else { judged.len() }, self.project().seed()?);

        let (mut aspects, mut by_phone) = (ASPECTS.map(|_| Vec::new()), BTreeMap::<_, Vec<_>>::new());
        for (number, (utterance, items)) in judged.iter().enumerate() {
            let group = if is_by_speaker { speakers[&utterance.speaker] } else { number };
            let phones = utterance.prompt.phones().collect_vec();
            for IndependentlyJudged { position, raters } in items {
                let rated = ASPECTS.map(|(_, category)| {
                    let ratings = raters.iter().filter_map(|(name, said)| Some((name.clone(), category(pack, said)?)));
                    RatedItem { group, ratings: ratings.collect() }
                });
                by_phone.entry(phones[*position].1).or_default().push(rated[0].clone());
                aspects.iter_mut().zip(rated).for_each(|(items, item)| items.push(item));
            }
        }
        let aspects = ASPECTS.iter().zip(&aspects).filter_map(|((name, _), it)| Reliability::of(name, it, &bootstrap));
        let aspects = aspects.collect_vec();
        let annotators: BTreeSet<_> =
            aspects.iter().flat_map(|it| &it.pairs).flat_map(|it| it.raters.clone()).collect();
        let phones =
            by_phone.iter().filter_map(|(&phone, it)| Reliability::of(&pack.phone(phone).name, it, &bootstrap));
        Ok((!aspects.is_empty()).then(|| Agreement {
            annotators: annotators.into_iter().collect(),
            resampled: if is_by_speaker { "speakers" } else { "utterances" },
            phones: phones.collect(),
            aspects,
        }))
    }
}
