//! Sound in any language: decoding, resampling, spectra and pitch.

pub mod excerpt;
pub mod pitch;
pub mod quality;
pub mod sound;
mod span;
pub mod spectrum;

pub use span::Span;
