//! What the classifiers read of one utterance, for every frame of 20 ms.

use std::ops::Range;
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Encoder, FrontEndKind};
use crate::audio::pitch;
use crate::learning::rows::{RowSlices, from_values};
use crate::phonology::Pack;
use crate::progress::Progress;
use crate::{Result, frontend};

pub const FRAME_SECONDS: f64 = 0.02;
const FRAME_SAMPLES: usize = 320;
/// Li's window: this many 10 ms frames on each side of the centre.
const CEPSTRAL_REACH: usize = 5;
/// In frames of 10 ms.
const MIN_VOICED_FRAMES: usize = 7;

/// Which features a model was trained on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FrontEndConfig {
    pub kind: FrontEndKind,
    /// The encoder's layers that are read; empty without an encoder.
    pub layers: Vec<usize>,
}

pub struct FeatureExtractor {
    front_end: FrontEndConfig,
    encoder: Option<Encoder>,
    has_tones: bool,
}

/// Rows of half precision, which halves the memory that fitting takes.
#[derive(Default)]
pub struct FrameFeatures {
    cols: usize,
    rows_per_frame: usize,
    /// Rows on each side of a frame that are read with it.
    reach: usize,
    values: Vec<f16>,
}

#[derive(Default)]
pub struct Features {
    /// The frame classifiers' input.
    pub main: FrameFeatures,
    /// Each frame's level in decibels below full scale.
    pub loudness: Vec<f32>,
    /// Empty in a language without tones.
    pub pitch: pitch::Track,
    pub has_voice: bool,
}

/// Views of the sound that no encoder has interpreted. Only fitting reads them.
#[derive(Default)]
pub struct PlainFeatures {
    pub cepstra: FrameFeatures,
    pub spectrum: FrameFeatures,
}

impl FeatureExtractor {
    /// Loads the encoder, if the front end has one, from `encoder_folder` or else the model hub.
    pub fn new(
        pack: &Pack,
        front_end: &FrontEndConfig,
        encoder_folder: Option<&Path>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let depth = front_end.layers.iter().max();
        let encoder = depth.map(|&depth| Encoder::load(encoder_folder, depth, progress)).transpose()?;
        Ok(Self { front_end: front_end.clone(), encoder, has_tones: !pack.tones.is_empty() })
    }

    pub fn front_end(&self) -> &FrontEndConfig {
        &self.front_end
    }

    /// Runs on the calling thread.
    pub fn features(&self, samples: &[f32]) -> Features {
        self.extract(samples, Encoder::encode)
    }

    /// The same on all cores, for one recording that somebody waits for.
    pub fn features_in_parallel(&self, samples: &[f32]) -> Features {
        self.extract(samples, Encoder::encode_in_parallel)
    }

    /// The main features of a log-mel spectrum, where the front end has an encoder.
    pub fn encoded(&self, mel: &Array2<f32>) -> Option<FrameFeatures> {
        Some(FrameFeatures::new(&self.encoder.as_ref()?.encode(mel, &self.front_end.layers), 1, 0))
    }

    fn extract(&self, samples: &[f32], encode: fn(&Encoder, &Array2<f32>, &[usize]) -> Vec<Array2<f32>>) -> Features {
        let level = |frame: &[f32]| {
            10.0 * (frame.iter().map(|sample| sample * sample).sum::<f32>() / FRAME_SAMPLES as f32 + 1e-10).log10()
        };
        let loudness: Vec<f32> = samples.chunks_exact(FRAME_SAMPLES).map(level).collect();
        let main = match (&self.encoder, self.front_end.kind) {
            _ if loudness.is_empty() => FrameFeatures::default(),
            (Some(encoder), _) => {
                FrameFeatures::new(&encode(encoder, &frontend::log_mel(samples), &self.front_end.layers), 1, 0)
            }
            (None, FrontEndKind::Plp) => FrameFeatures::new(&[frontend::plp(samples)], 2, CEPSTRAL_REACH),
            (None, _) => FrameFeatures::new(&[frontend::mfcc(samples)], 2, CEPSTRAL_REACH),
        };
        let pitch = if self.has_tones { pitch::track(samples) } else { pitch::Track::default() };
        Features { main, has_voice: has_voice(samples, &loudness), loudness, pitch }
    }
}

/// Whether a pitch is held anywhere, which no noise does however it swells.
fn has_voice(samples: &[f32], loudness: &[f32]) -> bool {
    let holds_pitch = |samples: &[f32]| {
        pitch::track(samples).hertz.split(|&hertz| hertz == 0.0).any(|voiced| voiced.len() >= MIN_VOICED_FRAMES)
    };
    // The loudest stretch nearly always is a vowel, which spares tracking the rest.
    let loudest = (0..loudness.len()).max_by(|&a, &b| loudness[a].total_cmp(&loudness[b])).unwrap_or(0);
    let around = loudest.saturating_sub(8) * FRAME_SAMPLES..((loudest + 8) * FRAME_SAMPLES).min(samples.len());
    holds_pitch(&samples[around]) || holds_pitch(samples)
}

impl PlainFeatures {
    pub fn new(samples: &[f32]) -> Self {
        Self {
            cepstra: FrameFeatures::new(&[frontend::mfcc(samples)], 2, 0),
            spectrum: FrameFeatures::new(&[frontend::log_mel(samples)], 2, 0),
        }
    }
}

impl Features {
    pub fn frames(&self) -> usize {
        self.loudness.len()
    }
}

impl FrameFeatures {
    /// Joins matrices of equal height side by side.
    fn new(parts: &[Array2<f32>], rows_per_frame: usize, reach: usize) -> Self {
        let cols = parts.iter().map(|part| part.ncols()).sum();
        let mut values = vec![f16::ZERO; parts[0].nrows() * cols];
        for (row, joined) in values.chunks_exact_mut(cols).enumerate() {
            for (part, half) in parts.iter().zip(joined.chunks_exact_mut(parts[0].ncols())) {
                half.convert_from_f32_slice(part.row_slice(row));
            }
        }
        Self { cols, rows_per_frame, reach, values }
    }

    pub fn append(&mut self, mut more: Self) {
        self.values.reserve_exact(more.values.len());
        self.values.append(&mut more.values);
        *self = Self { values: std::mem::take(&mut self.values), ..more };
    }

    /// Every stored row, whatever its frame.
    pub fn rows(&self) -> Array2<f32> {
        from_values(self.cols, self.values.to_f32_vec())
    }

    /// How many numbers a frame has.
    pub fn width(&self) -> usize {
        self.cols * (2 * self.reach + 1)
    }

    /// Rows past either end repeat the nearest one.
    pub fn write(&self, frame: usize, out: &mut [f32]) {
        let last = self.values.len() / self.cols - 1;
        for (offset, out) in out.chunks_exact_mut(self.cols).enumerate() {
            let row = (frame * self.rows_per_frame + offset).saturating_sub(self.reach).min(last);
            self.values[row * self.cols..][..self.cols].convert_to_f32_slice(out);
        }
    }

    pub fn matrix(&self, frames: usize) -> Array2<f32> {
        let mut matrix = Array2::zeros((frames, self.width()));
        matrix.row_slices_mut().enumerate().for_each(|(frame, row)| self.write(frame, row));
        matrix
    }
}

/// Part `index` of `parts` equal parts of `frames`. Parts of a short stretch overlap, so that none is empty.
pub fn part_of(frames: &Range<usize>, index: usize, parts: usize) -> Range<usize> {
    frames.start + frames.len() * index / parts..frames.start + (frames.len() * (index + 1)).div_ceil(parts)
}
