//! Saves takes as `assess` reads them: a folder for each learner, and a prompt beside each recording.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;

use crate::audio::sound::{self, Sound};
use crate::corpus::Lesson;
use crate::error::{AtPath, Fault};
use crate::limits::MAX_KEPT_BYTES;
use crate::{Error, Result, storage};

const UNNAMED: &str = "learner";
/// A file system takes 255 bytes, and a character has up to four.
const MAX_NAME_CHARACTERS: usize = 60;

pub struct Keeper {
    folder: PathBuf,
    takes: AtomicU64,
    bytes: AtomicU64,
}

impl Keeper {
    pub fn new(folder: &Path, lesson: &Lesson) -> Result<Self> {
        if lesson.holds(&storage::resolve_links(folder)?) {
            let fault = Fault::new("takes that are kept inside the lesson would be played to others as its models");
            return Err(Error::Setting(fault.in_file(folder).fix("give --keep a folder outside the lesson")));
        }
        std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).at(folder)?;
        Ok(Self { folder: folder.to_owned(), takes: 0.into(), bytes: 0.into() })
    }

    pub fn keep(&self, learner: &str, prompt: &str, sound: &Sound) -> Result<()> {
        let wav = sound::wav(&sound.samples);
        let size = (wav.len() + prompt.len()) as u64;
        if self.bytes.fetch_add(size, Ordering::Relaxed) + size > MAX_KEPT_BYTES {
            return Err(Error::unavailable(format!("{} GiB are kept already", MAX_KEPT_BYTES >> 30)));
        }
        let (time, number) = (jiff::Timestamp::now(), self.takes.fetch_add(1, Ordering::Relaxed) + 1);
        let name = format!("{}-{number}", time.strftime("%Y%m%dT%H%M%SZ"));
        let path = self.folder.join(folder_name(learner)).join(name);
        storage::replace(&path.with_extension("txt"), format!("{prompt}\n").as_bytes())?;
        storage::replace(&path.with_extension("wav"), &wav)
    }
}

/// Whatever was typed, it names one folder and no path.
fn folder_name(learner: &str) -> String {
    let is_kept = |it: char| it.is_alphanumeric() || unicode_normalization::char::is_combining_mark(it) || it == '-';
    let words = learner.split(|it| !is_kept(it)).filter(|word| !word.is_empty()).join(" ");
    let name: String = words.trim_start_matches(['-', ' ']).chars().take(MAX_NAME_CHARACTERS).collect();
    if name.is_empty() { UNNAMED.to_owned() } else { name.trim_end().to_owned() }
}
