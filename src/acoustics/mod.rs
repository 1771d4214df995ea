//! From sound to segment scores: features, alignment, frame classifiers and pooling.

pub mod front_end;
pub mod linalg;
pub mod pitch;
pub mod sound;
pub mod tones;
