//! What a learner is told, of one recording and of all of theirs. The terminal and the pages only lay it out.

mod attempts;
mod findings;
mod lesson;
mod melody;
mod mouths;
mod recording;
#[cfg(test)]
mod tests;
mod text;

use itertools::Itertools;

pub use self::attempts::Target;
pub use self::findings::{Count, Finding, Slip, Tally};
pub use self::lesson::{Topic, topics};
pub use self::melody::{SyllablePitch, level_at, melody};
pub use self::mouths::Mouths;
pub use self::recording::{Band, Recording, Word};
pub use self::text::Text;
use super::Assessment;
use crate::phonology::Pack;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Learner {
    pub name: String,
    /// One that was rejected counts for nothing.
    pub recordings: Vec<Recording>,
    pub tally: Tally,
    /// Over all the recordings. The most important comes first.
    pub findings: Vec<Finding>,
}

/// One summary per speaker, by name.
pub fn learners(pack: &Pack, assessments: &[Assessment]) -> Vec<Learner> {
    let groups = assessments.iter().into_group_map_by(|assessment| assessment.speaker.as_str());
    groups.into_iter().sorted_by_key(|(name, _)| *name).map(|(name, own)| Learner::new(pack, name, &own)).collect()
}

impl Learner {
    pub fn new(pack: &Pack, name: &str, assessments: &[&Assessment]) -> Self {
        let (recordings, attempts): (_, Vec<_>) =
            assessments.iter().map(|it| Recording::with_attempts(pack, it)).unzip();
        let (tally, findings) = findings::gather(&attempts);
        Self { name: name.to_owned(), recordings, tally, findings }
    }

    /// At most `count` things to practise.
    pub fn first(&self, count: usize) -> &[Finding] {
        &self.findings[..self.findings.len().min(count)]
    }

    /// A sentence that names the findings after the first `count`, so that the tally still agrees.
    pub fn later(&self, count: usize) -> Option<Text> {
        const MAX_NAMED: usize = 8;
        let labels = self.findings.iter().skip(count).map(|it| it.target.label().into()).collect_vec();
        (!labels.is_empty()).then(|| Text::from("For later: ").then(Text::list(labels, MAX_NAMED)).then("."))
    }

    /// The recordings to make again.
    pub fn rejected(&self) -> impl Iterator<Item = &Recording> {
        self.recordings.iter().filter(|recording| recording.rejection.is_some())
    }

    /// The mean of the recordings' total ratings.
    pub fn rating(&self) -> Option<u8> {
        let totals = self.recordings.iter().filter_map(|it| Some(usize::from(it.ratings?.total))).collect_vec();
        (totals.iter().sum::<usize>() + totals.len() / 2).checked_div(totals.len()).map(|mean| mean as u8)
    }
}
