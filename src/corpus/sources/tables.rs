//! Opens each table and hands it to the reader that its header calls for.

mod segments;
mod utterances;

use std::path::Path;

use itertools::Itertools;

use super::{Input, Source};
use crate::corpus::columns::{self, Subject};
use crate::corpus::file_type::{FileType, TableFormat};
use crate::corpus::files::{self, read_bytes};
use crate::corpus::inventory::{File, Origin};
use crate::corpus::manifest::Manifest;
use crate::corpus::options::Context;
use crate::corpus::{Remark, ScoreName, Split, speaker_table, words};
use crate::error::Fault;
use crate::formats::arff::{self, Values};
use crate::formats::parquet::{self, Numbers};
use crate::formats::table::{self, Table};

const COLUMNS_ADVICE: &str =
    "name columns audio and text (or pinyin) for utterances, or phone, label and attributes for segments";

pub struct Tables;

/// A text table, or one sheet of a workbook. Its readers leave it to [`read`] to name the file in what they say.
#[derive(Default)]
struct Sheet {
    table: Table,
    /// The columns of scores that came as numbers.
    numbers: Numbers,
    /// Of the rows that were left out.
    faults: Vec<Fault>,
    /// That of the rows that name none.
    split: Option<Split>,
    /// The file says that it has simulated errors, though perhaps not which.
    has_simulated_errors: bool,
}

impl Source for Tables {
    fn description(&self) -> &'static str {
        "a table of utterances or of scored segments"
    }

    fn read(&self, input: &Input, manifest: &mut Manifest) {
        let is_table = |file: &&File| matches!(file.kind, FileType::Table(_)) && file.origin != Origin::Beside;
        let tables = input.inventory.files.iter().filter(is_table).collect_vec();
        let splits = splits_by_name(tables.iter().map(|file| files::stem(&file.path)));
        for (file, split) in tables.into_iter().zip(splits) {
            let (faults, notes) = (manifest.faults.len(), manifest.notes.len());
            let outcome = read(file, split, input, manifest);
            // The recordings of a table that could not be read are not each named as well.
            manifest.has_lists |= manifest.check(outcome).unwrap_or(true);
            amend(&mut manifest.faults, faults, |fault| fault.in_file(&file.path));
            amend(&mut manifest.notes, notes, |remark| remark.in_file(&file.path));
        }
    }
}

fn amend<T>(items: &mut Vec<T>, from: usize, change: impl Fn(T) -> T) {
    let later = items.split_off(from);
    items.extend(later.into_iter().map(change));
}

/// People keep one table for training and one for testing, and name them so.
fn splits_by_name(names: impl Iterator<Item = String>) -> Vec<Option<Split>> {
    let splits = names.map(|name| name.split(['-', '_', '.', ' ']).find_map(words::split_named)).collect_vec();
    let has_both = splits.iter().flatten().unique().count() == 2;
    splits.into_iter().map(|split| split.filter(|_| has_both)).collect()
}

fn open(file: &File, context: Context) -> Result<Vec<Sheet>, Fault> {
    let is_score = |name: &str| ScoreName::of(name, context.pack).is_some();
    Ok(match file.kind {
        FileType::Table(TableFormat::Parquet) => {
            let (table, numbers) = parquet::read_table(std::fs::File::open(&file.path).map_err(Fault::new)?, is_score)?;
            vec![Sheet { table, numbers, ..Sheet::default() }]
        }
        FileType::Table(TableFormat::Arff) => {
            let text = context.text(&file.path)?;
            let has_simulated_errors = arff::relation_line(&text).contains("with simulated errors");
            vec![Sheet { has_simulated_errors, ..of_relation(arff::parse(&text)?, is_score) }]
        }
        _ => {
            let encoding = context.options.encoding_of(&file.path);
            let sheets = table::read_sheets(&read_bytes(&file.path)?, encoding, &columns::is_header)?;
            sheets.into_iter().map(|(table, faults)| Sheet { table, faults, ..Sheet::default() }).collect()
        }
    })
}

/// Whether the file lists utterances or segments. `split` is what its name says.
fn read(file: &File, split: Option<Split>, input: &Input, manifest: &mut Manifest) -> Result<bool, Fault> {
    let all = open(file, input.context)?;
    if all.iter().any(|sheet| columns::is_gradebook(&sheet.table.header)) {
        return Ok(false);
    }
    let (sheets, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|sheet| sheet.subject().is_some());
    if let ([], [other, ..]) = (&sheets[..], &others[..]) {
        let cause = format!(
            "the columns ({}) are not those of utterances or segments",
            other.header().iter().take(8).join(", ")
        );
        manifest.notes.extend(other.table.remarks.clone());
        if file.origin == Origin::Named || input.recordings.all().is_empty() {
            let line = Some(other.table.header_line).filter(|&line| line > 0);
            return Err(Fault { line, ..other.table.on_sheet(Fault::new(cause)).fix(COLUMNS_ADVICE) });
        }
        manifest.notes.push(Remark::passed_over(format!("{cause}, so the table is not used"), COLUMNS_ADVICE));
        return Ok(false);
    }
    let remark =
        Remark::passed_over("sheets of neither utterances, segments nor speakers are not read", COLUMNS_ADVICE);
    manifest.notes.extend(remark.about(others.into_iter().filter_map(|sheet| sheet.table.sheet)));
    let names = || sheets.iter().filter_map(|sheet| sheet.table.sheet.clone());
    manifest.notes.extend(Remark::guess("these sheets are read", "hide one to leave it out").about(names()));
    let mut splits = splits_by_name(names()).into_iter();
    let is_list = sheets.iter().any(|sheet| sheet.subject() != Some(Subject::Speakers));
    for mut sheet in sheets {
        let from = manifest.faults.len();
        sheet.split = splits.next().flatten().or(split);
        let outcome = sheet.read(&file.path, input, manifest);
        manifest.check(outcome);
        amend(&mut manifest.faults, from, |fault| sheet.table.on_sheet(fault));
    }
    Ok(is_list)
}

impl Sheet {
    fn header(&self) -> Vec<String> {
        self.table.header.iter().chain(self.numbers.iter().map(|(name, _)| name)).cloned().collect()
    }

    fn subject(&self) -> Option<Subject> {
        columns::subject(&self.header())
    }

    fn read(&mut self, file: &Path, input: &Input, manifest: &mut Manifest) -> Result<(), Fault> {
        manifest.faults.append(&mut self.faults);
        manifest.notes.append(&mut self.table.remarks);
        if let Some(name) = columns::repeated(&self.header(), |name| ScoreName::of(name, input.context.pack).is_some())
        {
            let fault = Fault::new(format!("two columns are named \"{name}\"")).at_line(self.table.header_line.max(1));
            return Err(fault.fix("rename or remove one"));
        }
        if self.table.rows() == 0 {
            return Err(Fault::new("the table has no rows"));
        }
        match self.subject() {
            Some(Subject::Segments) => {
                segments::read(std::mem::take(&mut self.numbers), self, file, input.context, manifest)?
            }
            Some(Subject::Utterances) => utterances::read(self, file, input, manifest)?,
            _ => {
                speaker_table::read(&self.table, file, manifest);
                return Ok(());
            }
        }
        if let (Some(split), None) = (self.split, self.table.column(columns::SPLIT)) {
            let text = format!("the rows are taken for the {} split, after their table's name", split.name());
            manifest.notes.push(Remark::guess(text, "a split column overrules it"));
        }
        Ok(())
    }
}

fn of_relation(relation: arff::Relation, is_score: impl Fn(&str) -> bool) -> Sheet {
    let (mut table, mut numbers) = (Table::with_lines(relation.lines.into_iter()), Numbers::new());
    if relation.weights.iter().any(|&weight| weight != 1.0) {
        table.remarks.push(Remark::passed_over("the rows' weights are not used", "`articula tree` uses them"));
    }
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
    Sheet { table, numbers, ..Sheet::default() }
}
