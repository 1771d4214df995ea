//! Li's detectors: one C4.5 tree per phone, which differ in the features that they may test.
//!
//! Tests of the whole phone are kept out of the top levels, where they would take the root and say nothing of the mouth.

mod feature;
mod forest;
mod learn;
mod path;
mod tracking;
mod tree;
mod weighed;

pub use feature::Feature;
pub use forest::Forest;
pub use path::{AttributeScore, PathStep, Percentiles, TreePath};
pub use tracking::Tracking;
pub use tree::{Counts, PhoneTree, RunnerUp, TreeNode, TreeSplit};

use serde::{Deserialize, Serialize};

use super::gop::Gop;
use super::{Citation, Description, Detector, FitOutput, Fitted, Predictions, Published, Training};
use crate::progress::Progress;
use crate::{Result, storage};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TreeKind {
    /// Tests the phone's own attributes.
    KnowledgeGuided,
    /// Tests any attribute.
    DataDriven,
    /// Tests attributes, their contrasts and the phone as a whole; where real errors are known, the [weighed] ones.
    Combined,
    /// Tests phonetic measures alone.
    Measured,
}

impl TreeKind {
    pub const ALL: [Self; 4] = [Self::KnowledgeGuided, Self::DataDriven, Self::Combined, Self::Measured];

    pub fn name(self) -> &'static str {
        match self {
            Self::KnowledgeGuided => "kg-tree",
            Self::DataDriven => "dd-tree",
            Self::Combined => "combined-tree",
            Self::Measured => "measure-tree",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

impl Detector for TreeKind {
    fn name(&self) -> &'static str {
        Self::name(*self)
    }

    fn description(&self) -> Description {
        let common = Description { borrows: true, ..Description::default() };
        match self {
            Self::KnowledgeGuided => Description {
                method: "The knowledge-guided C4.5 tree per phone, which tests the phone's own attributes".into(),
                citation: Some(Citation::Li("section 4.3")),
                published: Some(Published::Li { far: 0.1772, frr: 0.0782, diagnostic_accuracy: 0.968 }),
                compared_with: vec![&Gop],
                advice_rank: Some(2),
                ..common
            },
            Self::DataDriven => Description {
                method: "The data-driven C4.5 tree per phone, which may test any attribute".into(),
                citation: Some(Citation::Li("section 4.3")),
                published: Some(Published::Li { far: 0.1724, frr: 0.0832, diagnostic_accuracy: 0.962 }),
                compared_with: vec![&Self::KnowledgeGuided],
                advice_rank: Some(3),
                ..common
            },
            Self::Combined => Description {
                method:
                    "A C4.5 tree per phone that may also test the phone as a whole. Where the acoustic model knows real \
                         errors, its scores are weighed by how much the segment can tell"
                        .into(),
                compared_with: vec![&Self::KnowledgeGuided, &Gop],
                verdict_rank: Some(2),
                advice_rank: Some(1),
                ..common
            },
            Self::Measured => Description {
                method: "A C4.5 tree per phone on voice onset time, centre of gravity and formants alone".into(),
                compared_with: vec![&Self::KnowledgeGuided],
                caveat: Some(
                    "The measures miss much that the networks hear: these trees describe more than they detect".into(),
                ),
                ..common
            },
        }
    }

    fn lacks(&self, training: &Training) -> Option<String> {
        if *self != Self::Measured {
            return lacks_attribute_scores(training);
        }
        let is_measured = |phone| Feature::measures_of(&training.input.columns, phone).next().is_some();
        (!training.input.pack.phone_ids().any(is_measured)).then(|| "the segments have no phonetic measures".into())
    }

    fn fit(&self, training: &Training, _earlier: &Predictions, progress: &dyn Progress) -> Result<FitOutput> {
        Forest::fit(*self, training, progress)
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Fitted>> {
        Ok(Box::new(storage::decode::<Forest>(bytes)?))
    }
}

pub(super) fn lacks_attribute_scores(training: &Training) -> Option<String> {
    (!training.input.columns.has_pooling(training.pooling)).then(|| "the segments have no attribute scores".into())
}
