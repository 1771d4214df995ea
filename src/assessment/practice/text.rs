//! Text in which the letters at fault are marked. A front chooses how a mark looks.

use std::ops::Range;

use itertools::Itertools;

use crate::phonology::Spelling;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Text {
    pub pieces: Vec<Piece>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Piece {
    /// Plain text, which may be a user's.
    pub text: String,
    pub is_marked: bool,
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { pieces: vec![Piece { text, is_marked: false }] }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Text {
    /// Without its marks.
    pub fn plain(&self) -> String {
        self.pieces.iter().map(|piece| piece.text.as_str()).collect()
    }

    /// `marks` are ranges of bytes.
    pub(super) fn marked(text: &str, marks: &[Range<usize>]) -> Self {
        let runs = text.char_indices().chunk_by(|(offset, _)| marks.iter().any(|mark| mark.contains(offset)));
        let pieces = runs.into_iter().map(|(is_marked, run)| Piece { text: run.map(|it| it.1).collect(), is_marked });
        Self { pieces: pieces.collect() }
    }

    /// A word as a sentence names it: `这 zhè`, `“three”`.
    pub(super) fn word(spelling: &Spelling, marks: &[Range<usize>]) -> Self {
        let letters = Self::marked(&spelling.letters, marks);
        match &spelling.characters {
            Some(characters) => Self::from(format!("{characters} ")).then(letters),
            None => Self::from("“").then(letters).then("”"),
        }
    }

    pub(super) fn then(mut self, more: impl Into<Self>) -> Self {
        self.pieces.extend(more.into().pieces);
        self
    }

    /// `a, b and c`, or `a, b and 3 more`.
    pub(super) fn list(mut items: Vec<Self>, most: usize) -> Self {
        // "And 1 more" is no shorter than the item.
        if items.len() > most + 1 {
            let more = items.split_off(most).len();
            items.push(format!("{more} more").into());
        }
        let last = items.len().saturating_sub(1);
        items.into_iter().enumerate().fold(Self::default(), |list, (index, item)| match index {
            0 => item,
            _ => list.then(if index == last { " and " } else { ", " }).then(item),
        })
    }
}
