//! The sizes past which input is refused. `docs/reference/limits.md` lists them for users.

use std::time::Duration;

use crate::error::Fault;

/// A full search takes time and memory by the product of an utterance's frames and phones. Import and scoring share
/// both limits, so what is imported can be scored.
pub const MAX_UTTERANCE_SECONDS: f64 = 600.0;
pub const MAX_UTTERANCE_PHONES: usize = 10_000;
/// The longest utterance has this many frames at Kaldi's rate of 100 a second.
pub const MAX_POSTERIOR_FRAMES: usize = MAX_UTTERANCE_SECONDS as usize * 100;
/// This is some ten minutes of English.
pub const MAX_PROMPT_CHARACTERS: usize = 10_000;
/// A number, a time or the like keeps its so many likeliest wordings.
pub const MAX_WORDINGS: usize = 64;
/// The sound is searched for all other wordings of a prompt at once. Some hundred dates have this many phones.
pub const MAX_WORDING_PHONES: usize = 100_000;

/// A text file, table or workbook is read whole, and a table's cells are addressed by 32-bit offsets.
pub const MAX_FILE_BYTES: usize = 2 << 30;

/// Asked before a file is read, so that refusing it costs nothing.
pub fn check_file_size(bytes: u64) -> Result<(), Fault> {
    if bytes > MAX_FILE_BYTES as u64 {
        let fault = Fault::new(format!("the file is larger than {} GiB", MAX_FILE_BYTES >> 30));
        return Err(fault.fix("divide it into several, or save a table as Parquet"));
    }
    Ok(())
}

pub const MAX_TABLE_COLUMNS: usize = 100_000;
/// Sparse and short rows are held in full, so a small file could otherwise ask for any amount of memory.
pub const MAX_TABLE_CELLS: usize = 500_000_000;
/// A workbook is compressed, so its size says little of how many cells it fills.
pub const MAX_WORKBOOK_CELLS: usize = 100_000_000;
/// The reader of ods files holds the empty cells between values too.
pub const MAX_EMPTY_ODS_CELLS: usize = 5_000_000;
/// Each value of a user's own columns is held and stored with its column's name.
pub const MAX_OWN_VALUES: usize = 10_000_000;
/// Parquet packs a run of one value into a few bytes. A file with more cells than this must have a byte for each.
pub const MAX_PARQUET_CELLS: usize = 1_000_000_000;

pub const MAX_LESSON_LINES: usize = 5000;
/// Of a recording that is sent to `serve`. The size holds that length as WAV in two channels at 48 kHz.
pub const MAX_TAKE_SECONDS: f64 = 120.0;
pub const MAX_UPLOAD_BYTES: usize = 32 << 20;
/// Every connection may hold this much, which is ten seconds from a browser. Beyond it, uploads share the next limit.
pub const SMALL_UPLOAD_BYTES: usize = 1 << 20;
pub const MAX_SHARED_UPLOAD_BYTES: usize = 256 << 20;
/// macOS lets a process open 256 files.
pub const MAX_CONNECTIONS: usize = 220;
/// A client may send nothing for so long.
pub const MAX_STALL: Duration = Duration::from_secs(15);
pub const MAX_UPLOAD_TIME: Duration = Duration::from_secs(120);
/// What `serve --keep` saves in one run: some 37 hours.
pub const MAX_KEPT_BYTES: u64 = 4 << 30;

pub const MAX_SOURCE_FILES: usize = 5_000_000;
/// What a zip file may unpack to. A term's homework is some hundred megabytes.
pub const MAX_ARCHIVE_BYTES: u64 = 4 << 30;
pub const MAX_ARCHIVE_FILES: usize = 100_000;
pub const MAX_ROSTER_BYTES: u64 = 16 << 20;
pub const MAX_NAME_CHARACTERS: usize = 200;
pub const MAX_FOLDER_DEPTH: usize = 32;
/// An ELAN annotation may refer to one that refers to another. The limit also ends a circle of them.
pub const MAX_ELAN_REFERENCE_DEPTH: usize = 64;
