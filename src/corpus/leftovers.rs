//! Accounts for the files and folders of a source that gave no utterance, so that nobody in a class vanishes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::file_type::FileType;
use super::homework::{Homework, MoodleEntry};
use super::inventory::{Inventory, Origin};
use super::manifest::{Manifest, Supervision, UNNAMED};
use super::{Class, Remark, SourceData, Unusable, Utterance, files, speakers};
use crate::error::Fault;
use crate::phonology::Prompt;

pub const NO_RECORDING: &str = "this prompt has no recording";
/// Moodle keeps a learner's typed answer in this file, beside what the editor recorded.
const MOODLE_TEXT: &str = "onlinetext.html";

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
    pub assignment: String,
    pub file: PathBuf,
    pub faults: Vec<Fault>,
    standing: Standing,
    /// There is only a place for the work.
    is_absent: bool,
}

/// How sure it is that a file was handed in.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Standing {
    Work,
    /// It is taken for work only where it is all that a learner has for the assignment.
    Stray,
    /// As a stray, and its name must be a known learner's: grades.pdf lies beside Bo.pdf.
    Doubtful,
}

impl Missing {
    pub fn is_stray(&self) -> bool {
        self.standing != Standing::Work
    }
}

#[derive(Debug, Clone, Default)]
pub struct Leftovers {
    pub missing: Vec<Missing>,
    /// Every file or folder that only a remark tells of, which names no more than a few.
    passed_over: Vec<Fault>,
}

impl Leftovers {
    /// Keeps an utterance whose recording turned out to be unusable under its learner's name.
    pub fn reject(&mut self, utterance: &Utterance, fault: Fault) {
        self.missing.push(Missing {
            name: utterance.id.clone(),
            speaker: utterance.speaker.clone(),
            assignment: utterance.assignment().to_owned(),
            file: fault.file.clone().unwrap_or_default(),
            faults: vec![fault],
            standing: Standing::Work,
            is_absent: false,
        });
    }
}

/// Leaves out the stray files that stand for nobody's work, once learners and assignments have their names.
pub fn drop_strays(manifest: &mut Manifest) {
    let Manifest { supervisions, leftovers, class, .. } = manifest;
    let spoken = supervisions.iter().map(|it| (it.utterance.speaker.as_str(), it.utterance.assignment()));
    let unusable = leftovers.missing.iter().filter(|it| !it.is_stray()).map(|it| (&*it.speaker, &*it.assignment));
    let present: HashSet<(&str, &str)> = spoken.chain(unusable).collect();
    let known: HashSet<&str> = present.iter().map(|it| it.0).chain(class.roster.iter().map(|it| &*it.name)).collect();
    let assignments: HashSet<&str> = present.iter().map(|it| it.1).collect();
    let counts = |it: &&Missing| {
        let is_all = !present.contains(&(&*it.speaker, &*it.assignment));
        let is_due = assignments.is_empty() || assignments.contains(&*it.assignment);
        !it.is_stray() || is_all && is_due && (it.standing == Standing::Stray || known.contains(&*it.speaker))
    };
    leftovers.missing = leftovers.missing.iter().filter(counts).cloned().collect();
}

impl SourceData {
    pub fn class(&self) -> Class {
        let unusable = self.leftovers.missing.iter().map(|missing| Unusable {
            name: missing.name.clone(),
            speaker: missing.speaker.clone(),
            reason: missing.faults.iter().join("\n"),
            assignment: missing.assignment.clone(),
            is_absent: missing.is_absent,
        });
        Class { unusable: unusable.collect(), left_out: self.left_out(), ..self.class.clone() }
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
    homework: &'a Homework<'a>,
    signed: &'a HashSet<PathBuf>,
    has_lists: bool,
    /// The speaker of each recording that is used.
    used: HashMap<&'a Path, &'a str>,
    used_places: HashSet<PathBuf>,
    faults: &'a [Fault],
    /// A folder that lies as deep as one with recordings is taken for a learner's.
    recording_depths: HashSet<usize>,
}

/// Adds remarks on what was passed over, and finds whose work it was.
pub fn account_for(inventory: &Inventory, homework: &Homework, manifest: &mut Manifest, speaker_level: Option<usize>) {
    let utterances = manifest.supervisions.iter().map(|it| &it.utterance);
    let used: HashMap<&Path, &str> =
        utterances.filter_map(|it| Some((&*it.recording.as_ref()?.path, &*it.speaker))).collect();
    let ledger = Ledger {
        inventory,
        homework,
        signed: &manifest.signed,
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
        self.recording_depths.contains(&depth(path)) || MoodleEntry::above(path).is_some()
    }

    fn unexplained(&self) -> Vec<(&'a Path, Cause)> {
        let faulty: HashSet<&Path> = self.faults.iter().filter_map(|fault| fault.file.as_deref()).collect();
        let faulty_places: HashSet<PathBuf> = faulty.iter().map(|path| place(path)).collect();
        let recorded: HashSet<_> = self.used.keys().filter_map(|it| Some(MoodleEntry::above(it)?.author())).collect();
        let is_wrapper = |path: &Path| {
            MoodleEntry::above(path).is_some_and(|it| recorded.contains(&it.author()))
                && path.to_string_lossy().ends_with(MOODLE_TEXT)
        };
        let files = self.inventory.files.iter().filter(|file| file.origin != Origin::Beside && !is_wrapper(&file.path));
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
        let places_of = |is_kind: &dyn Fn(FileType) -> bool| -> HashSet<PathBuf> {
            self.inventory.files.iter().filter(|it| is_kind(it.kind)).map(|it| place(&it.path)).collect()
        };
        let (work, sounds) = (places_of(&is_work), places_of(&|kind| kind == FileType::Audio));
        let signatures = by_place.values().map(|(file, _)| self.homework.signature(file)).collect_vec();
        let unsigned = by_place.values().zip(&signatures).filter(|(_, it)| it.is_none()).map(|((file, _), _)| &**file);
        let mut by_folders = self.speakers_of(&unsigned.collect_vec(), speaker_level).into_iter();

        let stems = self.used_places.iter().chain(by_place.keys()).filter_map(|place| place.file_name()).counts();
        let mut missing = Vec::new();
        for ((place, (file, faults)), signature) in by_place.iter().zip(signatures) {
            let is_unique = work.contains(place) && place.file_name().is_some_and(|stem| stems[stem] == 1);
            let standing = match &signature {
                _ if sounds.contains(place) => Standing::Work,
                Some(it) if !it.is_from_platform && self.homework.is_named_by_file(file) => Standing::Doubtful,
                _ if work.contains(place) => Standing::Work,
                _ => Standing::Stray,
            };
            let is_nobodys = signature.is_none() && !sounds.contains(place) && self.homework.is_nobodys(file);
            let speaker = signature.map(|it| it.name).or_else(|| by_folders.next()).unwrap_or_default();
            let is_gap = |fault: &Fault| [NO_RECORDING, Cause::EmptyFolder.words().0].contains(&&*fault.cause);
            missing.extend((!is_nobodys).then(|| Missing {
                name: if is_unique {
                    files::stem(file)
                } else {
                    self.short_name(faults[0].file.as_ref().unwrap_or(file))
                },
                speaker,
                assignment: String::new(),
                file: file.clone(),
                faults: faults.clone(),
                standing,
                is_absent: faults.iter().all(is_gap),
            }));
        }
        missing
    }

    /// The speakers that these files would have had as recordings, by their folders.
    fn speakers_of(&self, files: &[&Path], level: Option<usize>) -> Vec<String> {
        if files.is_empty() {
            return Vec::new();
        }
        let used = self.used.iter().filter(|(path, _)| !self.signed.contains(**path)).sorted().collect_vec();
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
