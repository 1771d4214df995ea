//! Remarks on a recording as a whole. None of them is a mispronunciation.

use serde::Serialize;

/// Something that the learner should know about a recording.
///
/// ```
/// for articula::Note { kind, text } in articula::Assessment::default().notes {
///     println!("{kind:?}: {text}");
/// }
/// ```
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Note {
    pub kind: NoteKind,
    /// A sentence for the learner.
    pub text: String,
}

/// What a [`Note`] is about.
///
/// ```
/// assert_eq!(serde_json::to_value(articula::NoteKind::FlatPitch)?, "flat-pitch");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteKind {
    FlatPitch,
    ExtraSpeech,
    Noise,
    Clipping,
    NarrowBand,
    CutShort,
}
