//! A word's readings with their stress.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::symbols::{is_silence, without_position};
use super::{Pack, PhoneClass, PhoneId, Unit, english};
use crate::error::Fault;

/// A vowel's lexical stress. Lexicons write it as a digit after the vowel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stress {
    #[serde(rename = "0")]
    Unstressed,
    #[serde(rename = "1")]
    Primary,
    #[serde(rename = "2")]
    Secondary,
}

impl Stress {
    /// A symbol without its digit, and the stress that the digit stands for.
    pub(super) fn split_from(symbol: &str) -> (&str, Option<Self>) {
        let digits = [('0', Self::Unstressed), ('1', Self::Primary), ('2', Self::Secondary)];
        let marked = digits.into_iter().find_map(|(digit, stress)| Some((symbol.strip_suffix(digit)?, Some(stress))));
        marked.unwrap_or((symbol, None))
    }
}

/// The neighbours that a reading must run into. Beside a pause on that side, it is an error.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Joins {
    pub previous: bool,
    pub next: bool,
}

/// One right way to say a word. Two forms may have the same phones and differ in stress.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Form {
    pub phones: Vec<PhoneId>,
    /// One for each phone. `None` for a consonant, and where the stress is not known.
    pub stress: Vec<Option<Stress>>,
    pub joins: Joins,
}

/// Where a word may be stressed. Syllables are counted from 0.
#[derive(Debug, Clone, PartialEq)]
pub struct RightStress {
    pub usual: usize,
    /// No right form has its primary stress elsewhere.
    pub is_sole: bool,
    accepted: Vec<usize>,
}

impl RightStress {
    pub fn accepts(&self, syllable: usize) -> bool {
        self.accepted.contains(&syllable)
    }
}

impl Unit {
    /// The first form is the usual one.
    pub(super) fn of_forms(text: &str, forms: Vec<Form>) -> Self {
        let mut readings = forms.iter().map(|form| form.phones.clone()).unique();
        let (phones, alternatives) = (readings.next().unwrap_or_default(), readings.collect());
        let tells_more = |form: &Form| form.joins != Joins::default() || form.stress.iter().any(Option::is_some);
        let forms = if forms.iter().any(tells_more) { forms } else { Vec::new() };
        Self { text: text.to_owned(), phones, alternatives, forms, ..Self::default() }
    }

    /// The forms with the phones of `reading`, the usual one first. A reading in which an error was simulated has
    /// those that differ from it in one phone.
    pub fn forms_of<'a>(&'a self, reading: &'a [PhoneId]) -> impl Iterator<Item = &'a Form> {
        let allowed = usize::from(!self.forms.iter().any(|form| form.phones == reading));
        let differences = move |form: &Form| form.phones.iter().zip(reading).filter(|(a, b)| a != b).count();
        self.forms.iter().filter(move |form| form.phones.len() == reading.len() && differences(form) <= allowed)
    }

    /// The usual stress of the phone at `index` of `reading`.
    pub fn stress_at(&self, reading: &[PhoneId], index: usize) -> Option<Stress> {
        *self.forms_of(reading).next()?.stress.get(index)?
    }

    /// Whether the phone at `index` of `reading` is a schwa that no right form stresses.
    pub fn is_schwa(&self, pack: &Pack, reading: &[PhoneId], index: usize) -> bool {
        let stress = self.forms_of(reading).map(|form| form.stress.get(index).copied().flatten()).all_equal_value();
        pack.schwa().is_some_and(|schwa| reading.get(index) == Some(&schwa)) && stress == Ok(Some(Stress::Unstressed))
    }

    /// The neighbours that `reading` must run into.
    pub fn joins(&self, reading: &[PhoneId]) -> Joins {
        self.forms_of(reading).next().map(|form| form.joins).unwrap_or_default()
    }
}

#[doc(hidden)]
impl Pack {
    pub fn has_stress(&self) -> bool {
        self.stress.is_some()
    }

    /// The vowel that is a schwa where it is unstressed.
    pub fn schwa(&self) -> Option<PhoneId> {
        self.stress.as_ref()?.schwa
    }

    /// `None` where the stress of `reading` is guessed or not known, or where the word may have none.
    pub fn right_stress(&self, unit: &Unit, reading: &[PhoneId]) -> Option<RightStress> {
        if unit.forms.is_empty() {
            // A source that brings its own phones seldom says more.
            let listed = self.read_word(&unit.text, &self.names(reading)).ok().filter(|it| !it.forms.is_empty())?;
            return self.right_stress(&Unit { guessed: unit.guessed, ..listed }, reading);
        }
        let is_vowel = |&phone: &PhoneId| self.phone(phone).class == PhoneClass::Vowel;
        let syllables = |phones: &[PhoneId]| phones.iter().copied().filter(is_vowel).count();
        // The vowels do not settle whether the noun or the verb "record" was meant. With one lost, syllables no longer pair up.
        let is_whole = syllables(reading) == syllables(&unit.phones);
        let others = unit.forms.iter().filter(|form| is_whole && syllables(&form.phones) == syllables(reading));
        let (mut primary, mut accepted) = (Vec::new(), Vec::new());
        for form in unit.forms_of(reading).chain(others) {
            let levels = form.phones.iter().zip(&form.stress).filter(|it| is_vowel(it.0)).map(|it| *it.1);
            let levels: Vec<Stress> = levels.collect::<Option<_>>()?;
            let last = levels.iter().rposition(|&level| level == Stress::Primary)?;
            primary.extend(levels.iter().positions(|&level| level == Stress::Primary));
            // In a phrase, natives move the stress back to an earlier strong syllable, as in "afternoon tea".
            accepted.extend(levels[..=last].iter().positions(|&level| level != Stress::Unstressed));
        }
        let usual = *primary.first().filter(|&&usual| !unit.guessed && usual < syllables(reading))?;
        Some(RightStress { usual, is_sole: primary.iter().all_equal(), accepted })
    }

    /// A word with exactly the phones that a source gives it, such as `R EH1 K ER0 D`, and their stress.
    pub fn read_word(&self, text: &str, symbols: &str) -> Result<Unit, Fault> {
        Ok(Unit::of_forms(text, english::with_listed_stress(self, text, self.read_form(symbols)?)))
    }

    pub(super) fn read_form(&self, symbols: &str) -> Result<Form, Fault> {
        let mut form = Form::default();
        for symbol in symbols.split_whitespace().filter(|symbol| !is_silence(symbol)) {
            let phone = self.read_phone(symbol)?;
            let bears_stress = self.has_stress() && self.phone(phone).class == PhoneClass::Vowel;
            form.phones.push(phone);
            form.stress.push(Stress::split_from(without_position(symbol)).1.filter(|_| bears_stress));
        }
        Ok(form)
    }
}
