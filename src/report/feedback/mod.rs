//! The one rendering of a recording's feedback, for the sheets, the handout and the practice page.
//!
//! A fragment has no ids, inline styles or handlers, so a page may hold many under a strict content policy. All of it
//! can be read without the script, which adds the sound and the choice of a word.

mod card;
mod clip;
mod mouth;
mod pitch;
mod svg;

use itertools::Itertools;
use minijinja::{Value, context};

pub(super) use self::card::{card, general_view, view};
use super::document::fill;
use crate::Result;
use crate::assessment::{Assessment, Band, Ratings, Recording, SyllablePitch, Text, UnitStatus, Word, melody};
use crate::audio::Span;
use crate::audio::sound::Sound;
use crate::phonology::{Pack, is_han};

pub const FEEDBACK_STYLE: &str = include_str!("feedback.css");
/// It also works on fragments that are put into the page later.
pub const FEEDBACK_SCRIPT: &str = include_str!("feedback.js");
/// The parts that a page's template may use.
pub(super) const MACROS: &str = include_str!("macros.html");

/// The seconds of a recording that are kept on either side of the speech.
const MARGIN: f64 = 0.25;
/// The start of a rejected recording is enough to hear what is wrong with it.
const MAX_REJECTED_SECONDS: f64 = 20.0;

/// A fragment of HTML with all that the learner sees, hears and clicks.
pub fn feedback(pack: &Pack, assessment: &Assessment, sound: Option<&Sound>) -> Result<String> {
    let recording = Recording::new(pack, assessment);
    let take = Take::new(pack, assessment, sound).for_page(&recording);
    fill(&format!("{MACROS}{{{{- recording(take) }}}}"), context! { take })
}

/// An assessment with its sound.
pub(super) struct Take<'a> {
    assessment: &'a Assessment,
    sound: Option<&'a Sound>,
    melody: Vec<Option<SyllablePitch>>,
    /// The part of the sound that the page holds.
    kept: Span,
    gain: f32,
}

impl<'a> Take<'a> {
    pub fn new(pack: &Pack, assessment: &'a Assessment, sound: Option<&'a Sound>) -> Self {
        let spoken =
            assessment.units.iter().filter(|it| assessment.reason.is_none() && it.end > it.start).collect_vec();
        let kept = match spoken.first().zip(spoken.last()) {
            Some((first, last)) => Span { start: (first.start - MARGIN).max(0.0), end: last.end + MARGIN },
            None => Span { start: 0.0, end: MAX_REJECTED_SECONDS },
        };
        let gain = sound.map_or(1.0, |sound| clip::gain(sound.during(kept)));
        Self { assessment, sound, melody: melody(pack, assessment, sound), kept, gain }
    }

    /// Where a unit lies in the page's sound: two numbers of seconds.
    fn span(&self, unit: usize) -> Option<String> {
        let unit = &self.assessment.units[unit];
        let is_heard = self.sound.is_some() && unit.status != UnitStatus::Skipped;
        is_heard.then(|| format!("{:.3} {:.3}", unit.start - self.kept.start, unit.end - self.kept.start))
    }

    /// What the macro `recording` takes.
    pub fn for_page(&self, recording: &Recording) -> Value {
        let has_pitch = self.sound.is_some() && self.melody.iter().any(Option::is_some);
        let word = |(unit, word): (usize, &Word)| {
            let pitch = self.melody[unit].as_ref().filter(|_| has_pitch).map(pitch::small);
            context! {
                characters => word.characters.as_ref().map(Text::plain),
                letters => text(&word.letters),
                name => word.characters.iter().chain([&word.letters]).map(Text::plain).join(" "),
                rating => word.rating,
                band => if word.is_skipped { Some("skipped") } else { word.band().map(<&str>::from) },
                verdict => verdict(word),
                span => self.span(unit),
                pitch => pitch.map(Value::from_safe_string),
            }
        };
        context! {
            sound => self.sound.and_then(|sound| clip::embedded(sound.during(self.kept), self.gain)),
            rejection => recording.rejection.as_deref(),
            ratings => recording.ratings.map(|it| ratings(it, recording.findings.is_empty())),
            tally => recording.tally.to_string(),
            words => recording.words.iter().enumerate().map(word).collect::<Value>(),
            has_pitch,
            remarks => recording.notes.iter().chain(&recording.reading_slips).map(String::as_str).collect::<Value>(),
            doubts => recording.doubts.as_ref().map(text),
            findings => recording.findings.iter().map(|it| card(it, card::views(self, it))).collect::<Value>(),
        }
    }
}

/// What the macros `dial` and `bar` take.
pub(super) fn rating(value: u8) -> Value {
    context! { value, band => <&str>::from(Band::of(value)) }
}

fn ratings(Ratings { total, accuracy, fluency, prosody, completeness }: Ratings, is_faultless: bool) -> Value {
    const EXCELLENT: u8 = 90;
    let headline = match Band::of(total) {
        Band::Good if is_faultless && total >= EXCELLENT => "Excellent",
        Band::Good => "Good",
        Band::Fair => "Getting there",
        Band::Poor => "Keep practising",
    };
    let aspects = [("Accuracy", accuracy), ("Fluency", fluency), ("Prosody", prosody)].into_iter();
    let aspects = aspects.chain((completeness < 100).then_some(("Completeness", completeness)));
    let aspects: Value = aspects.map(|(name, value)| context! { name, rating => rating(value) }).collect();
    context! { total => rating(total), headline, aspects }
}

/// What is said of a word when it is chosen.
fn verdict(word: &Word) -> &'static str {
    match word.band() {
        _ if word.is_skipped => "This was not heard.",
        _ if word.has_fault => "There is something to change.",
        _ if word.is_doubtful => "It passes, but is worth a second listen.",
        Some(Band::Good) | None => "This sounded right.",
        Some(_) => "No single sound was surely wrong, but it could be clearer.",
    }
}

/// What the macro `marked` takes.
pub(super) fn text(text: &Text) -> Value {
    // A line never breaks between a character and its pinyin.
    let tied = |text: &str| match text.strip_suffix(' ').filter(|it| it.ends_with(is_han)) {
        Some(characters) => format!("{characters}\u{a0}"),
        None => text.to_owned(),
    };
    text.pieces.iter().map(|piece| context! { text => tied(&piece.text), is_marked => piece.is_marked }).collect()
}
