//! Writing ARFF.

use std::io::{self, Write};

use itertools::Itertools;

use crate::formats::table::Field;

/// An attribute as the header declares it.
pub struct Declaration<'a> {
    pub name: &'a str,
    /// The values of a nominal attribute; `None` for a numeric one.
    pub values: Option<Vec<&'a str>>,
}

fn quoted(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|character| character.is_alphanumeric() || "_-:.".contains(character)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\r', "\\r"))
}

pub fn write<'a>(
    mut sink: impl Write,
    relation: &str,
    attributes: &[Declaration],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Field<'a>>>,
) -> io::Result<()> {
    writeln!(sink, "@relation {}\n", quoted(relation))?;
    for Declaration { name, values } in attributes {
        let nominal = |values: &Vec<&str>| format!("{{{}}}", values.iter().map(|value| quoted(value)).join(","));
        writeln!(sink, "@attribute {} {}", quoted(name), values.as_ref().map_or("numeric".into(), nominal))?;
    }
    writeln!(sink, "\n@data")?;
    for row in rows {
        for (index, field) in row.into_iter().enumerate() {
            let comma = if index > 0 { "," } else { "" };
            match field {
                Field::Empty => write!(sink, "{comma}?"),
                Field::Number(number) => write!(sink, "{comma}{number}"),
                Field::Text(text) => write!(sink, "{comma}{}", quoted(text)),
            }?;
        }
        writeln!(sink)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::arff::{Values, parse};

    #[test]
    fn awkward_names_are_read_back() {
        let names = ["?", "a b", "it's", "50%", "{x}", "王,\\\n", ""];
        let mut bytes = Vec::new();
        let attribute = Declaration { name: "first language", values: Some(names.into()) };
        write(&mut bytes, "r", &[attribute], names.map(|name| [Field::Text(name)])).unwrap();
        let read = parse(std::str::from_utf8(&bytes).unwrap()).unwrap().attributes.remove(0);
        assert_eq!(read.name, "first language");
        assert_eq!(read.values, Values::Nominal { labels: names.map(String::from).into(), codes: (0..7).collect() });
    }
}
