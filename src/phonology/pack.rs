//! A checked language pack.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::connected::ConnectedSpeech;
use super::pictures::Pictures;
use super::text::Rules;
use super::{Lexicon, Tone};

/// Index into [`Pack::phones`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PhoneId(pub u16);

/// Index into [`Pack::attributes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AttributeId(pub u16);

impl PhoneId {
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl AttributeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PhoneClass {
    Initial,
    Final,
    Consonant,
    Vowel,
}

#[derive(Debug, Clone)]
pub struct Phone {
    pub name: String,
    /// How learners write it. Phones spelled alike are allophones: one is never an error for another.
    pub spelled: String,
    pub ipa: String,
    pub class: PhoneClass,
    /// At most one per category; a category left out does not apply to the phone.
    pub attributes: Vec<AttributeId>,
}

/// Attributes that exclude each other, such as the places of articulation.
#[derive(Debug, Clone)]
pub struct Category {
    pub name: String,
    pub landmark: Landmark,
    pub attributes: Vec<AttributeId>,
}

/// The part of a segment where a category's attributes are clearest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Landmark {
    /// A consonant's release or peak of noise.
    Burst,
    /// Where the vowel starts: the end of a consonant, the start of a vowel.
    Onset,
    #[default]
    Middle,
    /// The end of the vowel or final.
    Coda,
}

#[derive(Debug, Clone)]
pub struct Attribute {
    /// Unique in the pack.
    pub name: String,
    /// Index into [`Pack::categories`].
    pub category: usize,
    pub advice: Advice,
}

/// The movement that mends a sound which lacks an attribute, or has it but should not.
#[derive(Debug, Clone)]
pub struct Advice {
    pub missing: String,
    pub intruding: String,
}

/// A kind of error that learners make.
#[derive(Debug, Clone)]
pub struct Pattern {
    pub name: String,
    pub substitutions: Vec<Substitution>,
    /// Where the pattern is described, such as `Xu 3`.
    pub origin: Option<String>,
    /// The attribute that intrudes, where the sound that learners make is not one of the language's.
    pub attribute: Option<AttributeId>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToneShape {
    pub number: Tone,
    pub name: String,
    /// Pitch levels from 1 (low) to 5 (high).
    pub contour: Vec<u8>,
    pub advice: String,
}

#[derive(Debug, Clone)]
pub(super) struct WordStress {
    /// The vowel that is a schwa where it is unstressed.
    pub schwa: Option<PhoneId>,
    pub schwa_key_word: Option<String>,
}

/// How a phone is shown to a learner who knows no phonetic alphabet.
#[derive(Debug, Clone)]
pub(super) struct PhoneSpellings {
    pub key_word: String,
    /// The letters that usually spell it.
    pub letters: Vec<String>,
}

/// How prompts become phones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Script {
    /// Chinese characters or pinyin; a unit is a syllable.
    Pinyin,
    /// Words from CMUdict, or guessed from their spelling.
    English,
    /// Words from the lexicon alone.
    #[default]
    Words,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Substitution {
    pub target: PhoneId,
    pub heard: PhoneId,
}

/// A language: its phones, their attributes, the errors that its learners make and the advice for each.
///
/// ```
/// use articula::{Error, Pack};
///
/// assert_eq!(Pack::load("English")?.name, "english");
/// assert!(matches!(Pack::load("no such language"), Err(Error::Input(_))));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Pack {
    /// The language, such as `mandarin`.
    pub name: String,
    #[doc(hidden)]
    pub phones: Vec<Phone>,
    #[doc(hidden)]
    pub categories: Vec<Category>,
    #[doc(hidden)]
    pub attributes: Vec<Attribute>,
    #[doc(hidden)]
    pub patterns: Vec<Pattern>,
    /// Empty for a language without tones.
    #[doc(hidden)]
    pub tones: Vec<ToneShape>,
    #[doc(hidden)]
    pub script: Script,
    /// The encoder's layers that frame classifiers read.
    #[doc(hidden)]
    pub encoder_layers: Vec<usize>,
    /// The TOML that the pack was read from; it travels with projects and models.
    #[doc(hidden)]
    pub source: String,
    pub(super) lexicon: Lexicon,
    /// `None` for a language whose words are not judged for stress.
    pub(super) stress: Option<WordStress>,
    pub(super) connected: ConnectedSpeech,
    pub(super) text_rules: Arc<Rules>,
    pub(super) pictures: Pictures,
    pub(super) spellings: HashMap<PhoneId, PhoneSpellings>,
    /// Phones by name, and by the other symbols that label files use for them.
    pub(super) symbols: HashMap<String, PhoneId>,
    /// The further phones of a symbol that stands for several.
    pub(super) shared_symbols: Vec<(String, PhoneId)>,
}

#[doc(hidden)]
impl Pack {
    #[inline]
    pub fn phone(&self, id: PhoneId) -> &Phone {
        &self.phones[id.index()]
    }

    #[inline]
    pub fn attribute(&self, id: AttributeId) -> &Attribute {
        &self.attributes[id.index()]
    }

    pub fn phone_ids(&self) -> impl Iterator<Item = PhoneId> + use<> {
        (0..self.phones.len() as u16).map(PhoneId)
    }

    pub fn attribute_ids(&self) -> impl Iterator<Item = AttributeId> + use<> {
        (0..self.attributes.len() as u16).map(AttributeId)
    }

    pub fn phone_named(&self, name: &str) -> Option<PhoneId> {
        self.symbols.get(name).copied().filter(|&id| self.phone(id).name == name)
    }

    /// Results name a phone as it is spelled.
    pub fn phone_spelled(&self, name: &str) -> Option<PhoneId> {
        self.phone_named(name).or_else(|| self.phone_ids().find(|&phone| self.phone(phone).spelled == name))
    }

    pub fn attribute_named(&self, name: &str) -> Option<AttributeId> {
        self.attribute_ids().find(|&id| self.attribute(id).name == name)
    }

    pub fn tone(&self, tone: Tone) -> Option<&ToneShape> {
        self.tones.iter().find(|shape| shape.number == tone)
    }

    /// The phones' names with spaces between them.
    pub fn names(&self, phones: &[PhoneId]) -> String {
        itertools::join(phones.iter().map(|&phone| &self.phone(phone).name), " ")
    }

    /// Whether saying one for the other is no error.
    pub fn same_sound(&self, a: PhoneId, b: PhoneId) -> bool {
        self.phone(a).spelled == self.phone(b).spelled
    }

    /// What learners say in place of `target`, by the pack's patterns.
    pub fn confusions(&self, target: PhoneId) -> Vec<PhoneId> {
        let substitutions = self.patterns.iter().flat_map(|pattern| &pattern.substitutions);
        let mut heard: Vec<_> = substitutions.filter(|it| it.target == target).map(|it| it.heard).collect();
        heard.sort();
        heard.dedup();
        heard
    }
}
