//! A pack's TOML, and the checks that make it a [`Pack`].

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

use super::connected::{ConnectedSpeech, ConnectedSpeechEntry};
use super::pack::{PhoneSpellings, WordStress};
use super::pictures::{NO_CONTOUR, Pictures, is_contour};
use super::symbols::suggestion;
use super::text::{Rules, RulesEntry};
use super::*;
use crate::Result;
use crate::error::{AtPath, Fault};

const BUILT_IN: [(&str, &str); 2] = [
    ("mandarin", include_str!("../../datasets/packs/mandarin.toml")),
    ("english", include_str!("../../datasets/packs/english.toml")),
];
const MAX_PHONES: usize = 250;
const MAX_ATTRIBUTES: usize = 250;
const MAX_ENCODER_LAYER: usize = 6;

pub(super) type Word = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    name: String,
    prompts: Option<Spanned<Script>>,
    encoder_layers: Option<Spanned<Vec<usize>>>,
    /// A file's name, or the entries themselves on several lines.
    lexicon: Option<Word>,
    phones: Spanned<Vec<PhoneEntry>>,
    categories: Vec<CategoryEntry>,
    #[serde(default)]
    tones: Vec<Spanned<ToneShape>>,
    #[serde(default)]
    patterns: Vec<PatternEntry>,
    stress: Option<StressEntry>,
    #[serde(default)]
    connected_speech: ConnectedSpeechEntry,
    #[serde(default)]
    spellings: BTreeMap<String, SpellingsEntry>,
    text: Option<RulesEntry>,
    pictures: Option<Pictures>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SpellingsEntry {
    key_word: Word,
    letters: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StressEntry {
    schwa: Option<Word>,
    schwa_key_word: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PhoneEntry {
    name: Word,
    spelled: Option<String>,
    ipa: String,
    class: PhoneClass,
    attributes: Vec<Word>,
    #[serde(default)]
    also: Vec<Word>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CategoryEntry {
    name: Word,
    #[serde(default)]
    landmark: Landmark,
    attributes: Vec<AttributeEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AttributeEntry {
    name: Word,
    missing: String,
    intruding: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PatternEntry {
    name: String,
    origin: Option<String>,
    errors: Vec<Word>,
    attribute: Option<Word>,
    note: Option<String>,
}

impl Definition {
    fn parse(source: &str) -> Result<Self, Fault> {
        toml::from_str(source)
            .map_err(|cause| fault_at(source, cause.span().unwrap_or(0..0), cause.message().trim_end()))
    }

    fn lexicon_file(&self) -> Option<&Word> {
        self.lexicon.as_ref().filter(|lexicon| !lexicon.get_ref().contains('\n'))
    }
}

/// A mistake in these bytes of a pack's TOML.
pub(super) fn fault_at(source: &str, place: Range<usize>, cause: impl Display) -> Fault {
    Fault::new(cause).at_line(source.bytes().take(place.start).filter(|&byte| byte == b'\n').count() + 1)
}

fn read_text(path: &Path) -> Result<String> {
    Ok(std::fs::read_to_string(path).at(path)?.trim_start_matches('\u{feff}').to_owned())
}

fn built_in(language: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(name, _)| name.eq_ignore_ascii_case(language)).map(|&(_, source)| source)
}

impl Pack {
    #[doc(hidden)]
    pub fn is_built_in(language: &str) -> bool {
        built_in(language).is_some()
    }

    /// `mandarin`, `english`, or the path of a pack.
    pub fn load(language: &str) -> Result<Self> {
        if let Some(source) = built_in(language) {
            return Ok(Self::parse(source)?);
        }
        let path = Path::new(language);
        if !path.is_file() {
            let fault = Fault::new(format!("\"{language}\" is neither a built-in language nor a file"));
            return Err(fault.fix("name mandarin, english or the TOML file of a language pack").into());
        }
        let mut source = read_text(path)?;
        let mut definition = Definition::parse(&source).map_err(|fault| fault.in_file(path))?;
        let Some(name) = definition.lexicon_file().cloned() else {
            return Ok(Self::check(definition, &source).map_err(|fault| fault.in_file(path))?);
        };
        definition.lexicon = None;
        let mut pack = Self::check(definition, &source).map_err(|fault| fault.in_file(path))?;
        let lexicon_path = path.with_file_name(name.get_ref());
        let entries = read_text(&lexicon_path)?;
        pack.lexicon = Lexicon::parse(&entries, &pack).map_err(|fault| fault.in_file(lexicon_path))?;
        // The entries replace the file's name, so that the pack is whole wherever it travels.
        source.replace_range(name.span(), &toml::Value::from(entries + "\n").to_string());
        Ok(Self { source, ..pack })
    }

    /// A pack from its TOML, which `docs/reference/language-packs.md` describes.
    pub fn parse(source: &str) -> Result<Self, Fault> {
        Self::check(Definition::parse(source)?, source)
    }

    fn check(definition: Definition, source: &str) -> Result<Self, Fault> {
        let mut pack = Self {
            name: definition.name.clone(),
            phones: Vec::new(),
            categories: Vec::new(),
            attributes: Vec::new(),
            patterns: Vec::new(),
            tones: Vec::new(),
            script: definition.prompts.as_ref().map(|script| *script.get_ref()).unwrap_or_default(),
            encoder_layers: vec![4, MAX_ENCODER_LAYER],
            source: source.to_owned(),
            lexicon: Lexicon::default(),
            stress: None,
            spellings: HashMap::new(),
            connected: ConnectedSpeech::default(),
            text_rules: Default::default(),
            pictures: definition.pictures.clone().unwrap_or_default(),
            symbols: HashMap::new(),
            shared_symbols: Vec::new(),
        };
        definition.categories.iter().try_for_each(|entry| pack.add_category(entry))?;
        definition.phones.get_ref().iter().try_for_each(|entry| pack.add_phone(entry))?;
        pack.add_symbols(definition.phones.get_ref())?;
        pack.check_inventory(&definition)?;
        definition.patterns.iter().try_for_each(|entry| pack.add_pattern(entry))?;
        definition.tones.iter().try_for_each(|entry| pack.add_tone(entry))?;
        if let Some(entry) = &definition.stress {
            let schwa = entry.schwa.as_ref().map(|name| pack.known_phone(name, name.get_ref())).transpose()?;
            pack.stress = Some(WordStress { schwa, schwa_key_word: entry.schwa_key_word.clone() });
        }
        for (name, SpellingsEntry { key_word, letters }) in &definition.spellings {
            let letters = letters.split_whitespace().map(String::from).collect();
            let spellings = PhoneSpellings { key_word: key_word.get_ref().clone(), letters };
            pack.spellings.insert(pack.known_phone(key_word, name)?, spellings);
        }
        pack.connected = ConnectedSpeech::new(&pack, &definition.connected_speech)?;
        if let Some(entry) = &definition.text {
            pack.text_rules = Rules::new(entry, source)?.into();
            pack.text_rules.check(&pack, source)?;
        }
        pack.pictures.check(&pack)?;
        if let Some(layers) = &definition.encoder_layers {
            pack.encoder_layers = layers.get_ref().clone();
            let in_range = pack.encoder_layers.last().is_some_and(|&last| last <= MAX_ENCODER_LAYER);
            if !in_range || !pack.encoder_layers.is_sorted_by(|a, b| a < b) {
                let cause = format!("encoder_layers must be rising numbers from 0 to {MAX_ENCODER_LAYER}");
                return Err(pack.fault(layers, cause));
            }
        }
        if let Some(name) = definition.lexicon_file() {
            return Err(pack.fault(name, "a lexicon file can be named only in a pack that is itself read from a file"));
        }
        if let Some(entries) = &definition.lexicon {
            pack.lexicon = Lexicon::parse(entries.get_ref(), &pack).map_err(|fault| {
                let cause = format!("lexicon entry {}: {}", fault.line.unwrap_or(1), fault.cause);
                Fault { remedy: fault.remedy, ..pack.fault(entries, cause) }
            })?;
        }
        Ok(pack)
    }

    pub(super) fn fault<T>(&self, at: &Spanned<T>, cause: impl Display) -> Fault {
        fault_at(&self.source, at.span(), cause)
    }

    /// Names become column names and are written with spaces between them.
    fn new_name(&self, name: &Word, kind: &str, is_taken: bool) -> Result<String, Fault> {
        let text = name.get_ref();
        if is_taken {
            return Err(self.fault(name, format!("the {kind} \"{text}\" is defined twice")));
        }
        if text.is_empty() || text.contains(|it: char| it.is_whitespace() || it.is_control() || "<>[],/".contains(it)) {
            let fault = self.fault(name, format!("\"{text}\" cannot name a {kind}"));
            return Err(fault.fix("choose a name without spaces or any of < > [ ] , /"));
        }
        Ok(text.clone())
    }

    fn add_category(&mut self, entry: &CategoryEntry) -> Result<(), Fault> {
        let is_taken = self.categories.iter().any(|category| category.name == *entry.name.get_ref());
        let name = self.new_name(&entry.name, "category", is_taken)?;
        if entry.attributes.is_empty() {
            return Err(self.fault(&entry.name, format!("the category \"{name}\" has no attributes")));
        }
        let mut attributes = Vec::new();
        for AttributeEntry { name, missing, intruding } in &entry.attributes {
            if self.attributes.len() == MAX_ATTRIBUTES {
                return Err(self.fault(name, format!("a pack holds at most {MAX_ATTRIBUTES} attributes")));
            }
            let name = self.new_name(name, "attribute", self.attribute_named(name.get_ref()).is_some())?;
            attributes.push(AttributeId(self.attributes.len() as u16));
            let advice = Advice { missing: missing.clone(), intruding: intruding.clone() };
            self.attributes.push(Attribute { name, category: self.categories.len(), advice });
        }
        self.categories.push(Category { name, landmark: entry.landmark, attributes });
        Ok(())
    }

    pub(super) fn known_attribute(&self, name: &Word) -> Result<AttributeId, Fault> {
        self.attribute_named(name.get_ref()).ok_or_else(|| {
            let hint = suggestion(name.get_ref(), self.attributes.iter().map(|attribute| attribute.name.as_str()));
            self.fault(name, format!("no category has the attribute \"{}\"", name.get_ref()))
                .fix(format!("correct the name{hint}, or add it under [[categories.attributes]]"))
        })
    }

    pub(super) fn known_phone(&self, at: &Word, name: &str) -> Result<PhoneId, Fault> {
        self.phone_named(name).ok_or_else(|| self.fault(at, format!("the pack has no phone \"{name}\"")))
    }

    fn add_phone(&mut self, entry: &PhoneEntry) -> Result<(), Fault> {
        if self.phones.len() == MAX_PHONES {
            return Err(self.fault(&entry.name, format!("a pack holds at most {MAX_PHONES} phones")));
        }
        let name = self.new_name(&entry.name, "phone", self.symbols.contains_key(entry.name.get_ref()))?;
        let mut attributes: Vec<AttributeId> = Vec::new();
        for word in &entry.attributes {
            let attribute = self.known_attribute(word)?;
            let category = self.attribute(attribute).category;
            if attributes.iter().any(|&other| self.attribute(other).category == category) {
                let cause = format!("{name} has two attributes of the category \"{}\"", self.categories[category].name);
                return Err(self.fault(word, cause).fix("keep one, or move the other to a category of its own"));
            }
            attributes.push(attribute);
        }
        attributes.sort();
        if attributes.is_empty() {
            return Err(self.fault(&entry.name, format!("{name} has no attributes")));
        }
        let spelled = entry.spelled.clone().unwrap_or_else(|| name.clone());
        if let Some(twin) = self.phones.iter().find(|it| it.attributes == attributes && it.spelled != spelled) {
            let fault = self.fault(&entry.name, format!("{name} and {} have the same attributes", twin.name));
            return Err(fault.fix("give one an attribute that tells them apart, or advice could not"));
        }
        self.symbols.insert(name.clone(), PhoneId(self.phones.len() as u16));
        self.phones.push(Phone { name, spelled, ipa: entry.ipa.clone(), class: entry.class, attributes });
        Ok(())
    }

    fn add_symbols(&mut self, entries: &[PhoneEntry]) -> Result<(), Fault> {
        for (id, entry) in self.phone_ids().zip(entries) {
            for symbol in &entry.also {
                let text = symbol.get_ref();
                if self.phone_named(text).is_some() {
                    return Err(self.fault(symbol, format!("\"{text}\" already stands for a phone")));
                }
                if *self.symbols.entry(text.clone()).or_insert(id) != id {
                    self.shared_symbols.push((text.clone(), id));
                }
            }
        }
        // The IPA's p, t and x are other sounds in pinyin.
        if self.script != Script::Pinyin {
            for (id, entry) in self.phone_ids().zip(entries) {
                self.symbols.entry(entry.ipa.clone()).or_insert(id);
            }
        }
        Ok(())
    }

    fn check_inventory(&self, definition: &Definition) -> Result<(), Fault> {
        let needed: Vec<&str> = match self.script {
            Script::Pinyin => pinyin::phone_names().collect(),
            Script::English => english::PHONES.split(' ').collect(),
            Script::Words => Vec::new(),
        };
        if let Some(absent) = needed.iter().find(|name| !self.symbols.contains_key(**name)) {
            let fault = self.fault(&definition.phones, format!("the pack's prompts need the phone \"{absent}\""));
            return Err(fault.fix("add it, list it under another phone's `also`, or set prompts = \"words\""));
        }
        if self.phones.len() < 2 {
            return Err(self.fault(&definition.phones, "a pack needs at least two phones"));
        }
        Ok(())
    }

    fn add_pattern(&mut self, entry: &PatternEntry) -> Result<(), Fault> {
        let mut substitutions = Vec::new();
        for error in &entry.errors {
            let text = error.get_ref();
            let (target, heard) = text.split_once("<>").or(text.split_once('>')).ok_or_else(|| {
                self.fault(error, format!("\"{text}\" is not an error")).fix("write \"a > b\" or \"a <> b\"")
            })?;
            let (target, heard) = (self.known_phone(error, target.trim())?, self.known_phone(error, heard.trim())?);
            if self.same_sound(target, heard) {
                return Err(self.fault(error, format!("both sides of \"{text}\" are the same sound")));
            }
            substitutions.push(Substitution { target, heard });
            if text.contains("<>") {
                substitutions.push(Substitution { target: heard, heard: target });
            }
        }
        let attribute = entry.attribute.as_ref().map(|name| self.known_attribute(name)).transpose()?;
        let (name, origin, note) = (entry.name.clone(), entry.origin.clone(), entry.note.clone());
        self.patterns.push(Pattern { name, substitutions, origin, attribute, note });
        Ok(())
    }

    fn add_tone(&mut self, entry: &Spanned<ToneShape>) -> Result<(), Fault> {
        let shape = entry.get_ref();
        if !(1..=NEUTRAL_TONE).contains(&shape.number) || self.tone(shape.number).is_some() {
            return Err(self.fault(entry, "each tone needs a number of its own, from 1 to 5"));
        }
        if !is_contour(&shape.contour) {
            return Err(self.fault(entry, NO_CONTOUR));
        }
        self.tones.push(shape.clone());
        Ok(())
    }
}
