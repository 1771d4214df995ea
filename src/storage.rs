//! Files that are whole or absent, and fingerprints that tell when they are stale.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use crate::error::{AtPath, Fault};
use crate::{Error, Result};

/// The format of projects and models. A change to stored data raises it and adds a migration.
pub const FORMAT: u32 = 1;

const DRAFT: &str = ".draft-articula-";
const MAGIC: &[u8; 8] = b"articula";

/// Replaces `path` in one step: a crash or a full disk leaves the old file.
pub fn replace_with(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).at(folder)?;
    remove_abandoned_drafts(folder);
    let draft = tempfile::Builder::new().prefix(DRAFT).make_in(folder, create_draft).at(path)?;
    let mut writer = BufWriter::new(draft.as_file());
    write(&mut writer)?;
    writer.flush().at(path)?;
    drop(writer);
    draft.as_file().sync_all().at(path)?;
    draft.persist(path).map_err(|failure| failure.error).at(path)?;
    Ok(())
}

/// A draft stays locked while it is written, which tells it from one that a killed process left.
fn create_draft(path: &Path) -> std::io::Result<File> {
    let file = File::create_new(path)?;
    // Where the file system has no locks, nobody can lock a draft to remove it either.
    let _ = file.lock();
    // Another process may have removed it just before the lock. This error makes the caller try a new name.
    if path.exists() { Ok(file) } else { Err(ErrorKind::AlreadyExists.into()) }
}

/// Looks through each folder once.
fn remove_abandoned_drafts(folder: &Path) {
    static SEEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SEEN.lock().is_ok_and(|mut seen| seen.insert(folder.to_owned())) {
        return;
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT)) {
        if let Ok(draft) = File::options().write(true).open(entry.path())
            && draft.try_lock().is_ok()
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(path, |writer| writer.write_all(bytes).at(path))
}

/// A value as stored: a mark, the format, then MessagePack with named fields under Zstandard.
pub fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>> {
    let header = [MAGIC.as_slice(), &FORMAT.to_le_bytes()].concat();
    let mut packer = zstd::Encoder::new(header, 3).map_err(Error::internal)?;
    packer.include_checksum(true).map_err(Error::internal)?;
    let mut packer = BufWriter::new(packer);
    rmp_serde::encode::write_named(&mut packer, value).map_err(Error::internal)?;
    packer.into_inner().map_err(|failure| Error::internal(failure.into_error()))?.finish().map_err(Error::internal)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Fault::new(format!("the file is damaged ({cause})")).fix("delete it and run the step that writes it again")
    };
    let (format, packed) = bytes
        .strip_prefix(MAGIC)
        .and_then(|rest| rest.split_first_chunk())
        .ok_or_else(|| damaged(&"articula did not write it"))?;
    check_format(u32::from_le_bytes(*format))?;
    let plain = zstd::decode_all(packed).map_err(|cause| damaged(&cause))?;
    rmp_serde::from_slice(&plain).map_err(|cause| damaged(&cause))
}

pub fn check_format(format: u32) -> Result<(), Fault> {
    if format > FORMAT {
        let cause = format!("written in format {format} by a newer articula; this one reads format {FORMAT}");
        return Err(Fault::new(cause).fix("upgrade articula"));
    }
    Ok(())
}

pub fn save<T: Serialize>(path: &Path, value: &T) -> Result<()> {
    replace(path, &encode(value)?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    Ok(decode(&std::fs::read(path).at(path)?).map_err(|fault| fault.in_file(path))?)
}

/// A hash of a value's content that is the same on every machine.
pub fn fingerprint<T: Serialize + ?Sized>(value: &T) -> u64 {
    struct Hashing(Xxh3);
    impl Write for Hashing {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut hashing = Hashing(Xxh3::new());
    rmp_serde::encode::write(&mut hashing, value).expect("plain data serialises and hashing cannot fail");
    hashing.0.digest()
}
