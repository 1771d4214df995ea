//! The one reader of Parquet files, on whole files and on damaged ones.

use std::io::Cursor;

use articula::internals::formats::parquet::read_frame;
use polars::prelude::{KeyValueMetadata, ParquetWriter, df};

use crate::support::Scratch;

/// pyarrow wrote this file. Its column `day` holds dates.
const FOREIGN: &[u8] = include_bytes!("compact.parquet");

fn written_by_polars() -> Vec<u8> {
    let mut frame = df!(
        "phone" => ["zh", "s", "zh"],
        "label" => [Some("correct"), None, Some("incorrect")],
        "position" => [0_u32, 1, 2],
        "attribute:stop" => [-1.5_f32, f32::NAN, 0.0],
    )
    .unwrap();
    let mut bytes = Vec::new();
    let metadata = KeyValueMetadata::from_static(vec![("made by".into(), "a test".into())]);
    ParquetWriter::new(&mut bytes).with_key_value_metadata(Some(metadata)).finish(&mut frame).unwrap();
    bytes
}

/// Copies of the file, each with a few bytes overwritten.
fn mutations(whole: &[u8], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |_| {
        let mut bytes = whole.to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(4..bytes.len() - 9);
            let byte = [0, 0x7f, 0xff, random.u8(..)][random.usize(..4)];
            bytes[start..start + random.usize(1..5)].fill(byte);
        }
        bytes
    })
}

#[test]
fn wanted_columns_and_metadata_are_read() {
    let read = read_frame(Cursor::new(written_by_polars()), |name| ["position", "label"].contains(&name)).unwrap();
    let expected = df!("label" => [Some("correct"), None, Some("incorrect")], "position" => [0_u32, 1, 2]).unwrap();
    assert!(read.frame.equals_missing(&expected), "{:?}", read.frame);
    assert_eq!(read.metadata["made by"], "a test");
    assert_eq!(read_frame(Cursor::new(FOREIGN), |_| true).unwrap().skipped, ["day"]);
}

/// The reader's words for a file on which polars panicked.
fn panics_in_polars(bytes: &[u8]) -> bool {
    read_frame(Cursor::new(bytes), |_| true).is_err_and(|fault| fault.cause.contains("(it is damaged)"))
}

#[test]
fn a_damaged_file_gives_a_message_and_no_trace() {
    let scratch = Scratch::new();
    for whole in [FOREIGN, &written_by_polars()] {
        let worst: Vec<Vec<u8>> = mutations(whole, 10_000).filter(|bytes| panics_in_polars(bytes)).collect();
        assert!(!worst.is_empty(), "no mutation reaches the guard");
        for bytes in worst.iter().take(5) {
            scratch.write("t.parquet", bytes);
            let outcome = scratch.exits(1, &["import", "t.parquet", "--check", "--language", "mandarin"]);
            let said = outcome.stdout + &outcome.stderr;
            assert!(
                said.contains("t.parquet: the Parquet file cannot be read") && !said.contains("panicked"),
                "{said}"
            );
        }
    }
}
