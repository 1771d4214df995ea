//! The words of one line. Commas and white space both separate them, as in Weka.

use std::borrow::Cow;

use crate::error::Fault;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Word(Cow<'a, str>),
    /// A question mark without quotes.
    Missing,
    Open,
    Close,
}

pub struct Tokens<'a>(pub &'a str);

fn separates(byte: u8) -> bool {
    byte <= b' ' || byte == b','
}

fn ends_word(byte: u8) -> bool {
    separates(byte) || matches!(byte, b'{' | b'}' | b'%')
}

impl<'a> Tokens<'a> {
    fn skip_separators(&mut self) {
        self.0 = &self.0[self.0.bytes().take_while(|&byte| separates(byte)).count()..];
    }

    /// Takes the next word only if it is a plain finite number.
    #[inline]
    pub fn number(&mut self) -> Option<f64> {
        self.skip_separators();
        let (number, length) = fast_float2::parse_partial::<f64, _>(self.0).ok()?;
        let is_whole_word = self.0.as_bytes().get(length).is_none_or(|&byte| ends_word(byte));
        (is_whole_word && number.is_finite()).then(|| {
            self.0 = &self.0[length..];
            number
        })
    }

    /// Takes the next token only if it is this brace.
    pub fn brace(&mut self, brace: char) -> bool {
        self.skip_separators();
        self.0.strip_prefix(brace).map(|rest| self.0 = rest).is_some()
    }

    #[inline(always)]
    pub fn take(&mut self) -> Result<Option<Token<'a>>, Fault> {
        self.skip_separators();
        let (token, length) = match self.0.bytes().next() {
            None | Some(b'%') => return Ok(None),
            Some(b'{') => (Token::Open, 1),
            Some(b'}') => (Token::Close, 1),
            Some(quote @ (b'\'' | b'"')) => self.quoted(quote.into())?,
            Some(_) => {
                let word = &self.0[..self.0.bytes().position(ends_word).unwrap_or(self.0.len())];
                (if word == "?" { Token::Missing } else { Token::Word(word.into()) }, word.len())
            }
        };
        self.0 = &self.0[length..];
        Ok(Some(token))
    }

    fn quoted(&self, quote: char) -> Result<(Token<'a>, usize), Fault> {
        let inside = &self.0[1..];
        if let Some(end) = inside.find([quote, '\\']).filter(|&end| inside[end..].starts_with(quote)) {
            return Ok((Token::Word(inside[..end].into()), end + 2));
        }
        let (mut word, mut characters) = (String::new(), inside.char_indices());
        while let Some((at, character)) = characters.next() {
            match character {
                '\\' => word.extend(characters.next().map(|(_, escaped)| match escaped {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    other => other,
                })),
                _ if character == quote => return Ok((Token::Word(word.into()), at + 2)),
                _ => word.push(character),
            }
        }
        Err(Fault::new("a quote is not closed"))
    }
}
