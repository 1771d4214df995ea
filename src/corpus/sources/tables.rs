//! Opens each table and hands it to the reader that its header calls for.

mod segments;
mod utterances;

use std::path::Path;

use crate::corpus::columns::{self, SPEAKER, SPLIT, Subject};
use crate::corpus::file_type::{FileType, TableFormat};
use crate::corpus::files::{self, read_bytes};
use crate::corpus::inventory::{File, Inventory, Origin};
use crate::corpus::manifest::{Manifest, Supervision};
use crate::corpus::options::Context;
use crate::corpus::recording_index::RecordingIndex;
use crate::corpus::{ScoreName, Split, words};
use crate::error::Fault;
use crate::formats::arff::{self, Values};
use crate::formats::parquet::{self, Numbers};
use crate::formats::table::{self, Table};

/// Whether any table lists utterances or segments.
pub fn read_all(inventory: &Inventory, index: &RecordingIndex, context: Context, manifest: &mut Manifest) -> bool {
    let mut has_lists = false;
    let tables = || {
        inventory.files.iter().filter(|file| matches!(file.kind, FileType::Table(_)) && file.origin != Origin::Beside)
    };
    // People keep one table for training and one for testing, and name them so.
    let split = |file: &File| files::stem(&file.path).split(['-', '_', '.', ' ']).find_map(words::split_named);
    let has_both = [Split::Train, Split::Test].iter().all(|&wanted| tables().any(|file| split(file) == Some(wanted)));
    for file in tables() {
        let outcome = read(file, split(file).filter(|_| has_both), index, context, manifest)
            .map_err(|fault| fault.in_file(&file.path));
        // The recordings of a table that could not be read are not each named as well.
        has_lists |= manifest.check(outcome).unwrap_or(true);
    }
    has_lists
}

fn read(
    file: &File,
    split: Option<Split>,
    index: &RecordingIndex,
    context: Context,
    manifest: &mut Manifest,
) -> Result<bool, Fault> {
    let is_score = |name: &str| ScoreName::of(name, context.pack).is_some();
    let mut faults = Vec::new();
    let (table, numbers) = match file.kind {
        FileType::Table(TableFormat::Parquet) => {
            parquet::read_table(std::fs::File::open(&file.path).map_err(Fault::new)?, is_score)?
        }
        FileType::Table(TableFormat::Arff) => of_relation(arff::parse(&context.text(&file.path)?)?, is_score),
        _ => {
            let table;
            (table, faults) =
                table::read_rows(&read_bytes(&file.path)?, context.options.encoding, &columns::is_header)?;
            (table, Numbers::new())
        }
    };
    let header: Vec<String> = table.header.iter().chain(numbers.iter().map(|(name, _)| name)).cloned().collect();
    let Some(subject) = columns::subject(&header) else {
        let seen = itertools::join(header.iter().take(8), ", ");
        let remedy =
            "name columns audio and text (or pinyin) for utterances, or phone, label and attributes for segments";
        let fault =
            Fault::new(format!("the columns ({seen}) are not those of utterances or segments")).in_file(&file.path);
        if file.origin == Origin::Named || index.all().is_empty() {
            return Err(Fault { line: Some(table.header_line).filter(|&line| line > 0), ..fault.fix(remedy) });
        }
        manifest.notes.push(format!("{fault}, so the table is not used"));
        return Ok(false);
    };
    manifest.faults.extend(faults.into_iter().map(|fault| fault.in_file(&file.path)));
    if let Some(name) = columns::repeated(&header, is_score) {
        return Err(Fault::new(format!("two columns are named \"{name}\""))
            .at_line(table.header_line.max(1))
            .fix("rename or remove one"));
    }
    if table.rows() == 0 {
        return Err(Fault::new("the table has no rows"));
    }
    match subject {
        Subject::Segments => segments::read(&table, numbers, &file.path, split, context, manifest)?,
        Subject::Utterances => {
            let before = manifest.supervisions.len();
            utterances::read(&table, &file.path, index, context, manifest);
            manifest.supervisions[before..]
                .iter_mut()
                .for_each(|supervision| supervision.split = supervision.split.or(split));
        }
        Subject::Speakers => read_speakers(&table, &file.path, manifest),
    }
    Ok(subject != Subject::Speakers)
}

fn of_relation(relation: arff::Relation, is_score: impl Fn(&str) -> bool) -> (Table, Numbers) {
    let (mut table, mut numbers) = (Table::with_lines(relation.lines.into_iter()), Numbers::new());
    for arff::Attribute { name, values } in relation.attributes {
        match values {
            Values::Numeric(values) if is_score(&name) => {
                numbers.push((name, values.into_iter().map(|it| it as f32).collect()))
            }
            Values::Numeric(values) => {
                table.add_column(
                    &name,
                    values.iter().map(|it| if it.is_nan() { String::new() } else { it.to_string() }),
                );
            }
            Values::Nominal { labels, codes } => {
                table.add_column(&name, codes.iter().map(|&code| labels.get(code as usize).map_or("", String::as_str)));
            }
            Values::Text(texts) => {
                table.add_column(&name, texts.iter().map(|text| text.as_deref().unwrap_or_default()))
            }
        }
    }
    (table, numbers)
}

fn read_speakers(table: &Table, file: &Path, manifest: &mut Manifest) {
    let (speaker, split) = (table.column(SPEAKER), table.column(SPLIT));
    let fields = columns::speaker_fields(table, speaker, |column| [speaker, split].contains(&Some(column)));
    for row in 0..table.rows() {
        let mut facts = Supervision::default();
        let described = columns::describe(&mut facts, table, row, split, &fields);
        manifest.check(described.map_err(|fault| fault.at_line(table.line(row)).in_file(file)));
        manifest.speakers.extend(columns::filled(table, row, speaker).map(|name| (words::folded(name), facts)));
    }
}
