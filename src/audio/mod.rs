//! Sound in any language: decoding, resampling, spectra and pitch.

pub mod pitch;
pub mod sound;
pub mod spectrum;
