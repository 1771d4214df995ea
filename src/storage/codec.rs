//! Values as they are stored, and fingerprints that tell when they change.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use crate::error::{AtPath, Fault};
use crate::{Error, Result};

/// The format of projects and models. A change to stored data raises it and adds a migration.
pub const FORMAT: u32 = 2;

const MAGIC: &[u8; 8] = b"articula";
const HEADER_BYTES: usize = MAGIC.len() + size_of::<u32>();

/// A value as stored: a mark, the format, then MessagePack with named fields under Zstandard.
pub fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>> {
    let header = [MAGIC.as_slice(), &FORMAT.to_le_bytes()].concat();
    let mut packer = zstd::Encoder::new(header, 3).map_err(Error::internal)?;
    packer.include_checksum(true).map_err(Error::internal)?;
    let mut packer = BufWriter::new(packer);
    rmp_serde::encode::write_named(&mut packer, value).map_err(Error::internal)?;
    packer.into_inner().map_err(|failure| Error::internal(failure.into_error()))?.finish().map_err(Error::internal)
}

/// For bytes that are embedded in the program or in another stored value, whose format is known to be readable.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Fault::new(format!("the file is damaged ({cause})")).fix("delete it and run the step that writes it again")
    };
    format_in(bytes).ok_or_else(|| damaged(&"articula did not write it"))?;
    let plain = zstd::decode_all(&bytes[HEADER_BYTES..]).map_err(|cause| damaged(&cause))?;
    rmp_serde::from_slice(&plain).map_err(|cause| damaged(&cause))
}

fn format_in(bytes: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.strip_prefix(MAGIC)?.first_chunk()?))
}

/// `None` unless [`save`] wrote the file.
pub fn format_of(path: &Path) -> Option<u32> {
    let mut header = [0; HEADER_BYTES];
    File::open(path).and_then(|mut file| file.read_exact(&mut header)).ok()?;
    format_in(&header)
}

pub fn check_format(format: u32, path: &Path) -> Result<()> {
    if format > FORMAT {
        return Err(Error::NewerFormat { path: path.to_owned(), format, supported: FORMAT });
    }
    Ok(())
}

pub fn save<T: Serialize>(path: &Path, value: &T) -> Result<()> {
    super::replace(path, &encode(value)?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).at(path)?;
    check_format(format_in(&bytes).unwrap_or_default(), path)?;
    Ok(decode(&bytes).map_err(|fault| fault.in_file(path))?)
}

#[derive(Default)]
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

/// A hash of a value's content that is the same on every machine.
pub fn fingerprint<T: Serialize + ?Sized>(value: &T) -> u64 {
    let mut hash = Hashing::default();
    rmp_serde::encode::write(&mut hash, value).expect("plain data serialises and hashing cannot fail");
    hash.0.digest()
}

/// A hash of a file's bytes.
pub fn fingerprint_file(path: &Path) -> Result<u64> {
    let mut hash = Hashing::default();
    std::io::copy(&mut BufReader::with_capacity(1 << 16, File::open(path).at(path)?), &mut hash).at(path)?;
    Ok(hash.0.digest())
}
