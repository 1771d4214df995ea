//! Which recording a prompt, a label file or a row belongs to, and whose recording it is.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::{Split, files, words};
use crate::error::Fault;

/// Folders that sort files by kind, and name no speaker.
const BY_KIND: [&str; 8] = ["wav", "wavs", "wave", "audio", "flac", "mp3", "clips", "sound"];
/// Of one recording kept in several formats, the first of these is used.
const LOSSLESS: [&str; 3] = ["wav", "flac", "sph"];

/// Names match in any letter case, and however the file system composes accents.
fn key(stem: &str) -> String {
    stem.trim().nfc().flat_map(char::to_lowercase).collect()
}

/// Recordings by name.
#[derive(Debug, Default)]
pub struct RecordingIndex {
    by_stem: HashMap<String, Vec<PathBuf>>,
    /// The same by folder, since a whole class may use one name.
    by_place: HashMap<(PathBuf, String), PathBuf>,
    /// Spreadsheets drop the zeros before a number.
    by_number: HashMap<String, Vec<PathBuf>>,
    /// Folders that hold audio themselves, and the names of those.
    folders: HashSet<PathBuf>,
    folder_names: HashSet<String>,
    /// Folders with audio anywhere under them.
    above: HashSet<PathBuf>,
}

impl RecordingIndex {
    pub fn new(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let rank =
            |path: &PathBuf| LOSSLESS.iter().position(|it| *it == files::extension(path)).unwrap_or(LOSSLESS.len());
        let mut paths: Vec<PathBuf> = paths.into_iter().collect();
        paths.sort_by_cached_key(|path| (rank(path), path.clone()));
        let mut index = Self::default();
        for path in paths.into_iter().unique_by(|path| path.with_extension("")) {
            let stem = key(&files::stem(&path));
            if stem.starts_with('0') && stem.bytes().all(|byte| byte.is_ascii_digit()) {
                index.by_number.entry(stem.trim_start_matches('0').to_owned()).or_default().push(path.clone());
            }
            if index.folders.insert(path.with_file_name("")) {
                index.folder_names.insert(files::folder_name(&path));
                index.above.extend(path.ancestors().skip(1).map(Path::to_owned));
            }
            index.by_place.insert((path.with_file_name(""), stem.clone()), path.clone());
            index.by_stem.entry(stem).or_default().push(path);
        }
        index
    }

    pub fn all(&self) -> BTreeSet<&PathBuf> {
        self.by_stem.values().flatten().collect()
    }

    /// The recordings of this name, which may be given with its ending.
    fn called(&self, name: &str) -> &[PathBuf] {
        let found = [key(name), key(&files::stem_of(name))]
            .into_iter()
            .find_map(|it| self.by_stem.get(&it).or(self.by_number.get(&it)));
        found.map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.called(name).is_empty()
    }

    /// The one recording that a list means by a name. Among several, the folder that it names or the speaker's decides.
    pub fn find(&self, name: &str, speaker: Option<&str>) -> Result<PathBuf, Fault> {
        let mut candidates: Vec<&PathBuf> = self.called(name).iter().collect();
        let lies_in = |path: &Path, folder: &str| path.iter().any(|part| part.eq_ignore_ascii_case(folder));
        for folder in name.rsplit(['/', '\\']).nth(1).into_iter().chain(speaker) {
            // Where the folder exists, a file of that name elsewhere is somebody else's.
            if self.folder_names.contains(folder) || candidates.iter().any(|path| lies_in(path, folder)) {
                candidates.retain(|path| lies_in(path, folder));
            }
        }
        only(name, candidates)
    }

    /// The recordings that a prompt or label file of the same name may belong to: the one beside it, or else,
    /// where its folder has no audio, those in the nearest folders that have.
    pub fn beside(&self, file: &Path, stem: &str) -> Vec<&PathBuf> {
        let (folder, name) = (file.with_file_name(""), files::folder_name(file));
        if self.folders.contains(&folder) {
            return Vec::from_iter(self.by_place.get(&(folder, key(stem))));
        }
        let candidates = self.by_stem.get(&key(stem)).into_iter().flatten();
        let Some(scope) = folder.ancestors().find(|above| self.above.contains(*above)) else { return Vec::new() };
        // Labels and audio may be sorted by speaker into two trees.
        let is_mirrored = self.folder_names.contains(&name);
        candidates
            .filter(|path| path.starts_with(scope) && (!is_mirrored || files::folder_name(path) == name))
            .collect()
    }
}

pub fn only(name: &str, candidates: Vec<&PathBuf>) -> Result<PathBuf, Fault> {
    match candidates[..] {
        [path] => Ok(path.clone()),
        [] => Err(Fault::new(format!("there is no recording \"{name}\""))
            .fix("put an audio file of that name beside this file, or name its folder as another SOURCE")),
        [first, second, ..] => {
            let cause = format!("\"{name}\" could be {} or {}", first.display(), second.display());
            Err(Fault::new(cause).fix("put this file beside its recording, or give the recording's path"))
        }
    }
}

fn split_of(folder: &OsStr) -> Option<Split> {
    folder.to_str().filter(|name| name.chars().all(char::is_alphabetic)).and_then(words::split_named)
}

/// The speaker and the split that each recording's folders name.
pub struct Speakers(HashMap<PathBuf, (String, Option<Split>)>);

impl Speakers {
    /// `roots` are the folders that the user named; a split is named only under them.
    pub fn of<'a>(recordings: impl Iterator<Item = &'a PathBuf>, roots: &[PathBuf]) -> Self {
        let folders: BTreeSet<PathBuf> = recordings.map(|path| path.with_file_name("")).collect();
        let names = |folder: &Path| -> Vec<String> {
            let is_name =
                |part: &&OsStr| split_of(part).is_none() && !BY_KIND.iter().any(|it| part.eq_ignore_ascii_case(it));
            let parts = folder.iter().skip(1).filter(is_name).map(|part| part.to_string_lossy().into_owned());
            parts.collect_vec().into_iter().rev().take(2).collect()
        };
        // In anna/day1 and ben/day1, the last folder alone would make two speakers one.
        let distinct: BTreeSet<Vec<String>> = folders.iter().map(|folder| names(folder)).collect();
        let shared: HashSet<&String> = distinct.iter().filter_map(|names| names.first()).duplicates().collect();
        let describe = |folder: PathBuf| {
            let root = roots.iter().find(|root| folder.starts_with(root));
            let own = root
                .and_then(|root| folder.strip_prefix(root.parent().filter(|_| roots.len() > 1).unwrap_or(root)).ok());
            let split = own.and_then(|own| own.iter().find_map(split_of));
            let mut name = match &names(&folder)[..] {
                [name, above] if shared.contains(name) => format!("{above}-{name}"),
                [name, ..] => name.clone(),
                [] => "speaker".to_owned(),
            };
            // Recordings straight in train/ and test/ are by different people, of whom nothing more is known.
            if let Some(split) = split.filter(|_| own.is_some_and(|own| names(&Path::new("/").join(own)).is_empty())) {
                name = split.name().to_owned();
            }
            (folder, (name, split))
        };
        Self(folders.into_iter().map(describe).collect())
    }

    pub fn get(&self, recording: &Path) -> (&str, Option<Split>) {
        self.0.get(&recording.with_file_name("")).map_or(("speaker", None), |(name, split)| (name, *split))
    }
}
