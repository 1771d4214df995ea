//! From sound to segment scores: features, alignment, frame classifiers and pooling.

pub mod align;
mod augment;
mod classifier;
pub mod features;
pub mod fit;
mod flat_start;
pub mod frame_scores;
pub mod front_end;
mod grader;
pub mod linalg;
pub mod locate;
pub mod measure;
pub mod mergers;
pub mod model;
pub mod network;
pub mod pitch;
mod pooling;
pub mod sound;
pub mod states;
pub mod take;
pub mod tones;
pub mod verification;
mod viterbi;
