//! Homework as it arrives: whose work a file is, and for which assignment.
//!
//! In a corpus, the files of a folder are one speaker's sentences. Where they all read one prompt they are more likely a
//! class, each named after a learner. So only a shared prompt, a platform's names or a roster make a file's name count.

mod assignments;
mod downloads;
mod file_names;
mod people;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::file_type::FileType;
use super::inventory::{Inventory, Origin};
use super::manifest::{Manifest, UNNAMED};
use super::person_name::Signature;
use super::roster::Roster;
use super::speakers::folder_names::{self, Meaning};
use super::{ASSIGNMENT, Remark, files};
pub use downloads::MoodleEntry;
use file_names::FileNames;
pub use file_names::week_in;

/// A learner seldom gives the takes of one prompt so many names. It was set by hand.
const MIN_CLASS_NAMES: usize = 3;
/// A shorter number in a learner's folder counts takes, whatever ids the roster has.
const MIN_ID_LENGTH: usize = 5;

pub struct Homework<'a> {
    inventory: &'a Inventory,
    roster: &'a Roster,
    speaker_level: Option<usize>,
    /// The folders in which most recordings read a shared prompt.
    sharing: HashSet<&'a Path>,
    /// The folders that hold a shared prompt.
    prompted: HashSet<PathBuf>,
    /// The folders whose files are named after learners.
    by_file: BTreeMap<&'a Path, FileNames>,
    grouped_downloads: HashSet<&'a Path>,
    /// The folders that hold several learners' work, at any depth.
    common: HashSet<&'a Path>,
}

/// An utterance, or work that gave none.
struct Work {
    /// Its recording, if it has one.
    file: PathBuf,
    /// The folder or table that the user named.
    source: PathBuf,
    signature: Signature,
    /// Its name was typed by a learner or a platform, who may spell it otherwise next week.
    is_homework: bool,
    assignment: String,
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a folder of this name could be one learner's.
fn is_personal(name: &str) -> bool {
    let could_name =
        file_names::has_name(name) || file_names::has_student_number(name) || !name.contains(char::is_alphabetic);
    could_name && matches!(folder_names::meaning(name), Meaning::Name(_)) && !folder_names::is_group(name)
}

impl<'a> Homework<'a> {
    pub fn survey(inventory: &'a Inventory, roster: &'a Roster, level: Option<usize>, manifest: &Manifest) -> Self {
        let recordings = inventory.files.iter().filter(|it| it.kind == FileType::Audio && it.origin != Origin::Beside);
        let by_folder = recordings.map(|file| file.path.as_path()).into_group_map_by(|path| parent(path));
        let shares =
            |own: &[&Path]| own.iter().filter(|it| manifest.shared.recordings.contains(**it)).count() * 2 >= own.len();
        let entries = inventory.files.iter().filter_map(|file| MoodleEntry::above(&file.path)).collect_vec();
        let mut homework = Self {
            inventory,
            roster,
            speaker_level: level,
            sharing: by_folder.iter().filter(|(_, own)| shares(own)).map(|(folder, _)| *folder).collect(),
            prompted: manifest.shared.folders.clone(),
            by_file: BTreeMap::new(),
            grouped_downloads: downloads::grouped_downloads(&entries),
            common: HashSet::new(),
        };
        homework.by_file = homework.folders_by_file(&by_folder);
        let shared_folders = homework.by_file.keys().copied().chain(entries.iter().map(|it| it.download));
        homework.common = shared_folders.flat_map(Path::ancestors).collect();
        homework
    }

    /// The named folder that holds the path, or else the path's own.
    fn root<'p>(&'p self, file: &'p Path) -> &'p Path {
        let roots = self.inventory.roots.iter().filter(|root| file.starts_with(root));
        roots.min().map_or_else(|| parent(file), PathBuf::as_path)
    }

    /// The folders of a file under its root, the nearest first.
    fn folders<'p>(&'p self, file: &'p Path) -> impl Iterator<Item = &'p Path> {
        let root = self.root(file);
        parent(file).ancestors().take_while(move |folder| *folder != root)
    }

    fn is_in_personal_folder(&self, file: &Path) -> bool {
        self.folders(file).any(|folder| is_personal(&name_of(folder)))
    }

    fn folders_by_file(&self, recordings: &HashMap<&'a Path, Vec<&'a Path>>) -> BTreeMap<&'a Path, FileNames> {
        let (mut by_file, mut doubtful) = (BTreeMap::new(), HashMap::<_, Vec<_>>::new());
        for (&folder, own) in recordings.iter().filter(|_| self.speaker_level.is_none_or(|level| level == 0)) {
            let is_shared = self.sharing.contains(folder);
            let may_count = is_shared || self.speaker_level.is_some() || !self.roster.is_empty();
            if !may_count || own.iter().all(|file| MoodleEntry::above(file).is_some()) {
                continue;
            }
            let stems = own.iter().map(|file| files::stem(file)).collect_vec();
            let names = FileNames::of(&stems);
            let is_listed = |stem: &&String| {
                let could_name = file_names::has_name(stem) || stem.len() >= MIN_ID_LENGTH;
                could_name && self.roster.find(&names.signature(stem)).is_some()
            };
            if self.speaker_level.is_some() {
                by_file.insert(folder, names);
            } else if self.listed_folder(own[0]).is_some() {
                continue;
            } else if stems.iter().filter(is_listed).count() * 2 >= stems.len() {
                by_file.insert(folder, names);
            } else if is_shared && self.is_in_personal_folder(own[0]) {
                doubtful.entry(self.root(own[0])).or_default().push((folder, names));
            } else if is_shared && (names.people() > 0 || self.holds_unnamed_class(own[0], &stems)) {
                by_file.insert(folder, names);
            }
        }
        by_file.extend(doubtful.into_values().filter(|folders| self.are_classes(folders)).flatten());
        by_file
    }

    /// Tells `hw3/01.wav` and `x/20231234.wav` from `ann/take 1.wav`.
    fn holds_unnamed_class(&self, file: &Path, stems: &[String]) -> bool {
        let is_number = |stem: &String| stem.chars().all(char::is_numeric) || file_names::has_student_number(stem);
        !is_personal(&name_of(self.root(file))) || stems.iter().all(is_number)
    }

    /// Tells `poem/Ann.m4a` and `poem/Bo.m4a` from `ann/poem.m4a` and `bo/poem.m4a`.
    fn are_classes(&self, folders: &[(&Path, FileNames)]) -> bool {
        let people: usize = folders.iter().map(|(_, names)| names.people()).sum();
        let is_set_work = |folder: &Path| self.prompted.contains(folder) || week_in(&name_of(folder)).is_some();
        let is_likely = folders.len() == 1 || folders.iter().all(|(folder, _)| is_set_work(folder));
        people >= MIN_CLASS_NAMES * folders.len() || people > folders.len() && is_likely
    }

    /// The nearest folder that is named after somebody on the roster.
    fn listed_folder(&self, file: &Path) -> Option<Signature> {
        let names = self.folders(file).chain([self.root(file)]).take_while(|_| !self.roster.is_empty()).map(name_of);
        let names = names.filter(|name| file_names::has_name(name) || name.len() >= MIN_ID_LENGTH);
        names.map(|name| FileNames::default().signature(&name)).find(|it| self.roster.find(it).is_some())
    }

    /// Whose file this is, unless that is for [`super::speakers`] to tell from its folders.
    pub fn signature(&self, file: &Path) -> Option<Signature> {
        let moodle =
            |entry: MoodleEntry| downloads::moodle_signature(&entry, self.grouped_downloads.contains(entry.download));
        if let Some(level @ 1..) = self.speaker_level {
            return MoodleEntry::at(file.ancestors().nth(level)?).map(moodle);
        }
        let by_name = || Some(self.by_file.get(parent(file))?.signature(&files::stem(file)));
        MoodleEntry::above(file).map(moodle).or_else(by_name).or_else(|| self.listed_folder(file))
    }

    /// Whether a file without a signature lies where the whole class's work does, and so is nobody's.
    pub fn is_nobodys(&self, file: &Path) -> bool {
        self.common.contains(parent(file)) || self.common.contains(self.root(file)) && !self.is_in_personal_folder(file)
    }

    /// Whether only its own name says whose the file is.
    pub fn is_named_by_file(&self, file: &Path) -> bool {
        self.by_file.contains_key(parent(file))
    }

    /// Gives the utterances whose files are signed their speakers.
    pub fn name_speakers(&self, manifest: &mut Manifest) {
        for utterance in manifest.supervisions.iter_mut().map(|it| &mut it.utterance).filter(|it| it.speaker == UNNAMED)
        {
            let Some(file) = utterance.recording.as_ref().map(|it| &it.path) else { continue };
            let Some(signature) = self.signature(file) else { continue };
            if let Some(entry) = MoodleEntry::above(file) {
                // Half the class calls its file Recording.
                let is_flat = parent(file) == entry.download;
                let own = utterance.id.strip_prefix(&files::stem(file)).filter(|_| is_flat);
                let rest = files::stem_of(entry.rest.split_once('_').map_or(entry.rest, |(_, name)| name));
                utterance.id = format!("{}_{}", signature.name, own.map_or(utterance.id.clone(), |more| rest + more));
            }
            utterance.speaker = signature.name;
            manifest.signed.insert(file.clone());
        }
        let text = "the recordings are taken to be named after their speakers";
        let remark = Remark::guess(text, "--speaker-level 1 takes the folder's name instead");
        let guessed = self.by_file.keys().filter(|_| self.speaker_level.is_none());
        manifest.notes.extend(guessed.map(|folder| remark.clone().in_file(folder)));
    }

    /// Gives all work its assignment, and each learner one name.
    pub fn settle(&self, manifest: &mut Manifest) {
        let Manifest { supervisions, leftovers, signed, notes, .. } = manifest;
        let utterances = supervisions.iter().map(|it| {
            let file = it.utterance.recording.as_ref().map_or(&it.file, |recording| &recording.path);
            let work = self.work(file, &it.file, &it.utterance.speaker, signed.contains(file));
            Work { assignment: it.utterance.assignment().to_owned(), ..work }
        });
        let unusable = leftovers.missing.iter().map(|it| self.work(&it.file, &it.file, &it.speaker, true));
        let mut works = utterances.chain(unusable).collect_vec();
        let counted = supervisions.len();
        let is_stray = |at: usize| at.checked_sub(counted).is_some_and(|at| leftovers.missing[at].is_stray());
        let arrival = |work: &Work| self.inventory.sources.iter().position(|it| it.starts_with(&work.source));
        let order = (0..works.len()).sorted_by_cached_key(|&at| (is_stray(at), arrival(&works[at]))).collect_vec();

        assignments::assign(self, &mut works, &order, notes);
        let in_order = order.iter().map(|&at| (&works[at], is_stray(at))).collect_vec();
        let (schedule, title) = assignments::schedule(in_order.iter().map(|it| it.0));
        let names = people::names(&in_order, self.roster, notes);
        (manifest.class.assignments, manifest.class.title) = (schedule, title);
        manifest.states_assignments |= works.iter().any(|work| work.is_homework);
        for (at, name) in order.into_iter().zip(names) {
            let assignment = std::mem::take(&mut works[at].assignment);
            match manifest.supervisions.get_mut(at).map(|it| &mut it.utterance) {
                Some(utterance) => {
                    utterance.speaker = name;
                    utterance.fields.extend((!assignment.is_empty()).then(|| (ASSIGNMENT.to_owned(), assignment)));
                }
                None => {
                    let missing = &mut manifest.leftovers.missing[at - counted];
                    (missing.speaker, missing.assignment) = (name, assignment);
                }
            }
        }
    }

    /// `list` is the file that tells of the work.
    fn work(&self, file: &Path, list: &Path, speaker: &str, may_be_signed: bool) -> Work {
        let signature = may_be_signed.then(|| self.signature(file)).flatten();
        let is_table = |path: &Path| {
            let found = self.inventory.files.binary_search_by(|it| it.path.as_path().cmp(path));
            found.is_ok_and(|at| matches!(self.inventory.files[at].kind, FileType::Table(_)))
        };
        let source = match self.inventory.roots.iter().any(|root| list.starts_with(root)) {
            false if is_table(list) => list,
            _ => self.root(list),
        };
        let source =
            if self.inventory.roots.iter().any(|root| file.starts_with(root)) { self.root(file) } else { source };
        let of_speaker = || {
            let typed =
                if self.roster.is_empty() { Signature::default() } else { FileNames::default().signature(speaker) };
            let readings = [typed.name].into_iter().chain(typed.readings).collect();
            Signature { name: speaker.to_owned(), readings, ..Signature::default() }
        };
        Work {
            file: file.to_owned(),
            source: source.to_owned(),
            is_homework: signature.is_some() || self.sharing.contains(parent(file)),
            signature: signature.unwrap_or_else(of_speaker),
            assignment: String::new(),
        }
    }
}
