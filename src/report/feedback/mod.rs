//! The one rendering of a recording's feedback, for the sheets and the practice page.

use minijinja::{Value, context};

use super::document::fill;
use crate::Result;
use crate::assessment::{Assessment, Recording, Text};
use crate::audio::sound::Sound;
use crate::phonology::Pack;

pub const FEEDBACK_STYLE: &str = include_str!("feedback.css");
/// It also works on fragments that are put into the page later.
pub const FEEDBACK_SCRIPT: &str = include_str!("feedback.js");

/// A fragment of HTML with all that the learner sees, hears and clicks.
pub fn feedback(pack: &Pack, assessment: &Assessment, _sound: Option<&Sound>) -> Result<String> {
    let recording = Recording::new(pack, assessment);
    let plain = |text: &Text| text.pieces.iter().map(|piece| piece.text.as_str()).collect::<String>();
    let words: Value = recording.words.iter().map(|it| plain(it.written())).collect();
    let findings = recording.findings.iter();
    let findings: Value =
        findings.map(|it| context! { account => plain(&it.account), movement => it.movement.as_deref() }).collect();
    let (rating, rejection) = (recording.ratings.map(|it| it.total), recording.rejection.as_deref());
    fill(include_str!("feedback.html"), context! { words, findings, rating, rejection })
}
