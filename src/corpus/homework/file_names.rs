//! Finds the person and the week in a name that a learner typed: `HW3_Ann_Lee (1)`.
//!
//! Only words that nobody is called are passed over. Day, Summer and Story are people too.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::downloads::canvas_signature;
use crate::corpus::person_name::{Signature, exact_key};
use crate::phonology::is_han;

const WEEK: &str = r"(?-u:\b)(?:week|wk|lesson|unit|hw|homework|assignment)[\x20.\#-]*[0-9]+
    | 第\x20?[0-9零一二三四五六七八九十]+\x20?[周週课課次] | 作[业業]\x20?[0-9]+";
const DATE: &str = r"(?-u:\b)(?: [0-9]{4}[-.\x20][0-9]{1,2}[-.\x20][0-9]{1,2} | [0-9]{1,2}[-.][0-9]{1,2}[-.][0-9]{4}
    | 20[2-9][0-9](?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01]) )(?-u:\b)(?:\x20at\x20)?[0-9\x20.:-]*";
const FILLER: &str = r"(?-u:\b)(?: (?:v|version|part|try|attempt|track|task|exercise|chapter)[\x20.\#-]*[0-9]+
    | (?: (?:new|my|voice|audio|sound|whatsapp)\x20)*
      (?: recordings?|rec|audio|voice|memo|message|untitled|homework|hw|assignment|submissions?|pronunciation
        | copy\x20of|copy|final|again|redo|retake|take|first|second|third )[\x20.\#-]*?[0-9]{0,3} )(?-u:\b)
    | 新?(?:[录錄]音|作[业業]|朗[读讀]|[语語]音|副本)[0-9]{0,3}
    | \x20[-–—]\x20 | [()\[\]（）【】+]";
/// Before a number, these make a person's name and not a second take's.
const COUNTED: [&str; 11] =
    ["s", "p", "sp", "spk", "speaker", "student", "learner", "pupil", "participant", "subject", "学生"];
/// With so many files that differ only in a number, it counts people.
const MIN_NUMBERED_PEOPLE: usize = 3;

static WEEKS: LazyLock<Regex> = LazyLock::new(|| pattern(WEEK));
static NO_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&[WEEK, DATE, FILLER].join("|")));
static STUDENT_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\b)[a-z]{0,2}[0-9]{5,}(?-u:\b)"));

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?ix){source}")).expect("the pattern is valid")
}

/// An underscore separates words, and has the length of a space.
fn spaced(name: &str) -> String {
    name.replace('_', " ")
}

pub fn week_in(name: &str) -> Option<&str> {
    Some(&name[WEEKS.find(&spaced(name))?.range()])
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(|it: char| it.is_whitespace() || "_-.,#–—".contains(it))
}

/// The stretches of the text between the pattern's matches.
fn between<'a>(pattern: &Regex, text: &'a str) -> Vec<&'a str> {
    let ends = pattern.find_iter(&spaced(text)).flat_map(|found| [found.start(), found.end()]).collect_vec();
    let ends = [0].into_iter().chain(ends).chain([text.len()]);
    ends.tuples().map(|(start, end)| trimmed(&text[start..end])).collect()
}

/// The parts that may be a name, and a student's number.
fn parts(stem: &str) -> (Vec<String>, Option<String>) {
    let stem: String = stem.nfc().collect();
    let stretches = between(&NO_NAME, &stem);
    let number = stretches.iter().find_map(|it| Some(STUDENT_NUMBER.find(&spaced(it))?.as_str().to_owned()));
    let parts = stretches.iter().flat_map(|it| between(&STUDENT_NUMBER, it));
    (parts.filter(|part| part.contains(char::is_alphabetic)).map(String::from).collect(), number)
}

/// Whether anything is left that could name a person.
pub fn has_name(stem: &str) -> bool {
    !parts(stem).0.is_empty()
}

pub fn has_student_number(stem: &str) -> bool {
    parts(stem).1.is_some()
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// `03 Ann` without the place in the list.
fn without_place(name: &str) -> &str {
    let rest = name.trim_start_matches(is_digit);
    let is_apart = trimmed(rest).len() < rest.len() || rest.starts_with(is_han);
    if name.len() - rest.len() <= 3 && is_apart { trimmed(rest) } else { name }
}

/// The name before a number of one or two digits, and whether the number stands apart from it.
fn before_count(name: &str) -> Option<(&str, bool)> {
    let rest = name.trim_end_matches(is_digit);
    let is_apart = trimmed(rest).len() < rest.len() || rest.ends_with(is_han);
    let is_count = (1..=2).contains(&(name.len() - rest.len())) && !COUNTED.contains(&&*exact_key(rest));
    is_count.then_some((trimmed(rest), is_apart))
}

/// What the other recordings of a folder tell of a file's name.
#[derive(Default)]
pub struct FileNames {
    /// The keys of parts that nearly all have, such as the title in `Ann Lee - tones`.
    titles: HashSet<String>,
    /// The keys of the names before any count is taken off.
    whole_names: HashSet<String>,
    counts_people: bool,
}

impl FileNames {
    pub fn of(stems: &[String]) -> Self {
        let divided = stems.iter().map(|stem| parts(stem).0).filter(|parts| parts.len() > 1).unique().collect_vec();
        let counts = divided.iter().flat_map(|parts| parts.iter().map(|it| exact_key(it)).unique()).counts();
        let titles = counts.into_iter().filter(|&(_, count)| count > 1 && count * 4 > divided.len() * 3);
        let mut names = Self { titles: titles.map(|(key, _)| key).collect(), ..Self::default() };
        let whole = stems.iter().filter_map(|stem| names.whole_name(&parts(stem).0)).collect_vec();
        let bases = whole.iter().map(|name| Some(exact_key(before_count(name)?.0))).all_equal_value();
        names.counts_people = matches!(bases, Ok(Some(_))) && whole.len() >= MIN_NUMBERED_PEOPLE;
        names.whole_names = whole.iter().map(|name| exact_key(name)).collect();
        names
    }

    /// How many people the files would name, if a count is always a take's.
    pub fn people(&self) -> usize {
        self.whole_names.iter().map(|name| before_count(name).map_or(&**name, |(name, _)| name)).unique().count()
    }

    fn whole_name(&self, parts: &[String]) -> Option<String> {
        let own = parts.iter().filter(|part| !self.titles.contains(&exact_key(part))).join(" ");
        Some(without_place(if own.is_empty() { parts.first()? } else { &own }).to_owned())
    }

    /// A file without any name, such as `Recording 3`, is somebody's of whom no more is known.
    pub fn signature(&self, stem: &str) -> Signature {
        if let Some(signature) = canvas_signature(stem) {
            return signature;
        }
        let (parts, number) = parts(stem);
        let readings = [stem.to_owned()].into_iter().chain(parts.iter().cloned()).collect();
        let Some(whole) = self.whole_name(&parts) else {
            return Signature { readings, ..Signature::plain(number.as_deref().unwrap_or(stem)) };
        };
        let is_take = |&(name, is_apart): &(&str, bool)| {
            !self.counts_people && (is_apart || self.whole_names.contains(&exact_key(name)))
        };
        let name = before_count(&whole).filter(is_take).map_or(&*whole, |(name, _)| name);
        Signature { readings, number, ..Signature::plain(name) }
    }
}
