//! Advice for the rows of a table of segments.

use super::{Feedback, advise};
use crate::detectors::{Forest, ScoreColumns, Trained, TreePath};
use crate::phonology::{Pack, PhoneId};
use crate::segments::Segments;

/// What a rival gains, in log likelihood per frame, from being one of the pack's confusions. It was set by hand.
const CONFUSION_BONUS: f32 = 2.5;

/// The trees that explain the verdicts of a detector that has none of its own.
pub fn advising_forest(trained: &Trained) -> Option<&Forest> {
    trained.adviser()?.fitted.forest()
}

/// Names the heard phone and the movement to change, for the rows of one table.
pub struct Advisor<'a> {
    columns: ScoreColumns<'a>,
    /// Each phone's rivals, with their bonus.
    rivals: Vec<Vec<(PhoneId, f32)>>,
}

impl<'a> Advisor<'a> {
    pub fn new(pack: &'a Pack, segments: &'a Segments) -> Self {
        let rivals = |target: PhoneId| {
            let confusions = pack.confusions(target);
            let rival = |id: PhoneId| match confusions.contains(&id) {
                true => Some((id, CONFUSION_BONUS)),
                false => (pack.phone(id).class == pack.phone(target).class).then_some((id, 0.0)),
            };
            pack.phone_ids().filter(|&id| !pack.same_sound(id, target)).filter_map(rival).collect()
        };
        Self { columns: ScoreColumns::new(pack, segments), rivals: pack.phone_ids().map(rivals).collect() }
    }

    /// The likeliest phone other than the target: what was heard, given that the row is an error.
    pub fn rival(&self, row: usize, target: PhoneId) -> Option<PhoneId> {
        let rivals = self.rivals[target.index()].iter();
        let likelihoods = rivals.map(|&(rival, bonus)| (rival, self.columns.likelihood(rival, row) + bonus));
        likelihoods.filter(|(_, likelihood)| !likelihood.is_nan()).max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
    }

    /// [`advise`] for one row, by its path through the target's tree.
    pub fn advise(
        &self,
        row: usize,
        target: PhoneId,
        heard: Option<PhoneId>,
        forest: Option<&Forest>,
    ) -> Vec<Feedback> {
        let path = match forest {
            Some(forest) => forest.tree(target).path(&self.columns, row),
            None => TreePath { steps: Vec::new(), leaf: 0, attributes: Vec::new() },
        };
        advise(self.columns.pack, target, heard, &path)
    }
}
