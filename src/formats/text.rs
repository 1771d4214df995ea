//! Bytes as text.

use std::borrow::Cow;

pub use encoding_rs::{Encoding, UTF_8};

use crate::error::Fault;

/// Decodes by the byte order mark, or else as `encoding`.
pub fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Result<Cow<'a, str>, Fault> {
    let (text, used, malformed) = encoding.decode(bytes);
    if !malformed {
        return Ok(text);
    }
    let line = text.split('\n').position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0) + 1;
    let fault = Fault::new(format!("the text is not valid {}", used.name())).at_line(line);
    Err(fault.fix("name the file's encoding, as in --encoding gbk, or save it as UTF-8"))
}
