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

/// The lines that hold anything, trimmed, each with its number. They may end as on Unix, Windows or old Macs.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(ending).map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// The encoding with a label such as `gbk`, `big5` or `latin1`.
pub fn encoding(label: &str) -> Result<&'static Encoding, Fault> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Fault::new(format!("\"{label}\" is not an encoding")).fix("name one such as utf-8, gbk, big5 or windows-1252")
    })
}
