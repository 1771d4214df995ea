//! What a folder's name says of its content.

use crate::corpus::Split;
use crate::corpus::words::{folded, split_named};

const FILE_KINDS: &str = "wav wavs wave audio flac mp3 clips sound";
/// With a number or alone, these name an occasion.
const SESSIONS: &str = "week wk day session sess ses lesson unit term semester round batch take trial visit time \
    pretest posttest pre post midterm final monday tuesday wednesday thursday friday saturday sunday 前测 后测";
/// With a number these name an occasion too. Alone, they may be all that one speaker's folder is called.
const TASKS: &str = "task homework hw assignment exercise quiz exam test part set list chapter reading story passage \
    dialogue words wordlist sentences recording recordings 作业 录音";
/// Only with a number: alone, these may be people.
const SEASONS: &str = "spring summer autumn fall winter";
const GROUPS: &str = "class group cohort school section team";

pub enum Meaning {
    /// It sorts files by kind or by split, as `wav` and `train` do.
    Layout,
    /// It sorts recordings by occasion, as `week 2` and `2025-03-01` do.
    Session,
    /// It sorts recordings by what was read, as `homework` does.
    Task,
    /// It may name a speaker. Of `ann_week2`, this is `ann`.
    Name(String),
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn without_number(word: &str) -> &str {
    word.trim_end_matches(|character: char| character.is_ascii_digit())
}

pub fn split(name: &str) -> Option<Split> {
    split_named(name).filter(|_| name.chars().all(char::is_alphabetic))
}

/// Whether the name is that of several people, as `class3` and `三班` are.
pub fn is_group(name: &str) -> bool {
    let name = folded(name);
    is_among(GROUPS, name.split(|it: char| !it.is_alphabetic()).next().unwrap_or_default()) || name.ends_with('班')
}

pub fn meaning(name: &str) -> Meaning {
    let words: Vec<&str> = name.split([' ', '_', '-', '.']).filter(|word| !word.is_empty()).collect();
    // A date without separators is left alone, because students' numbers often begin with a year.
    let is_date = matches!(words[..], [a, b, c] if [a, b, c].into_iter().all(is_number)
        && b.len() <= 2 && matches!((a.len(), c.len()), (4, 1..=2) | (1..=2, 4)));
    let is_ordinal = name.starts_with('第') && name.ends_with(['周', '週', '课', '課', '次', '天']);
    let rest = without_numbered_sessions(&words);
    if is_among(FILE_KINDS, name) || split(name).is_some() {
        Meaning::Layout
    } else if is_date || is_ordinal || rest.is_empty() && !words.is_empty() || is_among(SESSIONS, &words.concat()) {
        Meaning::Session
    } else if is_among(TASKS, &words.concat()) {
        Meaning::Task
    } else if rest.len() < words.len() {
        match meaning(&rest.join("_")) {
            Meaning::Name(name) => Meaning::Name(name),
            _ => Meaning::Session,
        }
    } else {
        Meaning::Name(name.to_owned())
    }
}

/// The words that are left without such as `week2`, `week 2` and `part b`.
fn without_numbered_sessions<'a>(mut words: &[&'a str]) -> Vec<&'a str> {
    let is_session = |word: &str| [SESSIONS, TASKS, SEASONS].iter().any(|list| is_among(list, word));
    let mut rest = Vec::new();
    loop {
        words = match words {
            [word, number, after @ ..] if is_session(word) && (is_number(number) || number.len() == 1) => after,
            [word, after @ ..] if without_number(word) != *word && is_session(without_number(word)) => after,
            [word, after @ ..] => {
                rest.push(*word);
                after
            }
            [] => return rest,
        };
    }
}
