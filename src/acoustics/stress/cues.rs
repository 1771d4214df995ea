//! What marks a syllable as stressed: its length, level, pitch and vowel quality.

use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;

use crate::acoustics::align::AlignedPhone;
use crate::acoustics::aligner::is_vowel;
use crate::acoustics::scores::Spoken;
use crate::frontend::features::{Features, HOPS_PER_FRAME, part_of};
use crate::learning::rows::from_rows;
use crate::learning::statistics::highest;
use crate::phonology::RightStress;

// These numbers were set by hand.
/// A gap of 100 ms is a pause, before which any syllable is drawn out.
const MIN_PAUSE_FRAMES: usize = 5;
/// A vowel's rise is measured from the quietest of so many frames before it.
const RISE_FRAMES: usize = 3;
/// The spectrum is read in groups of mel bands, up to about 4 kHz. The first two groups lie under 500 Hz.
const GROUPS: usize = 10;
const LOW_GROUPS: usize = 2;
const BANDS_PER_GROUP: usize = 6;
const DECIBELS_PER_STEP: f32 = 40.0;

const CUES: usize = 17;
const CONTEXT_INPUTS: usize = 7;
pub const INPUTS: usize = 3 * CUES + CONTEXT_INPUTS;

#[derive(Debug, Clone, Default)]
pub struct Syllable {
    /// The frames of the vowel, and of the consonants before and after it.
    vowel: f32,
    onset: f32,
    coda: f32,
    /// The vowel's peak, its mean, its mean power, its peak above 500 Hz and its rise, in decibels.
    levels: [f32; 5],
    /// The semitones of the vowel and of each half of it.
    pitches: [f32; 3],
    /// What stays when the same vowel is said longer, louder or higher.
    quality: [f32; 5],
}

#[derive(Debug, Clone, Default)]
pub struct Word {
    /// There are at least two.
    pub syllables: Vec<Syllable>,
    pub follows_pause: bool,
    pub precedes_pause: bool,
    /// The mean log length of the utterance's vowels.
    pub usual_length: f32,
}

impl Syllable {
    fn cues(&self) -> impl Iterator<Item = f32> {
        let Self { vowel, onset, coda, levels: [peak, mean, power, upper, rise], pitches, quality } = *self;
        let lengths = [vowel, vowel + onset, vowel + coda, onset + 1.0].map(f32::ln);
        let energy = power + 10.0 * vowel.log10();
        lengths.into_iter().chain([peak, mean, energy, upper, rise]).chain(pitches).chain(quality)
    }

    /// Makes the vowel longer, louder and higher. Every cue follows as it would in the sound, since a network that
    /// could tell a changed syllable from a real one would learn nothing from it.
    pub fn emphasise(&mut self, log_length: f32, decibels: f32, semitones: f32) {
        self.vowel *= log_length.exp();
        self.levels.iter_mut().for_each(|level| *level += decibels);
        self.pitches.iter_mut().for_each(|pitch| *pitch += semitones);
    }
}

impl Word {
    /// A row for each syllable: its cues less those of the other syllables, the previous one and the next, then its place.
    pub fn inputs(&self) -> Array2<f32> {
        let count = self.syllables.len();
        let mut sums = [0.0; CUES];
        for syllable in &self.syllables {
            sums.iter_mut().zip(syllable.cues()).for_each(|(sum, cue)| *sum += cue);
        }
        from_rows(count, INPUTS, |index, row| {
            let own = &self.syllables[index];
            let less = |other: usize| own.cues().zip(self.syllables[other].cues()).map(|(own, other)| own - other);
            let less_others = own.cues().zip(sums).map(|(own, sum)| own - (sum - own) / (count - 1) as f32);
            let (is_first, is_last) = (index == 0, index + 1 == count);
            let pauses = [is_first && self.follows_pause, is_last && self.precedes_pause, self.precedes_pause];
            let place = [is_first, is_last, count == 2].into_iter().chain(pauses).map(f32::from);
            let inputs = less_others.chain(less(index.saturating_sub(1))).chain(less((index + 1).min(count - 1)));
            let inputs = inputs.chain(place).chain([own.vowel.ln() - self.usual_length]);
            row.iter_mut().zip_eq(inputs).for_each(|(slot, input)| *slot = input);
        })
    }
}

/// Each word that was said with several syllables and has a known stress, after the index of its unit.
pub fn words(spoken: &Spoken) -> Vec<(usize, Word, RightStress)> {
    let Spoken { pack, units, features, phones, .. } = *spoken;
    let is_nucleus = |it: &AlignedPhone| is_vowel(pack, it.phone);
    let vowels = phones.iter().filter(|it| is_nucleus(it) && !it.frames.is_empty()).collect_vec();
    let voice = Voice::new(features, &vowels);
    let said = phones.chunk_by(|a, b| a.unit == b.unit).filter(|word| word.iter().any(|it| !it.frames.is_empty()));
    let said = said.collect_vec();
    let pauses_after = |index: usize| {
        let (end, next) = (said[index].last().map_or(0, |it| it.frames.end), said.get(index + 1));
        next.is_none_or(|next| next[0].frames.start >= end + MIN_PAUSE_FRAMES)
    };
    let word = |(index, &own): (usize, &&[AlignedPhone])| {
        let nuclei = own.iter().positions(is_nucleus).collect_vec();
        if nuclei.len() < 2 || nuclei.iter().any(|&at| own[at].frames.is_empty()) {
            return None;
        }
        let right = pack.right_stress(&units[own[0].unit], &own.iter().map(|it| it.phone).collect_vec())?;
        let consonant = |at: Option<usize>| own.get(at?).filter(|it| !is_nucleus(it)).map(|it| it.frames.len());
        let syllable = |&at: &usize| {
            let [onset, coda] = [at.checked_sub(1), Some(at + 1)].map(|at| consonant(at).unwrap_or(0));
            voice.syllable(&own[at].frames, onset, coda)
        };
        let word = Word {
            syllables: nuclei.iter().map(syllable).collect(),
            follows_pause: index.checked_sub(1).is_none_or(pauses_after),
            precedes_pause: pauses_after(index),
            usual_length: voice.usual_length,
        };
        Some((own[0].unit, word, right))
    };
    said.iter().enumerate().filter_map(word).collect()
}

type Spectrum = [f32; GROUPS];

/// One utterance's sound, with what is usual for its vowels.
struct Voice<'a> {
    features: &'a Features,
    /// For each hop, drawn straight across what is unvoiced.
    semitones: Vec<f32>,
    usual_length: f32,
    usual_spectrum: Spectrum,
}

fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0_f32), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

fn summed_decibels(levels: &[f32]) -> f32 {
    10.0 * levels.iter().map(|level| 10_f32.powf(level / 10.0)).sum::<f32>().log10()
}

/// How much two spectra differ in shape, whatever their levels.
fn distance(a: &Spectrum, b: &Spectrum) -> f32 {
    let differences = || a.iter().zip(b).map(|(a, b)| a - b);
    let level = mean(differences());
    mean(differences().map(|difference| (difference - level).powi(2))).sqrt()
}

fn mean_spectrum(spectra: &[Spectrum]) -> Spectrum {
    std::array::from_fn(|group| mean(spectra.iter().map(|spectrum| spectrum[group])))
}

fn unbroken_semitones(hertz: &[f32]) -> Vec<f32> {
    let voiced = hertz.iter().positions(|&hertz| hertz > 0.0).collect_vec();
    let at = |hop: usize| {
        let next = voiced.partition_point(|&voiced| voiced < hop);
        let (before, after) = (*voiced.get(next.saturating_sub(1))?, *voiced.get(next).or(voiced.last())?);
        let share = if after > before { (hop - before) as f32 / (after - before) as f32 } else { 0.0 };
        Some(12.0 * ((1.0 - share) * hertz[before].log2() + share * hertz[after].log2()))
    };
    (0..hertz.len()).map(|hop| at(hop).unwrap_or(0.0)).collect()
}

fn spectra(features: &Features, frames: &Range<usize>) -> Vec<Spectrum> {
    let mut bands = vec![0.0; features.log_mel.width()];
    let spectrum = |frame| {
        features.log_mel.write(frame, &mut bands);
        bands.iter_mut().for_each(|band| *band *= DECIBELS_PER_STEP);
        std::array::from_fn(|group| summed_decibels(&bands[group * BANDS_PER_GROUP..][..BANDS_PER_GROUP]))
    };
    frames.clone().map(spectrum).collect()
}

impl<'a> Voice<'a> {
    fn new(features: &'a Features, vowels: &[&AlignedPhone]) -> Self {
        let spectra = vowels.iter().map(|vowel| mean_spectrum(&spectra(features, &vowel.frames))).collect_vec();
        Self {
            features,
            semitones: unbroken_semitones(&features.pitch.hertz),
            usual_length: mean(vowels.iter().map(|vowel| (vowel.frames.len() as f32).ln())),
            usual_spectrum: mean_spectrum(&spectra),
        }
    }

    /// `onset` and `coda` are the frames of the consonants beside the vowel.
    fn syllable(&self, vowel: &Range<usize>, onset: usize, coda: usize) -> Syllable {
        let (loudness, spectra) = (&self.features.loudness, spectra(self.features, vowel));
        let levels = &loudness[vowel.clone()];
        let [early, late] = [0, 1].map(|half| part_of(&(0..vowel.len()), half, 2));
        let hops = |part: &Range<usize>| {
            HOPS_PER_FRAME * (vowel.start + part.start)..HOPS_PER_FRAME * (vowel.start + part.end)
        };
        let pitch = |part: &Range<usize>| mean(hops(part).filter_map(|hop| self.semitones.get(hop).copied()));
        let is_voiced = |hop| self.features.pitch.hertz.get(hop).is_some_and(|&hertz| hertz > 0.0);
        let level = |part: &Range<usize>| mean(levels[part.clone()].iter().copied());
        let upper = |spectrum: &Spectrum| summed_decibels(&spectrum[LOW_GROUPS..]);
        let (whole, peak) = (0..vowel.len(), highest(levels.iter().copied()));
        let trough = -highest(loudness[vowel.start.saturating_sub(RISE_FRAMES)..=vowel.start].iter().map(|it| -it));
        let power = summed_decibels(levels) - 10.0 * (vowel.len() as f32).log10();
        let middle = &spectra[vowel.len() / 4..vowel.len() - vowel.len() / 4];
        Syllable {
            vowel: vowel.len() as f32,
            onset: onset as f32,
            coda: coda as f32,
            levels: [peak, level(&whole), power, highest(spectra.iter().map(upper)), peak - trough],
            pitches: [&whole, &early, &late].map(pitch),
            quality: [
                // A weak vowel lies near the speaker's mean one, hardly moves, and has little energy high up.
                distance(&mean_spectrum(middle), &self.usual_spectrum),
                distance(&mean_spectrum(&spectra[early.clone()]), &mean_spectrum(&spectra[late.clone()])),
                mean(spectra.iter().map(|spectrum| upper(spectrum) - summed_decibels(&spectrum[..LOW_GROUPS]))),
                mean(hops(&whole).map(|hop| f32::from(is_voiced(hop)))),
                level(&early) - level(&late),
            ],
        }
    }
}
