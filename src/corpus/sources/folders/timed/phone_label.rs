//! What the text of an interval on a tier of phones says.

use crate::formats::tiers::Interval;
use crate::phonology::{Pack, Script, is_silence, without_position};

/// Some phone sets write these as the initial of a syllable that has none.
const GLIDES: [&str; 8] = ["y", "w", "aa", "ee", "oo", "uu", "vv", "^"];

/// A phone's label: `AE`, or as in L2-ARCTIC `AE,EH,s`, with what was heard and the kind of error.
pub struct PhoneLabel<'a> {
    pub interval: &'a Interval,
    pub canonical: &'a str,
    pub perceived: Option<&'a str>,
}

impl<'a> PhoneLabel<'a> {
    /// `None` for an insertion, which is no phone of the prompt.
    pub fn of(interval: &'a Interval) -> Option<Self> {
        let mut parts = interval.text.split([',', '，']).map(str::trim);
        let (canonical, perceived) = (parts.next()?, parts.next());
        let is_insertion = is_silence(canonical) || parts.next().is_some_and(|kind| kind.eq_ignore_ascii_case("a"));
        (!is_insertion).then_some(Self { interval, canonical: without_position(canonical), perceived })
    }

    pub fn is_glide(&self) -> bool {
        GLIDES.iter().any(|glide| glide.eq_ignore_ascii_case(self.canonical))
    }
}

pub fn is_r_colour(symbol: &str) -> bool {
    symbol.trim_end_matches(|it: char| it.is_ascii_digit()).eq_ignore_ascii_case("rr")
}

pub fn is_phone_label(pack: &Pack, text: &str) -> bool {
    let interval = Interval { text: text.to_owned(), ..Interval::default() };
    PhoneLabel::of(&interval).is_none_or(|label| {
        pack.phone_written(label.canonical).is_some()
            || pack.script == Script::Pinyin && (label.is_glide() || is_r_colour(label.canonical))
    })
}
