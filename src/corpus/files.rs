//! Opening the files of a source, and the parts of their names.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::Fault;
use crate::formats::table;
use crate::formats::text::{self, Encoding, UTF_8};
use crate::limits;
use crate::phonology::{Lexicon, Pack};

pub fn read_text(path: &Path, encoding: &'static Encoding) -> Result<String, Fault> {
    Ok(text::decode(&read_bytes(path)?, encoding).map_err(|fault| fault.in_file(path))?.into_owned())
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Fault> {
    let unreadable = |cause| Fault::new(cause).in_file(path);
    let facts = std::fs::metadata(path).map_err(unreadable)?;
    if !facts.is_file() {
        return Err(Fault::new("not a plain file").in_file(path));
    }
    limits::check_file_size(facts.len()).map_err(|fault| fault.in_file(path))?;
    std::fs::read(path).map_err(unreadable)
}

/// Reads a user's lexicon from a text file or a workbook, with a fault for each line that is left out.
pub fn read_lexicon(path: &Path, pack: &Pack, encoding: &'static Encoding) -> Result<(Lexicon, Vec<Fault>), Fault> {
    let read = |bytes: Vec<u8>| {
        if !table::is_workbook(&bytes) {
            return Lexicon::parse_good_lines(&text::decode(&bytes, encoding)?, pack);
        }
        let (mut lexicon, mut faults, mut is_any_good) = (Lexicon::default(), Vec::new(), false);
        for (sheet, mut own) in table::read_sheets(&bytes, encoding, &|_| false)? {
            match Lexicon::parse_good_lines(&as_lines(&sheet), pack) {
                Ok((words, bad_lines)) => {
                    lexicon.extend(words);
                    own.extend(bad_lines);
                    is_any_good = true;
                }
                Err(fault) => own.push(fault),
            }
            faults.extend(own.into_iter().map(|fault| sheet.on_sheet(fault)));
        }
        if is_any_good { Ok((lexicon, faults)) } else { Err(faults.swap_remove(0)) }
    };
    let (lexicon, faults) = read_bytes(path).and_then(read).map_err(|fault| fault.in_file(path))?;
    Ok((lexicon, faults.into_iter().map(|fault| fault.in_file(path)).collect()))
}

/// The sheet as text with tabs, each row on its own line.
pub fn as_lines(sheet: &table::Table) -> String {
    let mut lines = vec![String::new(); sheet.header_line - 1];
    lines.push(sheet.header.join("\t"));
    for row in 0..sheet.rows() {
        lines.resize(lines.len().max(sheet.line(row) - 1), String::new());
        lines.push(itertools::join((0..sheet.header.len()).map(|column| sheet.cell(row, column)), "\t"));
    }
    lines.join("\n")
}

/// JSON is UTF-8, whatever the other files are.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Fault> {
    serde_json::from_str(&read_text(path, UTF_8)?).map_err(|cause| {
        let message = cause.to_string();
        Fault::new(message.split(" at line ").next().unwrap_or_default()).at_line(cause.line()).in_file(path)
    })
}

pub fn outside(path: &Path) -> Fault {
    Fault::new("the file lies outside the lesson's folder, and is left out")
        .in_file(path)
        .fix("copy it into the folder")
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The last part of a path from any system, without its ending.
pub fn stem_of(named: &str) -> String {
    stem(Path::new(named.rsplit(['/', '\\']).next().unwrap_or(named)))
}

/// The name of the folder that holds the file.
pub fn folder_name(file: &Path) -> String {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let name =
        folder.file_name().map(ToOwned::to_owned).or_else(|| Some(folder.canonicalize().ok()?.file_name()?.to_owned()));
    name.map_or_else(|| "speaker".to_owned(), |name| name.to_string_lossy().into_owned())
}
