//! The declarations above `@data`.

use std::collections::HashSet;

use foldhash::HashMap;

use super::tokens::{Token, Tokens};
use crate::error::Fault;

pub struct Declared {
    pub name: String,
    pub kind: Kind,
}

pub enum Kind {
    Number,
    /// Holds a `strptime` format.
    Date(String),
    Nominal(Labels),
    Text,
}

#[derive(Default)]
pub struct Labels {
    pub names: Vec<String>,
    codes: HashMap<String, u32>,
}

impl Labels {
    #[inline]
    pub fn code(&self, name: &str) -> Option<u32> {
        self.codes.get(name).copied()
    }
}

pub fn read<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Vec<Declared>, Fault> {
    let (mut attributes, mut names) = (Vec::new(), HashSet::new());
    for (number, line) in lines {
        let mut tokens = Tokens(line);
        let fault = |cause: &str| Fault::new(cause).at_line(number);
        match word(&mut tokens).map_err(|fault| fault.at_line(number))?.unwrap_or_default().to_lowercase().as_str() {
            "@relation" => {}
            "@attribute" => {
                let attribute = attribute(&mut tokens).map_err(|fault| fault.at_line(number))?;
                if !names.insert(attribute.name.clone()) {
                    return Err(fault(&format!("\"{}\" is declared twice", attribute.name)));
                }
                attributes.push(attribute);
            }
            "@data" if attributes.is_empty() => return Err(fault("no attribute is declared above @data")),
            "@data" if tokens.take() != Ok(None) => return Err(fault("the rows must start on the line after @data")),
            "@data" => return Ok(attributes),
            _ => return Err(fault("expected @relation, @attribute or @data").fix("start a comment with %")),
        }
    }
    Err(Fault::new("the ARFF file has no @data line"))
}

fn word(tokens: &mut Tokens) -> Result<Option<String>, Fault> {
    Ok(match tokens.take()? {
        Some(Token::Word(word)) => Some(word.into_owned()),
        Some(Token::Missing) => Some("?".into()),
        _ => None,
    })
}

fn attribute(tokens: &mut Tokens) -> Result<Declared, Fault> {
    let incomplete = || Fault::new("an attribute needs a name and a type");
    let name = word(tokens)?.ok_or_else(incomplete)?;
    if tokens.brace('{') {
        return Ok(Declared { kind: Kind::Nominal(labels(tokens, &name)?), name });
    }
    let kind = word(tokens)?.ok_or_else(incomplete)?;
    let kind = match kind.to_lowercase().as_str() {
        "numeric" | "real" | "integer" => Kind::Number,
        "string" => Kind::Text,
        "date" => Kind::Date(date_format(word(tokens)?.as_deref().unwrap_or("yyyy-MM-dd'T'HH:mm:ss"))),
        _ => {
            return Err(Fault::new(format!("\"{kind}\" is not a type that articula reads"))
                .fix("use numeric, string, date or a list such as {a, b}, and put a name with spaces in quotes"));
        }
    };
    Ok(Declared { name, kind })
}

fn labels(tokens: &mut Tokens, name: &str) -> Result<Labels, Fault> {
    let mut labels = Labels::default();
    while !tokens.brace('}') {
        let label = word(tokens)?.ok_or_else(|| Fault::new(format!("the values of \"{name}\" do not end with }}")))?;
        if labels.codes.insert(label.clone(), labels.names.len() as u32).is_some() {
            return Err(Fault::new(format!("\"{name}\" declares \"{label}\" twice")));
        }
        labels.names.push(label);
    }
    Ok(labels)
}

/// Translates the numeric fields of Java's date patterns.
fn date_format(java: &str) -> String {
    let fields = [("%", "%%"), ("yyyy", "%Y"), ("MM", "%m"), ("dd", "%d"), ("HH", "%H"), ("mm", "%M"), ("ss", "%S")];
    fields.iter().fold(java.to_owned(), |format, (field, code)| format.replace(field, code)).replace('\'', "")
}
