//! The phonetic measures of each aligned phone. `docs/method/scoring.md` defines them.

use super::aligner::{is_obstruent, is_vowel};
use super::scores::ScoredPhone;
use crate::audio::formants::{HIGH_VOICE, LOW_VOICE};
use crate::audio::sound::Sound;
use crate::audio::spectrum::centre_of_gravity;
use crate::audio::voice::Voice;
use crate::audio::{Measure, Measures, Span};
use crate::corpus::Annotation;
use crate::frontend::features::Features;
use crate::learning::statistics::quantile;
use crate::phonology::{Pack, PhoneId};

// These numbers were set by hand.
/// Above this median pitch, formants are sought as in a woman's voice.
const MAX_LOW_VOICE_HERTZ: f32 = 170.0;
/// Formants are the median of three frames, at these shares of the phone.
const FORMANT_POINTS: [f64; 3] = [0.4, 0.5, 0.6];
/// A boundary moves no further than this, and leaves each of its phones at least `MIN_SECONDS`.
const MAX_MOVE_SECONDS: f64 = 0.06;
const MIN_SECONDS: f64 = 0.01;

/// Whether a phone has the measure, by the manner that the pack gives it.
pub fn applies(pack: &Pack, measure: Measure, phone: PhoneId) -> bool {
    let is = |manner: &str| pack.attribute_named(manner).is_some_and(|it| pack.phone(phone).attributes.contains(&it));
    match measure {
        Measure::Vot => is("stop") || is("affricate"),
        Measure::Cog => is("fricative") || is("affricate"),
        Measure::F0 | Measure::F1 | Measure::F2 | Measure::F3 => is_sonorant(pack, phone),
    }
}

fn is_sonorant(pack: &Pack, phone: PhoneId) -> bool {
    is_vowel(pack, phone) || !is_obstruent(pack, phone)
}

/// Measures the phones. First the boundary between an obstruent and the voiced sound after it in its word moves from the
/// frames' grid to the onset of the voice, unless a person has timed either. Without `takes_measures`, that is all.
pub fn measure(
    pack: &Pack,
    sound: &Sound,
    features: &Features,
    supplied: &[Annotation],
    phones: &mut [ScoredPhone],
    takes_measures: bool,
) {
    let is_taken = |measure, phone| takes_measures && applies(pack, measure, phone);
    let voice = Voice { samples: &sound.samples, pitch: &features.pitch, pitch_start: features.start };
    let is_low =
        voice.median_pitch(Span { start: 0.0, end: sound.seconds() }).is_some_and(|it| it <= MAX_LOW_VOICE_HERTZ);
    let analysis = if is_low { &LOW_VOICE } else { &HIGH_VOICE };
    let is_supplied = |position: usize| supplied.get(position).is_some_and(|it| it.span.is_some());
    for position in 0..phones.len() {
        let [phone, rest @ ..] = &mut phones[position..] else { continue };
        let Some(mut span) = span_of(phone) else { continue };
        let mut measures = Measures::default();
        if let Some(next) = rest.first_mut()
            && let Some(onset) = voice_onset(pack, &voice, phone, next)
        {
            if is_taken(Measure::Vot, phone.phone) {
                measures.set(Measure::Vot, voice.onset_time(span.start, onset));
            }
            let is_free = next.unit == phone.unit && !is_supplied(position) && !is_supplied(position + 1);
            if let Some((start, end)) = next.times.as_mut().filter(|_| is_free) {
                let room = span.start + MIN_SECONDS..=f64::from(*end) - MIN_SECONDS;
                if room.contains(&onset) && (onset - span.end).abs() <= MAX_MOVE_SECONDS {
                    (span.end, *start) = (onset, onset as f32);
                    phone.times = Some((span.start as f32, *start));
                }
            }
        }
        if is_taken(Measure::Cog, phone.phone) {
            measures.set(Measure::Cog, centre_of_gravity(sound.during(span)));
        }
        if is_taken(Measure::F0, phone.phone) {
            measures.set(Measure::F0, voice.median_pitch(span));
            let at = |share: f64| analysis.at(&sound.samples, span.start + share * (span.end - span.start));
            let frames: Vec<[f32; 3]> = FORMANT_POINTS.into_iter().filter_map(at).collect();
            for (index, formant) in [Measure::F1, Measure::F2, Measure::F3].into_iter().enumerate() {
                let values: Vec<f32> = frames.iter().map(|frame| frame[index]).collect();
                measures.set(formant, (!values.is_empty()).then(|| quantile(&values, 0.5)));
            }
        }
        phone.measures = measures;
    }
}

fn span_of(phone: &ScoredPhone) -> Option<Span> {
    let (start, end) = phone.times.filter(|_| phone.scores.is_some())?;
    Some(Span { start: start.into(), end: end.into() })
}

/// Where the voice begins, if `phone` is an obstruent that `next` follows at once with its voice.
fn voice_onset(pack: &Pack, voice: &Voice, phone: &ScoredPhone, next: &ScoredPhone) -> Option<f64> {
    let (own, following) = (span_of(phone)?, span_of(next)?);
    let is_released = !is_sonorant(pack, phone.phone) && is_sonorant(pack, next.phone);
    voice.onset(own.start, (is_released && following.start - own.end < MIN_SECONDS).then_some(following)?)
}
