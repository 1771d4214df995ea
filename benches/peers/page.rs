//! The tables of docs/speed.md.

use std::path::Path;

use crate::{Options, Result};

/// Prints a row and puts it in the table under `<!-- section -->`, in place of the row with the same first cell.
pub fn record(options: &Options, section: &str, cells: &[String]) -> Result<()> {
    let row = format!("| {} |", cells.join(" | "));
    println!("{row}");
    if options.alone {
        return Ok(());
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/speed.md");
    let page = std::fs::read_to_string(&path)?;
    let mut lines: Vec<&str> = page.lines().collect();
    let mark = format!("<!-- {section} -->");
    let start = 1 + lines.iter().position(|line| *line == mark).ok_or(format!("docs/speed.md lacks {mark}"))?;
    let end = start + lines[start..].iter().take_while(|line| line.starts_with('|')).count();
    match (start..end).find(|&at| lines[at].starts_with(&format!("| {} |", cells[0]))) {
        Some(at) => lines[at] = &row,
        None => lines.insert(end, &row),
    }
    Ok(std::fs::write(path, lines.join("\n") + "\n")?)
}
