//! The listener's columns of a table of segments, as what was heard and what to change.

use std::sync::Arc;

use super::Feedback;
use super::advice::{Lapse, is_left_out};
use crate::acoustics::listener::{MARGIN_CUE, RIVAL_CUE, Sounds, TARGET_CUE};
use crate::phonology::{Pack, PhoneId};
use crate::segments::Segments;
use crate::segments::schema::Score;

pub struct Opinions<'a> {
    pack: &'a Pack,
    sounds: Arc<Sounds>,
    margins: &'a [f32],
    targets: &'a [f32],
    rivals: &'a [f32],
    /// For each of the pack's attributes.
    attributes: Vec<Option<&'a [f32]>>,
}

impl<'a> Opinions<'a> {
    /// `None` where the segments were scored without the listener.
    pub fn new(pack: &'a Pack, sounds: Arc<Sounds>, segments: &'a Segments) -> Option<Self> {
        let cue = |name| segments.find_score(Score::Cue(name));
        Some(Self {
            pack,
            margins: cue(MARGIN_CUE)?,
            targets: cue(TARGET_CUE)?,
            rivals: cue(RIVAL_CUE)?,
            sounds,
            attributes: pack.attributes.iter().map(|it| segments.find_score(Score::Listener(&it.name))).collect(),
        })
    }

    pub fn margin(&self, row: usize) -> f32 {
        self.margins[row]
    }

    /// The rival as a phone of the language; `None` for an omission.
    pub fn phone_heard(&self, row: usize, target: PhoneId) -> Option<PhoneId> {
        self.sounds.phone_heard(target, self.rivals[row] as usize)
    }

    /// A slip that no phone names has advice of its own. Other advice is put in the order of the attributes'
    /// classifiers, the plainest lapse first. Only a gesture that the heard vowel lacks altogether stays ahead.
    pub fn amend(&self, row: usize, heard: PhoneId, mut advice: Vec<Feedback>) -> Vec<Feedback> {
        let slip = self.sounds.slip(self.targets[row] as usize, self.rivals[row] as usize);
        if let Some(slip) = slip.filter(|_| self.margin(row) > 0.0) {
            return vec![Feedback {
                attribute: slip.attribute.clone(),
                advice: slip.advice.clone(),
                id: self.pack.attribute_named(&slip.attribute),
                lapse: Lapse::Missing,
                strength: None,
                limit: None,
            }];
        }
        let rightness = |feedback: &Feedback| {
            let strength = self.attributes[feedback.id?.index()]?[row].exp();
            Some(if feedback.lapse == Lapse::Missing { strength } else { 1.0 - strength })
        };
        advice.sort_by(|a, b| rightness(a).unwrap_or(1.0).total_cmp(&rightness(b).unwrap_or(1.0)));
        let leads =
            |it: &Feedback| it.id.is_some_and(|id| it.lapse == Lapse::Missing && is_left_out(self.pack, heard, id));
        advice.sort_by_key(|it| !leads(it));
        advice
    }
}
