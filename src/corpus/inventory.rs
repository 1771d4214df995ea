//! Lists the files of the sources, each with its kind.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::file_type::{self, Claim, FileType};
use super::files;
use super::manifest::Manifest;
use super::options::Options;
use crate::Result;
use crate::error::{AtPath, Fault};
use crate::limits::{MAX_FOLDER_DEPTH, MAX_SOURCE_FILES};

/// A folder of learners' sheets names them in this file, one on each line.
pub const SHEET_LIST: &str = ".articula-sheets";

/// Where a file that is named alone may have its audio, from its own folder.
const NEARBY: [&str; 4] = [".", "../wav", "../audio", "../wavs"];

/// A list that gives no paths has its audio sought this many folders down.
const NEARBY_DEPTH: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The user named the file itself.
    Named,
    /// It lies in a folder that the user named.
    Inside,
    /// It shares its name with a named file, and is used only if that needs it.
    Beside,
}

#[derive(Debug, Clone)]
pub struct File {
    /// Absolute.
    pub path: PathBuf,
    pub kind: FileType,
    pub origin: Origin,
}

#[derive(Debug, Default)]
pub struct Inventory {
    /// In order of path.
    pub files: Vec<File>,
    pub kaldi_folders: BTreeSet<PathBuf>,
    pub empty_folders: BTreeSet<PathBuf>,
    /// The folders that the user named.
    pub roots: Vec<PathBuf>,
    /// Those and the files that the user named, in the order given.
    pub sources: Vec<PathBuf>,
}

/// Hidden files, the leavings of archivers and office programs, and articula's own projects and sheets are not sources.
fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_project = entry.file_type().is_dir()
        && entry.path().join("project.toml").exists()
        && entry.path().join("pack.toml").exists();
    let is_sheet = name.ends_with(".html") && entry.path().with_file_name(SHEET_LIST).exists();
    !is_project
        && !is_sheet
        && (entry.depth() == 0 || !(name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX"))
}

fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    WalkDir::new(folder).follow_links(true).max_depth(depth).into_iter().filter_entry(is_wanted)
}

/// The audio files a few folders down, for a list that gives no paths.
pub fn audio_under(folder: &Path) -> Vec<PathBuf> {
    let files = walk(folder, NEARBY_DEPTH).take(MAX_SOURCE_FILES).flatten().filter(|entry| entry.file_type().is_file());
    files.map(DirEntry::into_path).filter(|path| file_type::has_audio_extension(path)).collect()
}

/// The files of a source's folder that are not named as sound, from its top.
pub fn documents_under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let files = walk(folder, MAX_FOLDER_DEPTH).take(MAX_SOURCE_FILES).flatten().filter(|it| it.file_type().is_file());
    let documents = files.map(DirEntry::into_path).filter(|path| !file_type::has_audio_extension(path));
    // A project's settings hold only names that are text.
    documents.filter_map(move |path| Some(path.strip_prefix(folder).ok()?.to_str()?.into()))
}

/// The absolute path, with a file's own name kept even if it is a link.
fn anchored(source: &Path) -> Result<PathBuf> {
    let resolved = source.canonicalize().at(source)?;
    match (resolved.is_dir(), std::path::absolute(source).at(source)?.parent(), source.file_name()) {
        (false, Some(folder), Some(name)) => Ok(folder.canonicalize().at(folder)?.join(name)),
        _ => Ok(resolved),
    }
}

impl Inventory {
    pub fn take(sources: &[PathBuf], options: &Options, claim: Claim, manifest: &mut Manifest) -> Result<Self> {
        let mut inventory = Self::default();
        let mut paths: BTreeMap<PathBuf, Origin> = BTreeMap::new();
        for source in sources {
            let source = anchored(source)?;
            inventory.sources.push(source.clone());
            if source.is_dir() {
                inventory.add_folder(&source, &mut paths, manifest)?;
            } else if !source.is_file() {
                manifest.faults.push(Fault::new("not a plain file or a folder").in_file(source));
            } else if file_type::is_kaldi_list(&source) {
                inventory.kaldi_folders.extend(source.parent().map(Path::to_owned));
            } else {
                paths.insert(source, Origin::Named);
            }
        }
        add_neighbours(&mut paths);
        if let Some(folder) = &options.within {
            let mut is_inside = |path: &Path| {
                let is_outside = path.canonicalize().is_ok_and(|it| !it.starts_with(folder));
                manifest.faults.extend(is_outside.then(|| files::outside(path)));
                !is_outside
            };
            paths.retain(|path, _| is_inside(path));
            inventory.kaldi_folders.retain(|folder| is_inside(&folder.join("text")));
        }
        let files: Vec<_> = (paths.into_par_iter())
            .filter(|(path, _)| !file_type::is_kaldi_list(path))
            .map(|(path, origin)| {
                Ok(File { kind: file_type::of(&path, options.encoding_of(&path), claim)?, path, origin })
            })
            .collect();
        inventory.files = files.into_iter().filter_map(|file| manifest.check(file)).collect();
        Ok(inventory)
    }

    fn add_folder(
        &mut self,
        folder: &Path,
        paths: &mut BTreeMap<PathBuf, Origin>,
        manifest: &mut Manifest,
    ) -> Result<()> {
        self.roots.push(folder.to_owned());
        for entry in walk(folder, MAX_FOLDER_DEPTH) {
            if let Some(above) =
                entry.as_ref().map_or_else(walkdir::Error::path, |it| Some(it.path())).and_then(Path::parent)
            {
                self.empty_folders.remove(above);
            }
            match entry {
                Err(cause) => {
                    let reason =
                        cause.io_error().map_or_else(|| "a link leads in a circle".to_owned(), ToString::to_string);
                    self.empty_folders.remove(cause.path().unwrap_or(folder));
                    manifest.faults.push(Fault::new(reason).in_file(cause.path().unwrap_or(folder)));
                }
                Ok(entry) if entry.file_type().is_file() => {
                    paths.entry(entry.into_path()).or_insert(Origin::Inside);
                }
                Ok(entry) if !entry.file_type().is_dir() => {
                    manifest.faults.push(Fault::new("not a plain file or a folder").in_file(entry.path()));
                }
                Ok(entry) if entry.depth() == MAX_FOLDER_DEPTH => {
                    manifest
                        .faults
                        .push(Fault::new(format!("more than {MAX_FOLDER_DEPTH} folders deep")).in_file(entry.path()));
                }
                // Kaldi copies a data folder into split4/1 and so on, one for each job.
                Ok(entry) if file_type::is_kaldi_folder(entry.path()) => {
                    if !entry.path().ancestors().any(|above| self.kaldi_folders.contains(above)) {
                        self.kaldi_folders.insert(entry.into_path());
                    }
                }
                Ok(entry) if entry.path().join(SHEET_LIST).exists() => {}
                // It counts as empty until the walk finds something in it.
                Ok(entry) => self.empty_folders.extend((entry.depth() > 0).then(|| entry.into_path())),
            }
            if paths.len() > MAX_SOURCE_FILES {
                let fault = Fault::new(format!("the sources hold more than {MAX_SOURCE_FILES} files")).in_file(folder);
                return Err(fault.fix("name the corpus's own folder").into());
            }
        }
        Ok(())
    }

    /// The files of this type that the user named one by one.
    pub fn named(&self, kind: FileType) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(move |file| file.kind == kind && file.origin == Origin::Named).map(|file| &file.path)
    }

    pub fn paths(&self, kind: FileType) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(move |file| file.kind == kind).map(|file| &file.path)
    }
}

/// Adds the files that share a name with a named one, such as a TextGrid's recording.
fn add_neighbours(paths: &mut BTreeMap<PathBuf, Origin>) {
    let mut stems: BTreeMap<PathBuf, HashSet<String>> = BTreeMap::new();
    for (path, _) in paths.iter().filter(|(_, origin)| **origin == Origin::Named) {
        stems.entry(path.with_file_name("")).or_default().insert(files::stem(path).to_lowercase());
    }
    for (folder, stems) in stems {
        let nearby = NEARBY.iter().filter_map(|place| folder.join(place).canonicalize().ok());
        for entry in nearby.flat_map(|place| std::fs::read_dir(place).into_iter().flatten().flatten()) {
            let path = entry.path();
            if stems.contains(&files::stem(&path).to_lowercase()) && path.is_file() {
                paths.entry(path).or_insert(Origin::Beside);
            }
        }
    }
}
