//! The key that travels with each exported phone: which phone it is, and its values when it left.
//!
//! Comparing a returned file with its keys, and not with the project, tells what was edited in the file. So an old
//! export never undoes later work, and a spreadsheet that rewrites `007` as `7` loses no utterance.

use std::fmt;

use crate::corpus::Label;
use crate::formats::textgrid::Stretch;
use crate::phonology::Tone;
use crate::storage;

const MARK: &str = "articula1";

/// What can be edited.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Values {
    pub label: Option<Label>,
    pub heard: Option<String>,
    pub tone: Option<Tone>,
    /// In the file's own time.
    pub times: Option<Stretch>,
    /// From [`digest`].
    pub note: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Key {
    /// From [`digest`].
    pub utterance: u64,
    pub position: usize,
    pub phone: String,
    /// Where the utterance starts in the file's time.
    pub offset: i64,
    pub values: Values,
}

/// Stands for a text in a key. Spreadsheets trim cells and change line ends, so neither counts.
pub fn digest(text: &str) -> u64 {
    let text = text.trim().replace('\r', "");
    if text.is_empty() { 0 } else { storage::fingerprint(&text) }
}

pub fn milliseconds(seconds: f64) -> i64 {
    (seconds * 1000.0).round() as i64
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { utterance, position, phone, offset, values } = self;
        let (label, heard) = (values.label.map_or("-", Label::name), values.heard.as_deref().unwrap_or("-"));
        let tone = values.tone.map_or("-".into(), |tone| tone.to_string());
        write!(f, "{MARK} {utterance:x} {position} {phone} {offset} {label} {heard} {tone} {:x}", values.note)?;
        values.times.map_or(Ok(()), |(start, end)| write!(f, " {start} {end}"))
    }
}

impl Key {
    /// Whether a file that cannot be read seems to hold keys.
    pub fn is_in(bytes: &[u8]) -> bool {
        memchr::memmem::find(bytes, MARK.as_bytes()).is_some()
    }

    pub fn parse(text: &str) -> Option<Self> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let [MARK, utterance, position, phone, offset, label, heard, tone, note, ref times @ ..] = words[..] else {
            return None;
        };
        let time = |word: &str| word.parse::<i32>().ok().map(i64::from);
        let values = Values {
            label: Label::named(label),
            heard: (heard != "-").then(|| heard.to_owned()),
            tone: tone.parse().ok(),
            times: match times {
                [] => None,
                [start, end] => Some((time(start)?, time(end)?)),
                _ => return None,
            },
            note: u64::from_str_radix(note, 16).ok()?,
        };
        let utterance = u64::from_str_radix(utterance, 16).ok()?;
        Some(Self {
            utterance,
            position: position.parse().ok()?,
            phone: phone.to_owned(),
            offset: time(offset)?,
            values,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_back() {
        let full = Values {
            label: Some(Label::Unsure),
            heard: Some("z".into()),
            tone: Some(3),
            times: Some((10, 25)),
            note: digest("a"),
        };
        for values in [Values::default(), full] {
            let key = Key { utterance: digest("007"), position: 4, phone: "zh".into(), offset: 1500, values };
            assert_eq!(Key::parse(&key.to_string()), Some(key));
        }
        assert_eq!(Key::parse("articula1 ff 4 zh"), None);
    }
}
