//! What the classifiers read of one utterance, for every frame of 20 ms.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use ndarray::Array2;

use super::cepstra::mfcc;
use super::spill::{Spill, Spilled};
use super::{FrontEndConfig, LoadedFrontEnd, Threads, log_mel};
use crate::Result;
use crate::audio::excerpt::{Excerpt, decibels};
use crate::audio::spectrum::HOP;
use crate::audio::{Span, pitch};
use crate::learning::rows::{RowSlices, from_rows, from_values};
use crate::progress::Progress;

pub const FRAME_SECONDS: f64 = 0.02;
/// Spectra and pitch have a row per 10 ms, centred on the start of those 10 ms. A frame spans this many of them.
pub const HOPS_PER_FRAME: usize = 2;
const FRAME_SAMPLES: usize = HOPS_PER_FRAME * HOP;
/// A voice holds a pitch for at least 70 ms. Set by hand.
const MIN_VOICED_HOPS: usize = 7;
/// A clip no longer than this may be one syllable from end to end. Set by hand.
pub const MAX_SYLLABLE_SECONDS: f32 = 1.5;
/// A syllable that creaks or falls fast may hold no pitch, yet this many of its hops are as periodic as
/// `MIN_ROUGH_CLARITY`. Set by hand: white noise reaches 0.4.
const MIN_ROUGH_HOPS: usize = 3;
const MIN_ROUGH_CLARITY: f32 = 0.55;
/// The search for a voice begins with this many frames on each side of the loudest one.
const LOUDEST_CONTEXT: usize = 8;

/// A front end that is ready to read the recordings of one language.
pub struct FeatureExtractor {
    config: FrontEndConfig,
    front_end: Box<dyn LoadedFrontEnd>,
}

/// A vector of features for each frame. They are kept at half precision, which halves the memory that fitting takes.
#[derive(Clone, Default)]
pub struct FrameFeatures {
    columns: usize,
    rows_per_frame: usize,
    /// A frame is spliced with this many rows on each side.
    context: usize,
    /// Empty once they are `spilled`.
    values: Vec<f16>,
    spilled: Option<Spilled>,
}

#[derive(Default)]
pub struct Features {
    /// The frame classifiers' input.
    pub main: FrameFeatures,
    /// The spectrogram of the same samples, whatever the front end.
    pub log_mel: FrameFeatures,
    /// Each frame's level in decibels below full scale.
    pub loudness: Vec<f32>,
    pub pitch: pitch::Track,
    pub has_voice: bool,
    /// The time of the first frame in the recording, in seconds.
    pub start: f64,
    /// The span that they were asked to include, speech or not.
    pub includes: Option<Span>,
}

/// A view of the sound that no encoder has interpreted. Only fitting reads it.
#[derive(Default)]
pub struct SpectralFeatures {
    pub cepstra: FrameFeatures,
}

impl FeatureExtractor {
    /// Loads the front end's weights, if it has any, from `encoder_folder` or else the model hub.
    pub fn new(config: &FrontEndConfig, encoder_folder: Option<&Path>, progress: &dyn Progress) -> Result<Self> {
        let front_end = config.kind.front_end();
        let front_end = front_end.load(&front_end.select_layers(&config.layers)?, encoder_folder, progress)?;
        Ok(Self { config: config.clone(), front_end })
    }

    pub fn front_end(&self) -> &FrontEndConfig {
        &self.config
    }

    /// Runs on the calling thread.
    pub fn features(&self, samples: &[f32]) -> Features {
        self.extract(samples, Threads::One)
    }

    /// The main features of a log-mel spectrogram, if the front end reads one.
    pub fn features_from_log_mel(&self, log_mel: &Array2<f32>) -> Option<FrameFeatures> {
        self.front_end.extract_from_log_mel(log_mel)
    }

    /// The threads do not change the result.
    pub fn extract(&self, samples: &[f32], threads: Threads) -> Features {
        let loudness: Vec<f32> = samples.chunks_exact(FRAME_SAMPLES).map(|it| decibels(it.iter().copied())).collect();
        let (bands, pitch) = threads.join(|| log_mel(samples), || pitch::track(samples));
        let (mut main, mut spectrogram) = Default::default();
        if !loudness.is_empty() {
            main = self.front_end.extract(samples, &bands, threads);
            spectrogram = FrameFeatures::new(&bands, HOPS_PER_FRAME, 0);
        }
        Features {
            main,
            log_mel: spectrogram,
            has_voice: has_voice(samples, &loudness, &pitch),
            loudness,
            pitch,
            start: 0.0,
            includes: None,
        }
    }

    /// The threads do not change the result.
    pub fn extract_excerpt(&self, excerpt: &Excerpt, threads: Threads) -> Features {
        Features { start: excerpt.start, includes: excerpt.includes, ..self.extract(&excerpt.samples, threads) }
    }
}

/// The part of a recording that fitting and scoring read. It `includes` that span, speech or not.
pub fn speech_in(samples: &[f32], includes: Option<Span>) -> Excerpt {
    Excerpt::new(samples, FRAME_SAMPLES, includes)
}

/// Whether a pitch is held anywhere, which no noise does however it swells. `track` is of all the samples.
fn has_voice(samples: &[f32], loudness: &[f32], track: &pitch::Track) -> bool {
    let holds_pitch =
        |track: &pitch::Track| track.hertz.split(|&hertz| hertz == 0.0).any(|voiced| voiced.len() >= MIN_VOICED_HOPS);
    let is_rough_syllable = loudness.len() as f32 * FRAME_SECONDS as f32 <= MAX_SYLLABLE_SECONDS
        && track.clarity.iter().filter(|&&clarity| clarity >= MIN_ROUGH_CLARITY).count() >= MIN_ROUGH_HOPS;
    // The loudest stretch nearly always is a vowel, and the rest may have misled the tracker.
    let loudest = (0..loudness.len()).max_by(|&a, &b| loudness[a].total_cmp(&loudness[b])).unwrap_or(0);
    let around = loudest.saturating_sub(LOUDEST_CONTEXT)..loudest + LOUDEST_CONTEXT;
    let around = around.start * FRAME_SAMPLES..(around.end * FRAME_SAMPLES).min(samples.len());
    holds_pitch(track) || is_rough_syllable || holds_pitch(&pitch::track(&samples[around]))
}

impl SpectralFeatures {
    pub fn new(samples: &[f32]) -> Self {
        Self { cepstra: FrameFeatures::new(&mfcc(samples), HOPS_PER_FRAME, 0) }
    }
}

impl Features {
    pub fn frames(&self) -> usize {
        self.loudness.len()
    }

    /// With all values in memory again. `None` where some could not be read back.
    pub fn recalled(self) -> Option<Self> {
        let Some(spilled) = &self.main.spilled else { return Some(self) };
        let main = self.main.in_memory().into_owned();
        spilled.is_intact().then_some(Self { main, ..self })
    }
}

impl FrameFeatures {
    pub fn new(rows: &Array2<f32>, rows_per_frame: usize, context: usize) -> Self {
        let mut features = Self::zeros(rows.dim(), rows_per_frame, context);
        features.set(0, 0, rows.values());
        features
    }

    pub(super) fn zeros((rows, columns): (usize, usize), rows_per_frame: usize, context: usize) -> Self {
        Self { columns, rows_per_frame, context, values: bytemuck::zeroed_vec(rows * columns), spilled: None }
    }

    /// Sets the values from a row and column on.
    pub(super) fn set(&mut self, row: usize, column: usize, values: &[f32]) {
        self.values[row * self.columns + column..][..values.len()].convert_from_f32_slice(values);
    }

    pub fn append(&mut self, mut more: Self) {
        self.values.reserve_exact(more.values.len());
        self.values.append(&mut more.values);
        *self = Self { values: std::mem::take(&mut self.values), ..more };
    }

    /// Lets `spill` take the values out of memory.
    pub fn offer_to(&mut self, spill: &Arc<Spill>) {
        if let Some(spilled) = spill.offer(&self.values) {
            (self.values, self.spilled) = (Vec::new(), Some(spilled));
        }
    }

    /// For reading many frames: one read of all spilled values is quicker than one for each.
    pub fn in_memory(&self) -> Cow<'_, Self> {
        let Some(spilled) = &self.spilled else { return Cow::Borrowed(self) };
        let mut values = bytemuck::zeroed_vec(spilled.count);
        spilled.read(0, &mut values);
        Cow::Owned(Self { values, spilled: None, ..*self })
    }

    /// Every stored row, whatever its frame.
    pub fn rows(&self) -> Array2<f32> {
        from_values(self.columns, self.in_memory().values.to_f32_vec())
    }

    /// How many numbers a frame has.
    pub fn width(&self) -> usize {
        self.columns * (2 * self.context + 1)
    }

    /// Rows past either end repeat the nearest one.
    pub fn write(&self, frame: usize, out: &mut [f32]) {
        let last = self.spilled.as_ref().map_or(self.values.len(), |it| it.count) / self.columns - 1;
        for (offset, out) in out.chunks_exact_mut(self.columns).enumerate() {
            let row = (frame * self.rows_per_frame + offset).saturating_sub(self.context).min(last);
            if let Some(spilled) = &self.spilled {
                let mut values = bytemuck::zeroed_vec(self.columns);
                spilled.read(row * self.columns, &mut values);
                values.convert_to_f32_slice(out);
            } else {
                self.values[row * self.columns..][..self.columns].convert_to_f32_slice(out);
            }
        }
    }

    pub fn matrix(&self, frames: usize) -> Array2<f32> {
        let features = self.in_memory();
        from_rows(frames, self.width(), |frame, row| features.write(frame, row))
    }
}

/// Part `index` of `parts` equal parts of `frames`. Parts of a short stretch overlap, so that none is empty.
pub fn part_of(frames: &Range<usize>, index: usize, parts: usize) -> Range<usize> {
    frames.start + frames.len() * index / parts..frames.start + (frames.len() * (index + 1)).div_ceil(parts)
}
