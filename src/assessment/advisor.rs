//! Advice for the rows of a table of segments.

use std::sync::Arc;

use super::{Feedback, advise};
use crate::acoustics::listener::Sounds;
use crate::detectors::{Forest, ScoreColumns, Trained, TreePath};
use crate::phonology::{Pack, PhoneId};
use crate::segments::Segments;

/// What a rival gains, in log likelihood per frame, from being one of the pack's confusions. It was set by hand.
const CONFUSION_BONUS: f32 = 2.5;

/// Without a tree, advice follows from the pack's attributes alone.
pub(super) const NO_PATH: TreePath = TreePath { steps: Vec::new(), leaf: 0, attributes: Vec::new() };

/// The trees that explain the verdicts of a detector that has none of its own.
pub fn advising_forest(trained: &Trained) -> Option<&Forest> {
    trained.adviser()?.fitted.forest()
}

/// What each phone of a pack may be mistaken for. It is slow to make, and a copy costs nothing.
#[derive(Clone)]
pub struct Confusables {
    /// Each phone's rivals, with their bonus.
    rivals: Arc<[Vec<(PhoneId, f32)>]>,
    /// The listener's, if it knows the pack.
    pub(super) sounds: Option<Arc<Sounds>>,
}

impl Confusables {
    pub fn of(pack: &Pack) -> Self {
        let rivals = |target: PhoneId| {
            let confusions = pack.confusions(target);
            let rival = |id: PhoneId| match confusions.contains(&id) {
                true => Some((id, CONFUSION_BONUS)),
                false => (pack.phone(id).class == pack.phone(target).class).then_some((id, 0.0)),
            };
            pack.phone_ids().filter(|&id| !pack.same_sound(id, target)).filter_map(rival).collect()
        };
        Self { rivals: pack.phone_ids().map(rivals).collect(), sounds: Sounds::of(pack).map(Arc::new) }
    }
}

/// Names the heard phone and the movement to change, for the rows of one table.
pub struct Advisor<'a> {
    pub(super) columns: ScoreColumns<'a>,
    rivals: Arc<[Vec<(PhoneId, f32)>]>,
}

impl<'a> Advisor<'a> {
    pub fn new(pack: &'a Pack, segments: &'a Segments) -> Self {
        Self::with(&Confusables::of(pack), pack, segments)
    }

    pub(super) fn with(confusables: &Confusables, pack: &'a Pack, segments: &'a Segments) -> Self {
        Self { columns: ScoreColumns::new(pack, segments), rivals: confusables.rivals.clone() }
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
            None => NO_PATH,
        };
        advise(self.columns.pack, target, heard, &path)
    }
}
