//! Phones, attributes, error patterns, advice and prompts, all from a language pack.

mod pack;
mod prompt;

pub use pack::{Advice, Attribute, AttributeId, Category, Pack, Pattern, Phone, PhoneClass, PhoneId, Substitution};
pub use prompt::{Prompt, Tone, Unit};
