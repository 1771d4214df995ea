//! Gives a syllable another pitch and keeps its voice: Moulines and Charpentier's pitch-synchronous overlap-add
//! (TD-PSOLA).

use std::f32::consts::FRAC_PI_2;

use itertools::Itertools;

use super::sound::RATE;
use super::spectrum::HOP;

/// The next pulse is looked for within this share of a period from where it is due.
const SEARCH_SHARE: f32 = 0.2;

/// One closing of the vocal folds, in samples.
#[derive(Clone, Copy)]
struct Pulse {
    at: usize,
    period: usize,
}

/// `hertz` is the pitch of `samples` in each hop, or 0, and `target` gives the pitch that is wanted at a sample.
///
/// All from the first pulse to the last is voiced anew, so that creak does not break the contour, and lasts `stretch`
/// times as long. `None` where there is no voice.
pub fn retuned(samples: &[f32], hertz: &[f32], target: &dyn Fn(usize) -> f32, stretch: f32) -> Option<Vec<f32>> {
    let pulses = pulses(samples, hertz);
    let &[first, .., last] = &pulses[..] else { return None };
    let length = ((last.at - first.at) as f32 * stretch) as usize;
    let mut output = [&samples[..first.at], &vec![0.0; length], &samples[last.at..]].concat();
    let window = |offset: usize, half: usize| (FRAC_PI_2 * offset as f32 / half as f32).cos().powi(2);
    // The sound on either side makes way for the outer halves of the first and the last grain.
    (1..first.period).for_each(|offset| output[first.at - offset] *= 1.0 - window(offset, first.period));
    (0..last.period).for_each(|offset| output[first.at + length + offset] *= 1.0 - window(offset, last.period));

    let mut elapsed = 0.0;
    while elapsed <= length as f32 {
        let source = first.at + (elapsed / stretch) as usize;
        let pulse = pulses.iter().min_by_key(|pulse| pulse.at.abs_diff(source))?;
        let period = RATE as f32 / target(source);
        let (centre, half) = (first.at + elapsed.round() as usize, pulse.period.min(period as usize));
        // Pulses that lie further apart than they did would be quieter.
        let gain = (period / pulse.period as f32).sqrt().clamp(1.0, 1.5);
        for (from, sample) in samples.iter().enumerate().take(pulse.at + half).skip(pulse.at + 1 - half) {
            if let Some(sum) = (centre + from).checked_sub(pulse.at).and_then(|to| output.get_mut(to)) {
                *sum += gain * sample * window(from.abs_diff(pulse.at), half);
            }
        }
        elapsed += period;
    }
    Some(output)
}

/// In order. Each has a whole period of samples on either side.
fn pulses(samples: &[f32], hertz: &[f32]) -> Vec<Pulse> {
    let pulse = |at: usize| {
        let period = (RATE as f32 / hertz.get((at + HOP / 2) / HOP).filter(|&&it| it > 0.0)?) as usize;
        (at >= period && at + period <= samples.len()).then_some(Pulse { at, period })
    };
    // A neighbour is where the waveform is most like that around the pulse itself.
    let neighbour = |from: &Pulse, direction: f32| {
        let around = |at: usize| samples.get(at.checked_sub(from.period / 2)?..at + from.period / 2);
        let [near, far] =
            [-SEARCH_SHARE, SEARCH_SHARE].map(|share| from.at as f32 + (direction + share) * from.period as f32);
        let likeness = |at: usize| {
            let pairs = around(at)?.iter().zip(around(from.at)?);
            let (product, energy) = pairs.fold((0.0, 1e-9f32), |sums, (a, b)| (sums.0 + a * b, sums.1 + a * a));
            Some((product / energy.sqrt(), at))
        };
        pulse((near as usize..=far as usize).filter_map(likeness).max_by(|a, b| a.0.total_cmp(&b.0))?.1)
    };
    let mut pulses = Vec::new();
    for (_, run) in (0..samples.len()).chunk_by(|&at| pulse(at).is_some()).into_iter().filter(|run| run.0) {
        let run = run.collect_vec();
        let strongest = run.iter().copied().max_by(|&a, &b| samples[a].abs().total_cmp(&samples[b].abs()));
        for direction in [-1.0, 1.0] {
            let chain = std::iter::successors(strongest.and_then(pulse), |from| neighbour(from, direction));
            pulses.extend(chain.take_while(|it| run.binary_search(&it.at).is_ok()));
        }
    }
    pulses.sort_by_key(|pulse| pulse.at);
    pulses.dedup_by_key(|pulse| pulse.at);
    pulses
}
