//! Sound in any language: decoding, resampling, spectra, pitch and phonetic measures.

mod channels;
pub mod excerpt;
pub mod formants;
mod measure;
pub mod pitch;
pub mod quality;
pub mod retune;
pub mod sound;
mod span;
pub mod spectrum;
pub mod stretch;
pub mod voice;

pub use measure::{Measure, Measures};
pub use span::Span;
