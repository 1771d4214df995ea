//! A zip file as a source. It is unpacked into a folder, which is then read as any other.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};

use zip::ZipArchive;

use super::files;
use crate::Result;
use crate::error::{AtPath, Fault};
use crate::formats::text::{self, Encoding};
use crate::limits::{MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES, MAX_FOLDER_DEPTH};

const REMEDY: &str = "unpack it yourself, and name the folder";

pub fn is_archive(path: &Path) -> bool {
    files::extension(path) == "zip" && !path.is_dir()
}

/// Unpacks into a new folder under `place` that has the archive's name, which may be the assignment's.
/// `encoding` is that of the names.
pub fn unpack(archive: &Path, place: &Path, encoding: &'static Encoding) -> Result<PathBuf> {
    let refuse = |cause: &dyn std::fmt::Display| Fault::new(cause).in_file(archive).fix(REMEDY);
    let damaged = |cause: &dyn std::fmt::Display| refuse(&format!("the zip file cannot be read ({cause})"));
    if !archive.metadata().at(archive)?.is_file() {
        return Err(refuse(&"not a plain file").into());
    }
    let mut zip = ZipArchive::new(BufReader::new(File::open(archive).at(archive)?)).map_err(|it| damaged(&it))?;
    if zip.len() > MAX_ARCHIVE_FILES {
        return Err(refuse(&format!("the zip file holds more than {MAX_ARCHIVE_FILES} files")).into());
    }
    let (mut paths, mut bytes) = (Vec::new(), 0_u64);
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(|it| damaged(&it))?;
        let name = entry_name(entry.name_raw(), encoding).map_err(|fault| fault.in_file(archive))?;
        let path = inside(&name).filter(|_| !entry.is_symlink());
        paths.push(
            path.ok_or_else(|| refuse(&format!("\"{name}\" is a link, lies too deep or leads out of the zip file")))?,
        );
        bytes = bytes.saturating_add(entry.size());
    }
    if bytes > MAX_ARCHIVE_BYTES {
        return Err(refuse(&format!("the zip file unpacks to more than {} GiB", MAX_ARCHIVE_BYTES >> 30)).into());
    }
    let folder =
        place.join(inside(&files::stem(archive)).filter(|it| it.iter().count() == 1).unwrap_or("homework".into()));
    std::fs::create_dir_all(&folder).at(&folder)?;
    for (index, path) in paths.into_iter().enumerate() {
        let (entry, path) = (zip.by_index(index).map_err(|it| damaged(&it))?, folder.join(path));
        let above = if entry.is_dir() { &path } else { path.parent().unwrap_or(&folder) };
        std::fs::create_dir_all(above).at(above)?;
        if !entry.is_dir() {
            // One byte more shows a size that is untrue, and lets the reader reach its checksum.
            let (size, mut file) = (entry.size(), File::create_new(&path).at(&path)?);
            if std::io::copy(&mut entry.take(size + 1), &mut file).map_err(|it| damaged(&it))? != size {
                return Err(damaged(&"a file has another size than it says").into());
            }
        }
    }
    folder.canonicalize().at(&folder)
}

/// A zip file's own mark for UTF-8 is often missing, and Windows writes its code page.
fn entry_name(bytes: &[u8], encoding: &'static Encoding) -> Result<String, Fault> {
    text::decode(bytes, encoding).map(Into::into).map_err(|_| {
        Fault::new("the names in the zip file are not UTF-8")
            .fix(format!("name their encoding, as in --encoding gbk, or {REMEDY}"))
    })
}

/// The name as a path that stays inside its folder.
fn inside(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(name.replace('\\', "/"));
    let stays = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    (stays && path.iter().count() <= MAX_FOLDER_DEPTH).then_some(path)
}
