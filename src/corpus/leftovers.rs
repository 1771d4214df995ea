//! Accounts for the files and folders of a source that gave no utterance, so that nobody in a class vanishes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::file_type::FileType;
use super::inventory::{Inventory, Origin};
use super::manifest::{Manifest, Supervision, UNNAMED};
use super::{Class, Remark, SourceData, Unusable, files, speakers};
use crate::error::Fault;
use crate::phonology::Prompt;

/// Why a file or folder gave no utterance, where no reader has a fault for it.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Cause {
    UnknownKind,
    Twin,
    NoPrompt,
    EmptyFolder,
}

impl Cause {
    /// With the remedy.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::UnknownKind => {
                ("neither a recording nor a prompt that articula reads", "unpack or convert it if it holds one")
            }
            Self::Twin => ("another recording of the same name is used instead", "rename it if it is another take"),
            Self::NoPrompt => ("no usable prompt or row belongs to this recording", "add one, or mend its fault"),
            Self::EmptyFolder => ("this folder is empty", "put its recordings in it"),
        }
    }
}

/// A learner's work that gave no utterance, or its absence.
#[derive(Debug, Clone)]
pub struct Missing {
    pub name: String,
    pub speaker: String,
    pub faults: Vec<Fault>,
}

#[derive(Debug, Clone, Default)]
pub struct Leftovers {
    pub missing: Vec<Missing>,
    /// Every file or folder that only a remark tells of, which names no more than a few.
    passed_over: Vec<Fault>,
}

impl SourceData {
    pub fn class(&self) -> Class {
        let unusable = self.leftovers.missing.iter().map(|missing| Unusable {
            name: missing.name.clone(),
            speaker: missing.speaker.clone(),
            reason: missing.faults.iter().join("\n"),
            ..Unusable::default()
        });
        Class { unusable: unusable.collect(), left_out: self.left_out(), ..Class::default() }
    }

    /// All that was left out and is not among a learner's [`Missing`] work.
    pub fn left_out(&self) -> Vec<String> {
        let Leftovers { missing, passed_over } = &self.leftovers;
        let told: HashSet<String> = missing.iter().flat_map(|it| &it.faults).map(Fault::to_string).collect();
        self.faults.iter().chain(passed_over).map(Fault::to_string).filter(|it| !told.contains(it)).collect()
    }
}

/// A recording and its prompt share this.
fn place(path: &Path) -> PathBuf {
    path.with_extension("")
}

fn depth(path: &Path) -> usize {
    path.iter().count()
}

/// The files of the sources, once every reader has had its turn and speakers have their names.
struct Ledger<'a> {
    inventory: &'a Inventory,
    has_lists: bool,
    /// The speaker of each recording that is used.
    used: HashMap<&'a Path, &'a str>,
    used_places: HashSet<PathBuf>,
    faults: &'a [Fault],
    /// A folder that lies as deep as one with recordings is taken for a learner's.
    recording_depths: HashSet<usize>,
}

/// Adds remarks on what was passed over, and finds whose work it was.
pub fn account_for(inventory: &Inventory, manifest: &mut Manifest, speaker_level: Option<usize>) {
    let utterances = manifest.supervisions.iter().map(|it| &it.utterance);
    let used: HashMap<&Path, &str> =
        utterances.filter_map(|it| Some((&*it.recording.as_ref()?.path, &*it.speaker))).collect();
    let ledger = Ledger {
        inventory,
        has_lists: manifest.has_lists,
        used_places: used.keys().map(|path| place(path)).collect(),
        used,
        faults: &manifest.faults,
        recording_depths: inventory.paths(FileType::Audio).map(|path| depth(path)).collect(),
    };
    let mut passed_over = Vec::new();
    for (path, cause) in ledger.unexplained() {
        let (text, remedy) = cause.words();
        passed_over.push((cause, Fault::new(text).in_file(path).fix(remedy)));
        // The recordings that a list does not name have a remark of their own.
        if !(ledger.has_lists && cause == Cause::NoPrompt) {
            manifest.notes.push(Remark::passed_over(text, remedy).naming([ledger.short_name(path)]));
        }
    }
    // A list says who is in the class, and its folders may mean anything.
    let missing = if ledger.has_lists { Vec::new() } else { ledger.missing(&passed_over, speaker_level) };
    manifest.leftovers = Leftovers { missing, passed_over: passed_over.into_iter().map(|(_, fault)| fault).collect() };
}

impl<'a> Ledger<'a> {
    fn short_name(&self, path: &Path) -> String {
        let inside = self.inventory.roots.iter().find_map(|root| path.strip_prefix(root).ok());
        inside.unwrap_or(path).display().to_string()
    }

    fn is_among_recordings(&self, path: &Path) -> bool {
        self.recording_depths.contains(&depth(path))
    }

    fn unexplained(&self) -> Vec<(&'a Path, Cause)> {
        let faulty: HashSet<&Path> = self.faults.iter().filter_map(|fault| fault.file.as_deref()).collect();
        let faulty_places: HashSet<PathBuf> = faulty.iter().map(|path| place(path)).collect();
        let files = self.inventory.files.iter().filter(|file| file.origin != Origin::Beside);
        let files = files.filter(|file| !self.used.contains_key(&*file.path) && !faulty.contains(&*file.path));
        let files = files.filter_map(|file| {
            let cause = match file.kind {
                FileType::Audio if self.used_places.contains(&place(&file.path)) => Cause::Twin,
                FileType::Audio if !faulty_places.contains(&place(&file.path)) => Cause::NoPrompt,
                // A corpus with lists has files of all kinds at its top.
                FileType::Other if !self.has_lists || self.is_among_recordings(&file.path) => Cause::UnknownKind,
                _ => return None,
            };
            Some((&*file.path, cause))
        });
        files.chain(self.inventory.empty_folders.iter().map(|folder| (&**folder, Cause::EmptyFolder))).collect()
    }

    fn missing(&self, passed_over: &[(Cause, Fault)], speaker_level: Option<usize>) -> Vec<Missing> {
        // A folder's fault stands for the files that it should hold.
        let file_of =
            |fault: &Fault| fault.file.as_ref().map(|it| if it.is_dir() { it.join("folder") } else { it.clone() });
        let mut by_place: BTreeMap<PathBuf, (PathBuf, Vec<Fault>)> = BTreeMap::new();
        for fault in self.faults.iter().chain(passed_over.iter().map(|(_, fault)| fault)) {
            let is_unused = |file: &PathBuf| self.is_among_recordings(file) && !self.used_places.contains(&place(file));
            if let Some(file) = file_of(fault).filter(is_unused) {
                by_place.entry(place(&file)).or_insert((file, Vec::new())).1.push(fault.clone());
            }
        }
        let is_work = |kind| matches!(kind, FileType::Audio | FileType::Prompt | FileType::Labels(_));
        let work: HashSet<PathBuf> =
            self.inventory.files.iter().filter(|it| is_work(it.kind)).map(|it| place(&it.path)).collect();
        let files = by_place.values().map(|(file, _)| &**file).collect_vec();
        let speakers = self.speakers_of(&files, speaker_level);

        let mut present: HashSet<&str> = self.used.values().copied().collect();
        present.extend(by_place.keys().zip(&speakers).filter(|(place, _)| work.contains(*place)).map(|(_, it)| &**it));
        let stems = self.used_places.iter().chain(by_place.keys()).filter_map(|place| place.file_name()).counts();
        let mut missing = Vec::new();
        for ((place, (file, faults)), speaker) in by_place.iter().zip(&speakers) {
            // A stray file is taken for work only where it is all that a learner has.
            if work.contains(place) || !present.contains(&**speaker) {
                let is_unique = work.contains(place) && place.file_name().is_some_and(|stem| stems[stem] == 1);
                let name = if is_unique {
                    files::stem(file)
                } else {
                    self.short_name(faults[0].file.as_ref().unwrap_or(file))
                };
                missing.push(Missing { name, speaker: speaker.clone(), faults: faults.clone() });
            }
        }
        missing
    }

    /// The speakers that these files would have had as recordings.
    fn speakers_of(&self, files: &[&Path], level: Option<usize>) -> Vec<String> {
        if files.is_empty() {
            return Vec::new();
        }
        let used = self.used.iter().sorted().collect_vec();
        let stand_in =
            |path: &Path| Supervision::new("", UNNAMED, Prompt::default(), path).with_audio(path.to_owned(), None);
        let supervisions = files.iter().chain(used.iter().map(|(path, _)| *path)).map(|path| stand_in(path)).collect();
        let mut trial = Manifest { supervisions, ..Manifest::default() };
        if speakers::name_by_folders(&mut trial, &self.inventory.roots, level).is_err() {
            return files.iter().map(|file| files::folder_name(file)).collect();
        }
        let names = trial.supervisions.iter().map(|it| it.utterance.speaker.as_str());
        // Whoever has utterances keeps the name that those have.
        let known: HashMap<&str, &str> =
            names.clone().skip(files.len()).zip(used.iter().map(|(_, name)| **name)).collect();
        names.take(files.len()).map(|name| known.get(name).copied().unwrap_or(name).to_owned()).collect()
    }
}
