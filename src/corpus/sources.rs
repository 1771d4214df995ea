//! Tells the kind of each source from its content.

use std::path::{Path, PathBuf};

use super::draft::{Context, Found, read_bytes};
use super::{kaldi, utterance_table};
use crate::Result;
use crate::error::Fault;
use crate::formats::table;
use crate::progress::Progress;

pub fn read(sources: &[PathBuf], context: Context, found: &mut Found, progress: &dyn Progress) -> Result<()> {
    let mut grade_files = kaldi::GradeFiles::new();
    for source in sources {
        let folders = [source.clone(), source.join("train"), source.join("test")];
        let folders: Vec<_> = folders.into_iter().filter(|folder| kaldi::is_data_folder(folder)).collect();
        for folder in &folders {
            let outcome = kaldi::read(folder, &mut grade_files, context, found);
            found.check(outcome);
        }
        if folders.is_empty() {
            let file = if source.is_dir() { source.join("utterances.tsv") } else { source.clone() };
            let outcome = read_table(&file, context, found);
            found.check(outcome);
        }
        progress.advance(1)?;
    }
    Ok(())
}

fn read_table(file: &Path, context: Context, found: &mut Found) -> Result<(), Fault> {
    let (table, faults) = table::read_rows(&read_bytes(file)?, context.options.encoding, &utterance_table::is_header)
        .map_err(|fault| fault.in_file(file))?;
    found.faults.extend(faults.into_iter().map(|fault| fault.in_file(file)));
    utterance_table::read(&table, file, context, found);
    Ok(())
}
