//! What the pitch did in a syllable, in words for a student. It is read from the pitch track and from nothing else.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::contour::{Syllable, to_semitones};
use super::inputs::RANGE_CONTEXT;
use crate::audio::pitch::Track;
use crate::frontend::features::HOPS_PER_FRAME;
use crate::learning::statistics::quantile;
use crate::phonology::ToneShape;

// The numbers in this file were set by hand. Pitch is in semitones.
/// Less voice than 50 ms shows no movement.
const MIN_HOPS: usize = 5;
/// A smaller step is heard as level.
const MIN_STEP: f32 = 1.5;
/// A full rise or fall covers at least this.
const FULL_STEP: f32 = 3.5;
/// A pitch this far from the middle of the voice is high or low.
const MIN_HEIGHT: f32 = 1.0;
/// A rime with up to this many hops of voice is short, and one with twice as many is long.
const SHORT_HOPS: usize = 10;
/// Fewer syllables do not show the middle of a voice.
const MIN_REGISTER_SYLLABLES: usize = 4;
/// The middle of the five levels in which a pack gives contours.
const MIDDLE_LEVEL: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Movement {
    start: f32,
    middle: f32,
    end: f32,
    pub(super) hops: usize,
    /// The middle of the voice, where other syllables show it.
    register: Option<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Direction {
    Level,
    Rise,
    Fall,
    Dip,
    Peak,
}

impl Direction {
    fn of(start: f32, middle: f32, end: f32, min_step: f32) -> Self {
        match () {
            _ if start.min(end) - middle >= min_step => Self::Dip,
            _ if middle - start.max(end) >= min_step => Self::Peak,
            _ if end - start.min(middle) >= min_step => Self::Rise,
            _ if start.max(middle) - end >= min_step => Self::Fall,
            _ => Self::Level,
        }
    }

    /// `None` for a tone with no contour of its own.
    fn of_tone(tone: &ToneShape) -> Option<Self> {
        let [start, .., end] = tone.contour[..] else { return None };
        Some(Self::of(start.into(), tone.contour[tone.contour.len() / 2].into(), end.into(), 1.0))
    }

    fn sentence(self) -> &'static str {
        match self {
            Self::Level => "Your pitch stayed level.",
            Self::Rise => "Your pitch rose.",
            Self::Fall => "Your pitch fell.",
            Self::Dip => "Your pitch dipped before it rose.",
            Self::Peak => "Your pitch rose and then fell.",
        }
    }
}

/// Whether one pitch, held, is a right way to say the tone among others on that pitch.
pub fn is_level(tone: &ToneShape) -> bool {
    Direction::of_tone(tone).is_none_or(|direction| direction == Direction::Level)
}

pub fn has_contour(tone: &ToneShape) -> bool {
    Direction::of_tone(tone).is_some()
}

pub fn dips(tone: &ToneShape) -> bool {
    Direction::of_tone(tone) == Some(Direction::Dip)
}

/// By syllable; `None` where it has too little voice.
pub fn movements(track: &Track, syllables: &[Syllable]) -> Vec<Option<Movement>> {
    let of_rime = |Syllable { rime, .. }: &Syllable| {
        let hertz = track.hertz.iter().skip(HOPS_PER_FRAME * rime.start).take(HOPS_PER_FRAME * rime.len());
        Movement::new(&hertz.copied().filter(|&hertz| hertz > 0.0).map(to_semitones).collect_vec(), None)
    };
    let movements = syllables.iter().map(of_rime).collect_vec();
    let with_register = |at: usize| {
        let context = &movements[at.saturating_sub(RANGE_CONTEXT)..movements.len().min(at + RANGE_CONTEXT + 1)];
        let middles = context.iter().flatten().map(|it| it.middle).collect_vec();
        let register = (middles.len() >= MIN_REGISTER_SYLLABLES).then(|| quantile(&middles, 0.5));
        Some(Movement { register, ..movements[at]? })
    };
    (0..movements.len()).map(with_register).collect()
}

impl Movement {
    /// `semitones` are those of a rime's voiced hops. `None` where they are too few.
    pub(super) fn new(semitones: &[f32], register: Option<f32>) -> Option<Self> {
        let hops = semitones.len();
        // Medians pass over a consonant's pull on the first hops, and over the tracker's stray ones.
        let quarter = |first: usize| quantile(&semitones[first..first + hops.div_ceil(4)], 0.5);
        (hops >= MIN_HOPS).then(|| {
            let last = hops - hops.div_ceil(4);
            Self { start: quarter(0), middle: quarter(last / 2), end: quarter(last), hops, register }
        })
    }

    /// From its lowest to its highest pitch.
    pub(super) fn span(&self) -> f32 {
        self.start.max(self.middle).max(self.end) - self.start.min(self.middle).min(self.end)
    }

    pub(super) fn step_to(&self, other: &Self) -> f32 {
        (self.middle - other.middle).abs()
    }

    /// The plainest way in which the pitch differs from the tone. `None` where the track shows no difference.
    pub fn contrast(&self, expected: &ToneShape) -> Option<&'static str> {
        let Some(wanted) = Direction::of_tone(expected) else {
            return (self.hops >= 2 * SHORT_HOPS).then_some("You gave the syllable its full length.");
        };
        let direction = Direction::of(self.start, self.middle, self.end, MIN_STEP);
        // A dipping tone rarely gets to rise again, and may begin at its bottom.
        let is_half_dip = wanted == Direction::Dip && matches!(direction, Direction::Fall | Direction::Level);
        // A drift the wrong way is too small to be called a fall or a rise, but does not look level in a picture.
        let drift = self.end - self.start;
        match (direction, wanted) {
            (Direction::Level, Direction::Rise) if drift < -MIN_STEP / 2.0 => return Some("Your pitch did not rise."),
            (Direction::Level, Direction::Fall) if drift > MIN_STEP / 2.0 => return Some("Your pitch did not fall."),
            _ if direction != wanted && !is_half_dip => return Some(direction.sentence()),
            _ => {}
        }
        let height = self.register.map_or(0.0, |register| self.start.max(self.middle) - register);
        let span = self.span();
        match direction {
            Direction::Level if height <= -MIN_HEIGHT && expected.contour[0] > MIDDLE_LEVEL => {
                Some("Your pitch stayed too low.")
            }
            Direction::Level if height >= MIN_HEIGHT && is_half_dip => Some("Your pitch stayed high."),
            _ if height >= MIN_HEIGHT && expected.contour[0] < MIDDLE_LEVEL => Some("Your pitch began too high."),
            _ if is_half_dip => Some(direction.sentence()),
            Direction::Rise if span < FULL_STEP => Some("Your pitch rose only a little."),
            Direction::Fall if span < FULL_STEP => Some("Your pitch fell only a little."),
            Direction::Fall if height <= -MIN_HEIGHT => Some("Your pitch began too low."),
            _ => (self.hops <= SHORT_HOPS).then_some("The syllable was very short."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phonology::Pack;

    #[test]
    fn what_is_said_of_the_pitch_is_what_the_track_did() {
        let pack = Pack::load("mandarin").unwrap();
        let cases = [
            (1, [4.0, 1.0, -3.0], None, Some("Your pitch fell.")),
            (4, [0.0, 1.0, 5.0], None, Some("Your pitch rose.")),
            (2, [3.0, 3.2, 3.0], None, Some("Your pitch stayed level.")),
            (2, [3.0, 2.2, 1.4], None, Some("Your pitch did not rise.")),
            (4, [1.4, 2.2, 3.0], None, Some("Your pitch did not fall.")),
            (2, [0.0, -4.0, 1.0], None, Some("Your pitch dipped before it rose.")),
            (4, [3.0, 2.0, 0.0], None, Some("Your pitch fell only a little.")),
            (3, [5.0, 2.0, -3.0], Some(0.0), Some("Your pitch began too high.")),
            (1, [-3.0, -3.0, -3.0], Some(0.0), Some("Your pitch stayed too low.")),
            (5, [0.0, 0.0, 0.0], None, Some("You gave the syllable its full length.")),
            // One syllable does not show what is low for its speaker.
            (1, [-3.0, -3.0, -3.0], None, None),
            // A fall from 342 to 208 Hz is a fourth tone's, whatever a classifier heard.
            (4, [13.2, 9.0, 4.5], None, None),
        ];
        for (tone, [start, middle, end], register, words) in cases {
            let glide = |from: f32, to: f32| (0..12u8).map(move |hop| from + (to - from) * f32::from(hop) / 11.0);
            let track: Vec<f32> = glide(start, middle).chain(glide(middle, end)).collect();
            let movement = Movement::new(&track, register).unwrap();
            assert_eq!(movement.contrast(pack.tone(tone).unwrap()), words, "tone {tone}: {track:?}");
        }
        assert_eq!(Movement::new(&[1.0; 4], None), None);
    }
}
