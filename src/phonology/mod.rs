//! Phones, attributes, error patterns, advice and prompts, all from a language pack.

mod connected;
mod definition;
mod dictionary;
mod drills;
mod english;
mod form;
mod lexicon;
mod mandarin;
mod pack;
mod pictures;
mod pinyin;
mod prompt;
mod symbols;
mod text;
mod textbook;
mod tones;
mod unread;
mod wording;

pub use drills::Vocabulary;
pub use form::{Form, Joins, RightStress, Stress};
pub use lexicon::Lexicon;
pub use pack::{
    Advice, Attribute, AttributeId, Category, Landmark, Pack, Pattern, Phone, PhoneClass, PhoneId, Script,
    Substitution, ToneShape,
};
pub use pictures::{Manner, Phase, Place, Posture};
pub use prompt::{NEUTRAL_TONE, OTHER_TONE, Prompt, Tone, Unit};
pub use symbols::{is_silence, without_position};
pub use text::is_han;
pub use textbook::{SoundName, Spelling};
pub use tones::{RightTones, ToneReading};
pub use unread::{Unread, Unscored, prompt_notes};
pub use wording::Choice;
