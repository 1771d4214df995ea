//! A checked language pack.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Index into [`Pack::phones`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PhoneId(pub u16);

/// Index into [`Pack::attributes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AttributeId(pub u16);

impl PhoneId {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl AttributeId {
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
    pub attributes: Vec<AttributeId>,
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Substitution {
    pub target: PhoneId,
    pub heard: PhoneId,
}

#[derive(Debug, Clone)]
pub struct Pack {
    pub name: String,
    pub phones: Vec<Phone>,
    pub categories: Vec<Category>,
    pub attributes: Vec<Attribute>,
    pub patterns: Vec<Pattern>,
    /// The TOML that the pack was read from; it travels with projects and models.
    pub source: String,
}

impl Pack {
    /// `mandarin`, `english`, or the path of a pack.
    pub fn load(language: &str) -> Result<Self> {
        Err(Error::message(format!("no pack {language}")))
    }

    pub fn parse(source: &str) -> Result<Self, crate::error::Fault> {
        Err(crate::error::Fault::new(source))
    }

    pub fn phone(&self, id: PhoneId) -> &Phone {
        &self.phones[id.index()]
    }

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
        self.phone_ids().find(|&id| self.phone(id).name == name)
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
