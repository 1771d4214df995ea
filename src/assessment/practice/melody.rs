//! Each syllable's pitch beside the contour that its tone asks for, on the five levels of the learner's own voice.
//!
//! The levels are fitted to the tones that were heard, and follow the voice as it sinks through a sentence. So a lone
//! first tone lies at the top, and a right tone lies on its target wherever it comes.

use std::ops::Range;

use itertools::Itertools;

use crate::acoustics::notes::NoteKind;
use crate::assessment::{AssessedTone, Assessment, UnitStatus, Verdict};
use crate::audio::sound::{RATE, Sound};
use crate::audio::spectrum::HOP;
use crate::audio::{pitch, retune};
use crate::learning::statistics::quantile;
use crate::phonology::Pack;

// The numbers in this file were set by hand. Pitch is in semitones.
const MIDDLE_LEVEL: f32 = 3.0;
/// From one level to the next. The least keeps a flat voice looking flat.
const STEP: (f32, f32) = (2.0, 3.0);
/// This many syllables on either side show the middle of the voice.
const NEIGHBOURS: usize = 4;
const OCTAVE: f32 = 12.0;
/// No voice moves this far in a hop.
const MAX_JUMP: f32 = 4.0;
/// A syllable this far from the recording's median is an octave off.
const MAX_STRAY: f32 = 11.0;
const MIN_VOICED_HOPS: usize = 4;
/// A replay has this many hops on either side of its syllable.
const MARGIN_HOPS: usize = 2;
/// Each rise or fall of a retuned syllable gets at least this many hops, and a tone of one level at most so many.
const HOPS_PER_MOVE: f32 = 16.0;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SyllablePitch {
    /// Levels from 1 (low) to 5 (high), evenly spaced in time.
    pub target: Vec<u8>,
    /// The learner's level in each hop, from the rime's first voice to its last. Empty with too little voice.
    pub said: Vec<Option<f32>>,
    /// The hops of `said` in the recording.
    voiced: Range<usize>,
    /// The pitch of the middle level, and the step to the next.
    middle: f32,
    step: f32,
}

/// By unit of the prompt; `None` where there is no tone to say or nothing was said.
pub fn melody(pack: &Pack, assessment: &Assessment, sound: Option<&Sound>) -> Vec<Option<SyllablePitch>> {
    let mut melody = vec![None; assessment.units.len()];
    if assessment.reason.is_some() || assessment.tones.is_empty() {
        return melody;
    }
    let track = sound.map(|sound| pitch::track(&sound.samples).hertz).unwrap_or_default();
    let track = track.iter().map(|&hertz| (hertz > 0.0).then(|| OCTAVE * hertz.log2())).collect_vec();
    let is_flat = assessment.notes.iter().any(|note| note.kind == NoteKind::FlatPitch);
    let spoken = |unit: usize| assessment.units.get(unit).filter(|it| it.status != UnitStatus::Skipped);
    let mut rime_starts = vec![0.0; melody.len()];
    assessment.phones.iter().filter(|it| it.end > it.start).for_each(|it| rime_starts[it.unit] = it.start);

    // Each syllable's mean level, where its tone is known.
    let (mut levels, mut previous) = (Vec::new(), None::<&AssessedTone>);
    for tone in &assessment.tones {
        let before = previous.replace(tone).filter(|it| it.unit + 1 == tone.unit).map(|it| it.tone);
        let Some(unit) = spoken(tone.unit) else { continue };
        let pause = spoken(tone.unit + 1).map(|next| (next.start - unit.end) as f32);
        let Some(target) = pack.contour(tone.tone, before, pause) else { continue };
        let heard = match tone.verdict {
            Verdict::Correct => Some(target),
            Verdict::Incorrect => pack.contour(tone.heard, before, pause).filter(|_| tone.heard != tone.tone),
        };
        let mean = |contour: &[u8]| (0..5u8).map(|at| level_at(contour, f32::from(at) / 4.0)).sum::<f32>() / 5.0;
        levels.push(heard.filter(|_| !is_flat).map_or(MIDDLE_LEVEL, mean));
        let rime = hop_at(rime_starts[tone.unit].max(unit.start))..hop_at(unit.end);
        melody[tone.unit] = Some(SyllablePitch::new(target, &track, rime));
    }
    let voiced = melody.iter_mut().flatten().zip(levels).filter(|(it, _)| !it.said.is_empty());
    fit_levels(voiced.collect());
    melody
}

fn hop_at(seconds: f64) -> usize {
    (seconds * f64::from(RATE) / HOP as f64).round() as usize
}

fn median(pitches: &[Option<f32>]) -> f32 {
    quantile(&pitches.iter().flatten().copied().collect_vec(), 0.5)
}

/// Turns semitones into levels. Each syllable comes with the level that it is taken to have.
fn fit_levels(mut syllables: Vec<(&mut SyllablePitch, f32)>) {
    if syllables.is_empty() {
        return;
    }
    let usual = quantile(&syllables.iter().map(|(it, _)| median(&it.said)).collect_vec(), 0.5);
    for (syllable, _) in &mut syllables {
        let stray = median(&syllable.said) - usual;
        if stray.abs() > MAX_STRAY {
            syllable.said.iter_mut().flatten().for_each(|pitch| *pitch -= OCTAVE * (stray / OCTAVE).round());
        }
    }
    let all = syllables.iter().flat_map(|(it, _)| it.said.iter().flatten().copied()).collect_vec();
    let step = ((quantile(&all, 0.97) - quantile(&all, 0.03)) / 4.0).clamp(STEP.0, STEP.1);
    let middles = syllables.iter().map(|(it, level)| median(&it.said) - step * (level - MIDDLE_LEVEL)).collect_vec();
    for (at, (syllable, _)) in syllables.iter_mut().enumerate() {
        let middle = quantile(&middles[at.saturating_sub(NEIGHBOURS)..middles.len().min(at + NEIGHBOURS + 1)], 0.5);
        syllable.said.iter_mut().flatten().for_each(|pitch| *pitch = MIDDLE_LEVEL + (*pitch - middle) / step);
        (syllable.middle, syllable.step) = (middle, step);
    }
}

/// Joins what the tracker put an octave off to the longest unbroken stretch, and drops what still does not fit.
fn without_slips(pitches: &[Option<f32>]) -> Vec<Option<f32>> {
    let runs = pitches.chunk_by(|a, b| a.zip(*b).is_some_and(|(a, b)| (a - b).abs() < MAX_JUMP));
    let starts = runs.scan(0, |start, run| Some((std::mem::replace(start, *start + run.len()), run)));
    let longest = starts.filter(|(_, run)| run[0].is_some()).max_by_key(|(_, run)| run.len());
    let mut mended = vec![None; pitches.len()];
    let Some((anchor, &[Some(first), ..])) = longest else { return mended };
    for hops in [(anchor..pitches.len()).collect_vec(), (0..anchor).rev().collect()] {
        let (mut last_hop, mut last) = (anchor, first);
        for (hop, pitch) in hops.into_iter().filter_map(|hop| Some((hop, pitches[hop]?))) {
            // In a gap the voice may have moved a semitone in each hop.
            let reach = MAX_JUMP - 1.0 + hop.abs_diff(last_hop).max(1) as f32;
            if let Some(pitch) =
                [pitch, pitch - OCTAVE, pitch + OCTAVE].into_iter().find(|it| (it - last).abs() < reach)
            {
                (mended[hop], last_hop, last) = (Some(pitch), hop, pitch);
            }
        }
    }
    mended
}

/// A contour's level at a share of its length. The voice eases from one level into the next.
pub fn level_at(contour: &[u8], share: f32) -> f32 {
    let place = share.clamp(0.0, 1.0) * (contour.len() - 1) as f32;
    let [from, to] = [place.floor(), place.ceil()].map(|at| f32::from(contour[at as usize]));
    from + (to - from) * place.fract().powi(2) * (3.0 - 2.0 * place.fract())
}

impl SyllablePitch {
    /// A tone's contour alone.
    pub fn of_contour(target: &[u8]) -> Self {
        Self { target: target.to_vec(), ..Self::default() }
    }

    fn new(target: &[u8], track: &[Option<f32>], rime: Range<usize>) -> Self {
        let pitches = without_slips(track.get(rime.start..rime.end.min(track.len())).unwrap_or_default());
        let voiced = pitches.iter().positions(Option::is_some).collect_vec();
        match voiced[..] {
            [first, .., last] if voiced.len() >= MIN_VOICED_HOPS => Self {
                said: pitches[first..=last].to_vec(),
                voiced: rime.start + first..rime.start + last + 1,
                ..Self::of_contour(target)
            },
            _ => Self::of_contour(target),
        }
    }

    /// The pitch that the tone asks for at a share of the rime, in the learner's voice.
    pub fn target_hertz(&self, share: f32) -> f32 {
        let semitones = self.middle + self.step * (level_at(&self.target, share) - MIDDLE_LEVEL);
        (semitones / OCTAVE).exp2().clamp(pitch::MIN_HERTZ, pitch::MAX_HERTZ)
    }

    /// The sound from `start` to `end` seconds, which are the syllable's, with the right tone.
    pub fn retuned(&self, sound: &Sound, start: f64, end: f64) -> Option<Vec<f32>> {
        let first = hop_at(start).saturating_sub(MARGIN_HOPS);
        let samples = sound.samples.get(first * HOP..((hop_at(end) + MARGIN_HOPS) * HOP).min(sound.samples.len()))?;
        let rime = self.voiced.start.checked_sub(first).filter(|_| !self.said.is_empty())?..self.voiced.end - first;
        // A voiced initial and the fading end are retuned with the rime. Voice beyond a break is a neighbour's.
        let mut hertz = pitch::track(samples).hertz;
        let before = hertz.iter().take(rime.start).rposition(|&it| it == 0.0).unwrap_or(0);
        let after = (rime.end..hertz.len()).find(|&hop| hertz[hop] == 0.0).unwrap_or(hertz.len());
        hertz.truncate(after);
        hertz[..before].fill(0.0);

        let moves = self.target.windows(2).filter(|pair| pair[0] != pair[1]).count().max(1);
        let fitting = HOPS_PER_MOVE * moves as f32 / rime.len() as f32;
        let stretch = if self.target.len() == 1 { fitting.clamp(0.5, 1.0) } else { fitting.clamp(1.0, 2.0) };
        let share = |sample: usize| (sample as f32 / HOP as f32 - rime.start as f32) / rime.len() as f32;
        retune::retuned(samples, &hertz, &|sample| self.target_hertz(share(sample)), stretch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn octave_slips_are_folded_back_and_strays_dropped() {
        let track = |pitches: &[f32]| pitches.iter().map(|&it| (it > 0.0).then_some(it)).collect_vec();
        let slipped = track(&[0.0, 99.0, 92.0, 91.0, 90.0, 89.0, 76.0, 75.5, 0.0, 0.0, 86.0]);
        assert_eq!(without_slips(&slipped), track(&[0.0, 0.0, 92.0, 91.0, 90.0, 89.0, 88.0, 87.5, 0.0, 0.0, 86.0]));
        assert_eq!(without_slips(&[None; 3]), [None; 3]);
    }
}
