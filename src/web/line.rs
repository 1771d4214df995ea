//! A line as the page shows it before it is recorded.

use itertools::Itertools;
use serde::Serialize;

use crate::phonology::{Pack, Prompt, Script, Spelling};

#[derive(Serialize)]
pub struct Line {
    /// The prompt to assess it by.
    pub text: String,
    pieces: Vec<Piece>,
    /// What a drill practises.
    pub title: Option<String>,
    /// The address of the teacher's recording.
    pub model: Option<String>,
}

#[derive(Serialize)]
struct Piece {
    text: String,
    pinyin: Option<String>,
}

impl Line {
    pub fn new(pack: &Pack, prompt: &Prompt) -> Self {
        let whole = |pinyin| vec![Piece { text: prompt.text.clone(), pinyin }];
        let pieces = if pack.script == Script::Pinyin {
            let units = prompt.units.iter();
            let spellings = units.map(|it| pack.spelling(it, &it.phones, it.tones.first().copied())).collect_vec();
            by_syllable(prompt, &spellings)
                .unwrap_or_else(|| whole(Some(spellings.iter().map(|it| &it.letters).join(" "))))
        } else {
            whole(None)
        };
        Self { text: prompt.text.clone(), pieces, title: None, model: None }
    }
}

/// With the punctuation between them. `None` where a syllable is not in the text, as those of a number are not.
fn by_syllable(prompt: &Prompt, spellings: &[Spelling]) -> Option<Vec<Piece>> {
    let plain = |text: &str| (!text.is_empty()).then(|| Piece { text: text.to_owned(), pinyin: None });
    let (mut pieces, mut rest) = (Vec::new(), prompt.text.as_str());
    for (unit, Spelling { characters, letters, .. }) in prompt.units.iter().zip(spellings) {
        let (before, after) = rest.split_once(&unit.text)?;
        pieces.extend(plain(before));
        pieces.push(match characters {
            Some(characters) => Piece { text: characters.clone(), pinyin: Some(letters.clone()) },
            None => Piece { text: letters.clone(), pinyin: None },
        });
        // A reading in brackets now stands over its character.
        let given = after.strip_prefix('[').and_then(|it| it.split_once(']')).filter(|it| it.0.is_ascii());
        rest = given.map_or(after, |(_, after)| after);
    }
    pieces.extend(plain(rest));
    Some(pieces)
}
