//! One prompt for many recordings: a week's text file, or the text that the user gave.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Pairing, PromptText, Sidecars};
use crate::corpus::homework::week_in;
use crate::corpus::inventory::Origin;
use crate::corpus::manifest::Manifest;
use crate::corpus::schedule::assignment_key;
use crate::corpus::{Remark, files};

const PROMPT_NAMES: [&str; 7] = ["prompt", "text", "script", "passage", "课文", "課文", "文本"];
/// The only text file of a folder is no prompt if it is called so.
const OTHER_NAMES: [&str; 6] = ["note", "instruction", "comment", "lexicon", "todo", "grade"];

/// A text file that lies beside no recording of its name.
pub struct LooseText {
    pub file: PathBuf,
    pub text: String,
    /// Recordings in other folders read it, or nobody has to.
    pub is_used: bool,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn is_called_prompt(file: &Path) -> bool {
    PROMPT_NAMES.contains(&files::stem(file).trim().to_lowercase().as_str())
}

/// The texts that could be shared, by what leads to them.
struct Candidates<'a> {
    called_prompt: HashMap<&'a Path, &'a LooseText>,
    by_week: HashMap<(String, Vec<u64>), Vec<&'a LooseText>>,
    only: HashMap<&'a Path, &'a LooseText>,
}

impl<'a> Candidates<'a> {
    /// `bare` are the recordings without a prompt, among `all`.
    fn new(texts: &'a [LooseText], bare: &[&'a Path], all: impl Iterator<Item = &'a Path>) -> Self {
        let bare_under = bare.iter().flat_map(|path| path.ancestors().skip(1)).counts();
        let all_under = all.flat_map(|path| path.ancestors().skip(1)).counts();
        // 03.txt beside 01.wav and 02.wav has lost its recording.
        let series = |path: &'a Path| (folder_of(path), files::stem(path).to_lowercase().replace(char::is_numeric, ""));
        let recording_series: HashSet<_> = bare.iter().map(|path| series(path)).collect();
        let is_for_all = |text: &&'a LooseText| {
            let (folder, name) = series(&text.file);
            let waiting = bare_under.get(folder).copied().unwrap_or(0);
            let is_other =
                OTHER_NAMES.iter().any(|it| name.starts_with(it)) || recording_series.contains(&(folder, name));
            waiting > 1 && waiting * 2 > all_under[folder] && !is_other
        };
        let by_folder = texts.iter().into_group_map_by(|text| folder_of(&text.file));
        let only = by_folder.values().filter_map(|own| own.iter().copied().filter(is_for_all).exactly_one().ok());
        let week = |text: &'a LooseText| Some((assignment_key(week_in(&files::stem(&text.file))?), text));
        let placed = |text: &'a LooseText| (folder_of(&text.file), text);
        Self {
            called_prompt: texts.iter().rev().filter(|text| is_called_prompt(&text.file)).map(placed).collect(),
            by_week: texts.iter().filter_map(week).into_group_map(),
            // week1.txt at the top is not the prompt of week2/.
            only: only.filter(|it| week(it).is_none() || !names_weeks(folder_of(&it.file), bare)).map(placed).collect(),
        }
    }

    /// The text of the week that the recording's path names. It lies above the recording, or in a folder beside those.
    fn of_week(&self, recording: &Path, root: &Path) -> Option<&'a LooseText> {
        let names =
            recording.ancestors().take_while(|it| it.starts_with(root)).filter_map(|it| it.file_name()?.to_str());
        let texts = names.filter_map(|name| self.by_week.get(&assignment_key(week_in(name)?))).next()?;
        let is_near =
            |text: &&&LooseText| text.file.starts_with(root) && recording.starts_with(folder_of(folder_of(&text.file)));
        let shared_folders = |text: &&&LooseText| text.file.iter().zip(recording).take_while(|(a, b)| a == b).count();
        texts.iter().filter(is_near).max_by_key(shared_folders).copied()
    }
}

/// Whether the recordings under the folder lie in folders of several weeks, or are named after several.
fn names_weeks(folder: &Path, recordings: &[&Path]) -> bool {
    let inside = recordings.iter().filter_map(|path| path.strip_prefix(folder).ok()?.to_str());
    !inside.filter_map(week_in).map(|week| assignment_key(week).1).all_equal()
}

impl<'a> Pairing<'a> {
    /// Gives a prompt to the recordings that have none of their own, and marks the texts that it took.
    pub(super) fn share_prompts(&mut self, manifest: &mut Manifest) {
        let bare = self.bare_recordings(manifest);
        if bare.is_empty() || self.loose.is_empty() && self.context.options.texts.is_empty() {
            return;
        }
        let mut texts = std::mem::take(&mut self.loose);
        let candidates = Candidates::new(&texts, &bare, self.index.all().into_iter().map(PathBuf::as_path));
        let mut used = HashSet::new();
        for &recording in &bare {
            let given = self.context.options.text_of(recording);
            let roots = self.inventory.roots.iter().filter(|root| recording.starts_with(root));
            let root = roots.min().map_or(folder_of(recording), PathBuf::as_path);
            // The user's text stands for a prompt file at the top of its source, and no guess goes before it.
            let folders = || recording.ancestors().skip(1).take_while(|it| it.starts_with(root));
            let is_nearer = |folder: &&Path| given.is_none_or(|(source, _)| !source.starts_with(folder));
            let called = |folder: &Path| candidates.called_prompt.get(folder).copied();
            let nearest =
                |folder: &Path| called(folder).or(candidates.only.get(folder).copied().filter(|_| given.is_none()));
            let under_root = folders().filter(|it| *it != root).filter(is_nearer).find_map(nearest);
            let of_week = || candidates.of_week(recording, root).filter(|_| given.is_none());
            let text = under_root.or_else(of_week).or_else(|| Some(root).filter(is_nearer).and_then(nearest));
            let prompt = match (text, given) {
                (Some(text), _) => {
                    if used.insert(text.file.clone()) {
                        manifest.shared.folders.insert(folder_of(&text.file).to_owned());
                        let remedy = "a .txt of a recording's own name goes before it";
                        let remark =
                            Remark::guess("this is taken for the prompt of the recordings without their own", remedy);
                        manifest.notes.push(remark.in_file(&text.file));
                    }
                    PromptText { text: text.text.clone(), file: text.file.clone(), line: 1 }
                }
                (None, Some((_, text))) => PromptText { text: text.to_owned(), file: recording.to_owned(), line: 1 },
                (None, None) => continue,
            };
            manifest.shared.recordings.insert(recording.to_owned());
            self.sidecars.entry(recording.to_owned()).or_default().prompt = Some(prompt);
        }
        // Next week's prompt may be there before its recordings are.
        let is_waiting = |file: &Path| is_called_prompt(file) || week_in(&files::stem(file)).is_some();
        let is_homework = !manifest.shared.recordings.is_empty();
        texts.iter_mut().for_each(|it| it.is_used |= used.contains(&it.file) || is_homework && is_waiting(&it.file));
        self.loose = texts;
    }

    /// Those that nothing tells the prompt of. In a source with a list, the list says which recordings count.
    fn bare_recordings(&self, manifest: &Manifest) -> Vec<&'a Path> {
        let listed = || manifest.supervisions.iter().filter_map(|it| Some(&it.utterance.recording.as_ref()?.path));
        let with_lists =
            self.inventory.roots.iter().filter(|root| listed().any(|path| path.starts_with(root))).collect_vec();
        let (usable, listed) = (self.index.all(), listed().collect::<HashSet<_>>());
        let files = self.inventory.files.iter().filter(|it| it.origin != Origin::Beside && usable.contains(&it.path));
        let is_free = |path: &&PathBuf| !listed.contains(path) && !with_lists.iter().any(|root| path.starts_with(root));
        let paths = files.map(|file| &file.path).filter(|path| !self.sidecars.contains_key(*path)).filter(is_free);
        paths.map(PathBuf::as_path).collect()
    }

    /// Says which recordings do not read the text that the user gave for their source.
    pub(super) fn remark_on_own_prompts(&self, manifest: &mut Manifest) {
        let has_file = |(recording, sidecars): &(&PathBuf, &Sidecars)| {
            self.context.options.text_of(recording).is_some()
                && sidecars.prompt.as_ref().is_none_or(|it| it.file != **recording)
        };
        let own = self.sidecars.iter().filter(has_file).map(|(recording, _)| recording);
        let remark =
            Remark::guess("a prompt file that lies nearer goes before --text", "remove it to have --text read");
        manifest.notes.extend(own.map(|recording| remark.clone().in_file(recording)));
    }
}
