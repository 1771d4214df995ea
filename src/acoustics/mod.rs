//! From sound to segment scores: features, alignment, frame classifiers and pooling.

pub mod align;
pub mod aligner;
mod augment;
mod classifier;
pub mod delivery;
pub mod fit;
mod flat_start;
pub mod frame_scores;
mod grader;
mod insertions;
pub mod listener;
pub mod measure;
pub mod mergers;
pub mod miscues;
pub mod model;
pub mod notes;
mod pooling;
pub mod recording_faults;
pub mod scores;
mod screening;
pub mod states;
pub mod stress;
pub mod tones;
pub mod training;
pub mod units;
pub mod verification;
mod viterbi;
