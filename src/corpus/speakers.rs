//! Whose recording a file is, where only its path can tell.
//!
//! A person who is taken for two speakers can be both trained and tested on, which flatters every result. Two people
//! who are taken for one cost only a row of the report. So equal names are one speaker, in whatever folder they lie.

pub mod folder_names;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::manifest::{Manifest, Supervision, UNNAMED};
use super::words::folded;
use super::{Remark, Split, files};
use crate::error::Fault;
use crate::{Error, Result};
use folder_names::Meaning;

const REMEDY: &str = "otherwise --speaker-level N names the folder N levels above a recording, 1 being its own";
/// L2-ARCTIC keeps one story by each of its speakers in this folder, as `aba.wav` and so on.
const L2_ARCTIC_STORIES: &str = "suitcase_corpus";
/// With fewer folders above one shared name, that name may as well be one learner's. It was set by hand.
const MIN_SPEAKERS_ABOVE_TASKS: usize = 3;

/// A folder that may be named after a speaker.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    name: String,
    /// It lies under the folder that the user named.
    is_inside: bool,
}

/// A folder that holds recordings.
struct Folder {
    /// The source that it belongs to.
    root: PathBuf,
    /// From the top of the file system down to the folder itself.
    candidates: Vec<Candidate>,
    /// The last session's folder under the last candidate.
    session: Option<String>,
    split: Option<Split>,
    /// A folder under the source could name a speaker.
    is_named: bool,
    stems: BTreeSet<String>,
}

/// The folder of the sources, `roots`, that a recording lies in.
fn root_of<'a>(recording: &Path, roots: &'a [PathBuf]) -> Option<&'a Path> {
    roots.iter().filter(|root| recording.starts_with(root)).min().map(PathBuf::as_path)
}

/// The recording's folders that may name a split. A source's own name counts only beside other sources.
fn folders_under_source<'a>(recording: &'a Path, roots: &[PathBuf]) -> Option<&'a Path> {
    let root = root_of(recording, roots)?;
    let top = root.parent().filter(|_| roots.len() > 1).unwrap_or(root);
    recording.parent()?.strip_prefix(top).ok()
}

/// The split that a folder such as `train` or `test` gives a recording.
pub fn split_by_folder(recording: &Path, roots: &[PathBuf]) -> Option<Split> {
    folders_under_source(recording, roots)?.iter().find_map(|name| folder_names::split(&name.to_string_lossy()))
}

/// Gives a speaker to each utterance whose source names none, and notes what had to be assumed.
pub fn name_by_folders(manifest: &mut Manifest, roots: &[PathBuf], level: Option<usize>) -> Result<()> {
    let recording_without_speaker = |supervision: &Supervision| {
        let recording = supervision.utterance.recording.as_ref();
        Some(recording.filter(|_| supervision.utterance.speaker == UNNAMED)?.path.clone())
    };
    let unnamed = manifest.supervisions.iter().map(recording_without_speaker).collect_vec();
    let mut folders: BTreeMap<&Path, Folder> = BTreeMap::new();
    for (recording, supervision) in unnamed.iter().zip(&manifest.supervisions) {
        let Some(recording) = recording else { continue };
        let new = || Folder::of(recording, &supervision.file, roots);
        folders.entry(parent(recording)).or_insert_with(new).stems.insert(folded(&files::stem(recording)));
    }
    let mut notes = Vec::new();
    let speakers = match level {
        Some(level) => folders.keys().map(|&path| Ok((path, named_at(path, level)?))).collect::<Result<_>>()?,
        None => infer(&mut folders, &mut notes),
    };
    for (recording, supervision) in unnamed.iter().zip(&mut manifest.supervisions) {
        let Some(recording) = recording else { continue };
        let folder = parent(recording);
        let is_story = folder.iter().any(|name| name == L2_ARCTIC_STORIES);
        let speaker = speakers[folder].clone().filter(|_| !is_story);
        supervision.utterance.speaker = speaker.unwrap_or_else(|| files::stem(recording));
        supervision.facts.split = supervision.facts.split.or(folders[folder].split);
    }
    manifest.notes.extend(notes);
    Ok(())
}

/// The speaker of each folder; `None` where each recording is named after its own.
type Speakers<'a> = HashMap<&'a Path, Option<String>>;

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Level 1 is the folder itself, and level 0 the recording.
fn named_at(folder: &Path, level: usize) -> Result<Option<String>> {
    let Some(steps) = level.checked_sub(1) else { return Ok(None) };
    let name = folder.ancestors().nth(steps).and_then(Path::file_name).ok_or_else(|| {
        let fault = Fault::new(format!("there is no folder {level} levels above these recordings")).in_file(folder);
        Error::Setting(fault.fix("lower --speaker-level; 1 is a recording's own folder"))
    })?;
    Ok(Some(name.to_string_lossy().into_owned()))
}

fn infer<'a>(folders: &mut BTreeMap<&'a Path, Folder>, notes: &mut Vec<Remark>) -> Speakers<'a> {
    // Each source is judged alone, so that adding one renames nobody in another.
    for source in folders.values_mut().into_group_map_by(|folder| folder.root.clone()).values_mut() {
        join_subfolders(source);
        if lowest_level_holds_tasks(source) {
            source.iter_mut().for_each(|folder| folder.climb());
        }
    }
    let mut stems_of: HashMap<String, HashSet<&String>> = HashMap::new();
    for folder in folders.values() {
        stems_of.entry(folded(&folder.speaker())).or_default().extend(&folder.stems);
    }
    let all_stems: HashSet<&String> = folders.values().flat_map(|folder| &folder.stems).collect();
    // Where s1 and s2 each have s1.wav and s2.wav, those are sentences.
    let names_a_speaker = |stem: &&String| {
        stem.contains(char::is_alphabetic) && stems_of.get(*stem).is_some_and(|own| !own.contains(stem))
    };
    let (mut speakers, mut by_folder) = (Speakers::new(), Vec::new());
    for (&path, folder) in folders.iter() {
        let is_by_file = folder.stems.iter().filter(names_a_speaker).count() * 2 > folder.stems.len()
            && !all_stems.contains(&folded(&folder.speaker()));
        if is_by_file {
            notes
                .push(Remark::guess("the recordings are taken to be named after their speakers", REMEDY).in_file(path));
        } else {
            by_folder.push(folder);
        }
        speakers.insert(path, (!is_by_file).then(|| folder.speaker()));
    }
    notes.extend(assumed_level(&by_folder));
    notes.extend(assumed_identity(&by_folder));
    speakers
}

/// Where `ann` holds recordings, those in `ann/extra` are hers too.
fn join_subfolders(source: &mut [&mut Folder]) {
    let filled: BTreeSet<Vec<Candidate>> = source.iter().map(|folder| folder.candidates.clone()).collect();
    for folder in source {
        while folder.upper().is_some() && filled.contains(&folder.candidates[..folder.candidates.len() - 1]) {
            folder.climb();
        }
    }
}

/// Tells `ann/poem` and `bo/poem` from `poem/ann` and `poem/bo`: a class has more learners than tasks.
fn lowest_level_holds_tasks(source: &[&mut Folder]) -> bool {
    let pairs: BTreeSet<(&str, &str)> =
        source.iter().filter_map(|folder| Some((folder.upper()?, folder.lowest()?))).collect();
    let uppers: BTreeSet<&str> = pairs.iter().map(|pair| pair.0).collect();
    let lowers: BTreeSet<&str> = pairs.iter().map(|pair| pair.1).collect();
    let is_count = |name: &&str| name.len() <= 2 && name.parse::<u8>().is_ok();
    let are_counted = lowers.iter().all(is_count) && !uppers.iter().all(is_count);
    let recurs = lowers.len() < pairs.len();
    recurs && (are_counted || uppers.len() > lowers.len() && uppers.len() >= MIN_SPEAKERS_ABOVE_TASKS)
}

/// Says which level was taken, where another could have been.
fn assumed_level(folders: &[&Folder]) -> Option<Remark> {
    let several_uppers = !folders.iter().filter_map(|folder| folder.upper()).all_equal();
    let (folder, other) = folders.iter().find_map(|folder| {
        let other = folder.session.as_deref().or(folder.upper().filter(|_| several_uppers))?;
        Some((folder, other))
    })?;
    let text = format!("folders such as \"{}\" are taken to name the speakers, and not \"{other}\"", folder.speaker());
    Some(Remark::guess(text, REMEDY))
}

/// Says where a name under two folders, such as two classes, was taken for one person.
fn assumed_identity(folders: &[&Folder]) -> Option<Remark> {
    let places =
        folders.iter().map(|folder| (folded(&folder.speaker()), folder.candidates.split_last().map(|it| it.1)));
    let places: BTreeSet<_> = places.collect();
    let names = places.iter().map(|(name, _)| name).duplicates();
    let advice = "if they are different people, rename a folder; if they are not speakers, set --speaker-level";
    Remark::guess("folders of one name in several places are taken for one speaker", advice).about(names)
}

impl Folder {
    /// The folder of a recording that the file `list` names.
    fn of(recording: &Path, list: &Path, roots: &[PathBuf]) -> Self {
        let root = root_of(recording, roots).unwrap_or(parent(list));
        let is_name = |name: &OsStr| matches!(folder_names::meaning(&name.to_string_lossy()), Meaning::Name(_));
        let mut folder = Self {
            root: root.to_owned(),
            candidates: Vec::new(),
            session: None,
            split: split_by_folder(recording, roots),
            is_named: folders_under_source(recording, roots).is_some_and(|own| own.iter().any(is_name)),
            stems: BTreeSet::new(),
        };
        for above in parent(recording).ancestors().collect_vec().into_iter().rev() {
            let Some(name) = above.file_name().map(|name| name.to_string_lossy()) else { continue };
            let is_inside = above.starts_with(root) && above != root;
            match folder_names::meaning(&name) {
                Meaning::Layout => {}
                Meaning::Session => folder.session = Some(name.into_owned()),
                Meaning::Task if is_inside => folder.session = Some(name.into_owned()),
                Meaning::Task => folder.descend(name.into_owned(), is_inside),
                Meaning::Name(name) => folder.descend(name, is_inside),
            }
        }
        folder
    }

    fn descend(&mut self, name: String, is_inside: bool) {
        self.candidates.push(Candidate { name, is_inside });
        self.session = None;
    }

    /// Takes the lowest candidate for a session, if there is one above it.
    fn climb(&mut self) {
        if self.upper().is_some() {
            self.session = self.candidates.pop().map(|candidate| candidate.name);
        }
    }

    fn lowest(&self) -> Option<&str> {
        self.candidates.last().map(|candidate| candidate.name.as_str())
    }

    /// The candidate above the lowest, if it could be the speaker instead.
    fn upper(&self) -> Option<&str> {
        let upper = self.candidates.iter().nth_back(1)?;
        (upper.is_inside && !folder_names::is_group(&upper.name)).then_some(&upper.name)
    }

    fn speaker(&self) -> String {
        match self.split {
            // Recordings straight in train/ and test/ are by different people, of whom nothing more is known.
            Some(split) if !self.is_named => split.name().to_owned(),
            _ => self.lowest().unwrap_or("speaker").to_owned(),
        }
    }
}
