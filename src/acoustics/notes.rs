//! Remarks on a recording as a whole. None of them is a mispronunciation.

use serde::{Deserialize, Serialize};

/// Something that the learner should know about a recording.
///
/// ```
/// for articula::Note { kind, text } in articula::Assessment::default().notes {
///     println!("{kind:?}: {text}");
/// }
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub kind: NoteKind,
    /// A sentence for the learner.
    pub text: String,
}

impl Note {
    /// For speech that was passed over at these times, if there is any.
    pub(crate) fn extra_speech(times: &[(f32, f32)]) -> Option<Self> {
        let text = format!(
            "Speech besides your last reading of the prompt was passed over, first at {:.1} s.",
            times.first()?.0
        );
        Some(Self { kind: NoteKind::ExtraSpeech, text })
    }
}

/// What a [`Note`] is about.
///
/// ```
/// assert_eq!(serde_json::to_value(articula::NoteKind::FlatPitch)?, "flat-pitch");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteKind {
    FlatPitch,
    ExtraSpeech,
    Noise,
    Clipping,
    NarrowBand,
    CutShort,
    /// A part of the prompt is not scored, such as a foreign word or an exercise's number.
    Unscored,
}
