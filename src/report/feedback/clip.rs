//! Sound as a page holds it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::Value;

use crate::audio::sound::RATE;
use crate::formats::qoa;
use crate::learning::statistics::highest;

/// The loudest sample is brought to this, by a gain of at most `MAX_GAIN`.
const PEAK: f32 = 0.8;
const MAX_GAIN: f32 = 10.0;

/// What makes a quiet recording easy to hear, and keeps a loud one from clipping.
pub fn gain(samples: &[f32]) -> f32 {
    PEAK / highest(samples.iter().map(|sample| sample.abs())).max(PEAK / MAX_GAIN)
}

/// The value of a `data-sound` attribute: a QOA file in base 64.
pub fn embedded(samples: &[f32], gain: f32) -> Option<Value> {
    let samples: Vec<i16> = samples.iter().map(|sample| (sample * gain * f32::from(i16::MAX)) as i16).collect();
    (!samples.is_empty()).then(|| Value::from_safe_string(STANDARD.encode(qoa::write(&samples, RATE))))
}
