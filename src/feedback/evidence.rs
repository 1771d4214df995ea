//! A segment's scores, as far as advice needs them.

use super::{Check, Feedback, Sound, advise};
use crate::phonology::{Pack, PhoneId};
use crate::segments::Segments;
use crate::segments::schema::{self, Pooling};

/// What a rival gains, in log likelihood per frame, from being one of the pack's confusions.
const LIKELY_CONFUSION: f32 = 1.5;

/// The score columns of some segments, looked up once.
pub struct Evidence<'a> {
    pack: &'a Pack,
    attributes: Vec<Option<&'a [f32]>>,
    /// Each phone's log posteriors and log prior.
    phones: Vec<Option<(&'a [f32], f32)>>,
    /// Each phone's rivals, with their head start.
    rivals: Vec<Vec<(PhoneId, f32)>>,
}

impl<'a> Evidence<'a> {
    pub fn new(pack: &'a Pack, segments: &'a Segments) -> Self {
        let attribute = |name| segments.scores(&schema::attribute(Pooling::Mean, name));
        let phone = |column: String| Some((segments.scores(&column)?, segments.log_prior(&column)));
        let rivals = |target: PhoneId| {
            let confusions = pack.confusions(target);
            let rival = |id: PhoneId| match confusions.contains(&id) {
                true => Some((id, LIKELY_CONFUSION)),
                false => (pack.phone(id).class == pack.phone(target).class).then_some((id, 0.0)),
            };
            pack.phone_ids().filter(|&id| !pack.same_sound(id, target)).filter_map(rival).collect()
        };
        Self {
            pack,
            attributes: pack.attributes.iter().map(|it| attribute(&it.name)).collect(),
            phones: pack.phones.iter().map(|it| phone(schema::phone(&it.name))).collect(),
            rivals: pack.phone_ids().map(rivals).collect(),
        }
    }

    /// The likeliest phone other than the target: what was heard, given that the row is an error.
    pub fn rival(&self, row: usize, target: PhoneId) -> Option<PhoneId> {
        let likelihoods = self.rivals[target.index()].iter().filter_map(|&(rival, head_start)| {
            let (scores, prior) = self.phones[rival.index()]?;
            Some((rival, scores[row] - prior + head_start)).filter(|(_, likelihood)| !likelihood.is_nan())
        });
        likelihoods.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(rival, _)| rival)
    }

    /// [`advise`] for one row.
    pub fn advise(&self, row: usize, target: PhoneId, heard: Option<PhoneId>, path: &[Check]) -> Vec<Feedback> {
        let scores: Vec<f32> = self.attributes.iter().map(|column| column.map_or(f32::NAN, |it| it[row])).collect();
        advise(self.pack, Sound { target, heard, scores: &scores, path })
    }
}
