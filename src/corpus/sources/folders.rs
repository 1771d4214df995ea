//! Recordings with their prompts or timed labels in files of the same name. Labels also give listed utterances times.

mod shared;
mod timed;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Input, Source};
use crate::corpus::file_type::FileType;
use crate::corpus::inventory::{File, Inventory, Origin};
use crate::corpus::leftovers::NO_RECORDING;
use crate::corpus::manifest::{Manifest, Supervision, UNNAMED};
use crate::corpus::options::Context;
use crate::corpus::recording_index::{self, RecordingIndex};
use crate::corpus::{files, paths, speakers};
use crate::error::Fault;
use crate::formats::text::lines;
use shared::LooseText;
use timed::{FileTier, LabelFile};

/// A text file is told from a list of prompts by this many lines.
const SAMPLE_LINES: usize = 100;
const ABOUT_THE_FOLDER: [&str; 6] = ["readme", "license", "licence", "copying", "changelog", "notice"];
const PROMPT_FOLDERS: [&str; 7] = ["prompt", "text", "txt", "script", "lab", "文本", "课文"];

/// What is known of one recording that no list names.
#[derive(Default)]
struct Sidecars {
    tiers: Vec<FileTier>,
    prompt: Option<PromptText>,
    /// A file that belongs to it could not be read, and has been named.
    has_fault: bool,
}

struct PromptText {
    text: String,
    file: PathBuf,
    line: usize,
}

struct Pairing<'a> {
    inventory: &'a Inventory,
    index: &'a RecordingIndex,
    context: Context<'a>,
    sidecars: BTreeMap<PathBuf, Sidecars>,
    loose: Vec<LooseText>,
}

pub struct Folders;

impl Source for Folders {
    fn description(&self) -> &'static str {
        "a folder of audio with a .txt, .lab, TextGrid or ELAN file for each recording, or with a CTM or HTK file"
    }

    fn read(&self, &Input { inventory, recordings, context }: &Input, manifest: &mut Manifest) {
        let mut pairing =
            Pairing { inventory, index: recordings, context, sidecars: BTreeMap::new(), loose: Vec::new() };
        pairing.add_labels(manifest);
        pairing.add_prompts(manifest);
        pairing.share_prompts(manifest);
        pairing.remark_on_own_prompts(manifest);
        pairing.finish(manifest);
    }
}

impl Pairing<'_> {
    /// The two files that the user named, if they are a recording and one other: they pair whatever their names.
    fn named_with(&self, file: &Path) -> Option<&PathBuf> {
        let named: Vec<&File> = self.inventory.files.iter().filter(|it| it.origin == Origin::Named).take(3).collect();
        let [first, second] = named[..] else { return None };
        let mut orders = [(first, second), (second, first)].into_iter();
        orders.find(|(audio, other)| audio.kind == FileType::Audio && other.path == file).map(|(audio, _)| &audio.path)
    }

    fn beside(&self, file: &File) -> Vec<&PathBuf> {
        let named = (file.origin == Origin::Named).then(|| self.named_with(&file.path)).flatten();
        named.map_or_else(|| self.index.beside(&file.path, &files::stem(&file.path)), |audio| vec![audio])
    }

    fn add_labels(&mut self, manifest: &mut Manifest) {
        let read = |file| Some((file, timed::read_file(file, self.context)?));
        let files: Vec<(&File, Result<LabelFile, Fault>)> = self.inventory.files.par_iter().filter_map(read).collect();
        let listed = manifest.supervisions.iter().map(|it| it.utterance.id.clone()).zip(0..).into_group_map();
        let mut of_listed: BTreeMap<usize, Vec<FileTier>> = BTreeMap::new();
        let mut nearby: HashMap<PathBuf, RecordingIndex> = HashMap::new();
        for (file, outcome) in files {
            let Some(labels) = manifest.check(outcome) else {
                for audio in self.beside(file).into_iter().cloned().collect::<Vec<_>>() {
                    self.sidecars.entry(audio).or_default().has_fault = true;
                }
                continue;
            };
            for (name, tiers) in labels.recordings {
                let audio = self.recording_of(file, &name, &labels.media, &mut nearby);
                let id = if name.is_empty() { files::stem(&file.path) } else { name.clone() };
                let namesakes = listed.get(&id).or_else(|| listed.get(&files::stem_of(&id)));
                let nearest = namesakes.and_then(|places| nearest_to(&file.path, places, &manifest.supervisions));
                // Labels under the name of a part of a recording are timed from that part's start.
                let is_part = |&place: &usize| {
                    let recording = manifest.supervisions[place].utterance.recording.as_ref();
                    recording.is_some_and(|it| it.span.is_some()) && !self.index.has(&id)
                };
                match (nearest.filter(|place| audio.is_err() || is_part(place)), audio) {
                    (Some(place), _) => of_listed.entry(place).or_default().extend(tiers),
                    (None, Ok(audio)) => self.sidecars.entry(audio).or_default().tiers.extend(tiers),
                    (None, Err(_)) if file.origin == Origin::Beside => {}
                    (None, Err(fault)) => manifest.faults.push(fault.in_file(&file.path)),
                }
            }
        }
        timed::add_to_listed(&of_listed, |audio| Some(&self.sidecars.get(audio)?.tiers[..]), self.context, manifest);
    }

    /// The recording that a label file names, links to or lies beside.
    fn recording_of(
        &self,
        file: &File,
        name: &str,
        media: &[String],
        nearby: &mut HashMap<PathBuf, RecordingIndex>,
    ) -> Result<PathBuf, Fault> {
        let folder = file.path.with_file_name("");
        if name.is_empty() {
            let linked = media.iter().find_map(|path| paths::locate(path, &folder).ok()?.canonicalize().ok());
            let by_name = || media.iter().find_map(|path| self.index.find(path, None, &file.path).ok());
            let beside = recording_index::only(&files::stem(&file.path), self.beside(file));
            return beside.or_else(|fault| linked.or_else(by_name).ok_or(fault));
        }
        if let [audio] = self.index.beside(&file.path, &files::stem_of(name))[..] {
            return Ok(audio.clone());
        }
        self.index.find(name, None, &file.path).or_else(|fault| {
            let index = nearby.entry(folder).or_insert_with(|| RecordingIndex::near(&file.path));
            if self.index.has(name) { Err(fault) } else { index.find(name, None, &file.path) }
        })
    }

    fn add_prompts(&mut self, manifest: &mut Manifest) {
        let prompts: Vec<&File> = self.inventory.files.iter().filter(|file| file.kind == FileType::Prompt).collect();
        let texts: Vec<_> = prompts.par_iter().map(|file| self.context.text(&file.path)).collect();
        let own: HashSet<PathBuf> = prompts.iter().map(|file| file.path.with_extension("")).collect();
        for (file, text) in prompts.into_iter().zip(texts) {
            let recordings: Vec<PathBuf> = self.beside(file).into_iter().cloned().collect();
            if recordings.is_empty() || is_absent_learners(file, &recordings, &own) {
                self.add_unpaired_text(file, text, manifest);
                continue;
            }
            let text = manifest.check(text);
            if let Some(text) = text.as_ref().filter(|_| recordings.iter().all(|it| it.parent() != file.path.parent()))
            {
                self.loose.push(LooseText { file: file.path.clone(), text: text.clone(), is_used: true });
            }
            for audio in recordings {
                let is_beside = audio.parent() == file.path.parent();
                let sidecars = self.sidecars.entry(audio).or_default();
                sidecars.has_fault |= text.is_none();
                // A speaker's own prompt goes before one that the class shares.
                if let Some(text) = text.as_ref().filter(|_| is_beside || sidecars.prompt.is_none()) {
                    sidecars.prompt = Some(PromptText { text: text.clone(), file: file.path.clone(), line: 1 });
                }
            }
        }
    }

    /// A text file without a recording of its name may list many prompts, or be about something else.
    fn add_unpaired_text(&mut self, file: &File, text: Result<String, Fault>, manifest: &mut Manifest) {
        let name = files::stem(&file.path).to_lowercase();
        match text {
            _ if file.origin == Origin::Inside && ABOUT_THE_FOLDER.iter().any(|it| name.starts_with(it)) => {}
            Ok(text) if !manifest.has_lists && self.is_prompt_list(&text) => {
                self.add_prompt_list(&file.path, &text, manifest)
            }
            _ if file.origin == Origin::Beside => {}
            // A corpus with lists keeps its lexicon and notes in such files.
            Ok(text) => {
                let is_used = manifest.has_lists && file.origin != Origin::Named;
                self.loose.push(LooseText { file: file.path.clone(), text, is_used });
            }
            Err(_) if manifest.has_lists && file.origin != Origin::Named => {}
            Err(fault) => manifest.faults.push(fault),
        }
    }

    /// Whether most lines start with the name of a recording.
    fn is_prompt_list(&self, text: &str) -> bool {
        let names = || lines(text).take(SAMPLE_LINES).filter_map(|(_, line)| line.split_once(separates));
        names().filter(|(name, _)| self.index.has(name)).count() * 2 > lines(text).take(SAMPLE_LINES).count()
    }

    fn add_prompt_list(&mut self, file: &Path, text: &str, manifest: &mut Manifest) {
        for (line, content) in lines(text) {
            let (name, prompt) = content.split_once(separates).unwrap_or((content, ""));
            let mut recordings: Vec<PathBuf> =
                self.index.beside(file, &files::stem_of(name)).into_iter().cloned().collect();
            if recordings.is_empty() || name.contains(['/', '\\']) {
                let audio = self.index.find(name, None, file).map_err(|fault| fault.at_line(line).in_file(file));
                recordings = manifest.check(audio).into_iter().collect();
            }
            for audio in recordings {
                let prompt = PromptText { text: prompt.to_owned(), file: file.to_owned(), line };
                self.sidecars.entry(audio).or_default().prompt.get_or_insert(prompt);
            }
        }
    }

    fn finish(self, manifest: &mut Manifest) {
        for text in self.loose.iter().filter(|text| !text.is_used) {
            let fault = Fault::new(NO_RECORDING).in_file(&text.file);
            manifest.faults.push(fault.fix("put an audio file of the same name beside it"));
        }
        let recordings =
            manifest.supervisions.iter().filter_map(|supervision| supervision.utterance.recording.as_ref());
        let listed: HashSet<PathBuf> = recordings.map(|recording| recording.path.with_extension("")).collect();
        let is_listed = |audio: &PathBuf| listed.contains(&audio.with_extension(""));
        let read = |(audio, sidecars): (&PathBuf, &Sidecars)| self.read_recording(audio, sidecars);
        let read: Vec<Manifest> = self.sidecars.par_iter().filter(|(audio, _)| !is_listed(audio)).map(read).collect();
        // All who share a faulty prompt have the one fault.
        let mut told = HashSet::new();
        for mut own in read {
            own.faults.retain(|fault| told.insert(fault.to_string()) || manifest.shared.recordings.is_empty());
            manifest.merge(own);
        }

        let usable = self.index.all();
        let alone = self.inventory.files.iter().filter(|file| {
            let is_used = is_listed(&file.path) || self.sidecars.contains_key(&file.path);
            file.origin != Origin::Beside && usable.contains(&file.path) && !is_used
        });
        let alone: Vec<&File> = alone.collect();
        if let (true, Some(first)) = (manifest.has_lists, alone.first()) {
            let text = format!("recordings without a usable row in any list: {}", alone.len());
            manifest.notes.push(crate::corpus::Remark::passed_over(text, "add a row for each").in_file(&first.path));
            return;
        }
        for file in alone {
            let remedy = format!(
                "write what is said in {}.txt beside it, or give all one prompt with --text",
                files::stem(&file.path)
            );
            manifest.faults.push(Fault::new("this recording has no prompt").in_file(&file.path).fix(remedy));
        }
    }

    fn read_recording(&self, audio: &Path, sidecars: &Sidecars) -> Manifest {
        let mut manifest = Manifest::default();
        let stem = files::stem(audio);
        let text = sidecars.prompt.as_ref().map(|prompt| prompt.text.as_str());
        if sidecars.has_fault {
            return manifest;
        }
        let is_timed = timed::read_recording(&sidecars.tiers, audio, text, self.context, &mut manifest);
        if let (false, Some(PromptText { text, file, line })) = (is_timed, &sidecars.prompt) {
            let prompt = self.context.prompt(text).map_err(|fault| fault.at_line(*line).in_file(file));
            manifest
                .add([prompt
                    .map(|prompt| Supervision::new(&stem, UNNAMED, prompt, file).with_audio(audio.to_owned(), None))]);
        }
        let split = speakers::split_by_folder(audio, &self.inventory.roots);
        manifest.supervisions.iter_mut().for_each(|supervision| supervision.facts.split = split);
        manifest
    }
}

/// Tells the prompt of a learner who handed in no recording from one that the class shares: the others have their own.
fn is_absent_learners(prompt: &File, recordings: &[PathBuf], prompts: &HashSet<PathBuf>) -> bool {
    let (folder, name) = (prompt.path.with_file_name(""), files::folder_name(&prompt.path).to_lowercase());
    let with_own =
        recordings.iter().filter(|audio| !audio.starts_with(&folder) && prompts.contains(&audio.with_extension("")));
    prompt.origin == Origin::Inside
        && with_own.count() * 2 >= recordings.len()
        && !PROMPT_FOLDERS.iter().any(|it| name.contains(it))
}

/// Of the listed utterances at `places`, the one whose list lies nearest to the file. Two weeks may use the same names.
fn nearest_to(file: &Path, places: &[usize], listed: &[Supervision]) -> Option<usize> {
    let shared_folders = |other: &Path| file.iter().zip(other).take_while(|(a, b)| a == b).count();
    places.iter().copied().max_by_key(|&place| shared_folders(&listed[place].file))
}

fn separates(character: char) -> bool {
    character.is_whitespace() || character == '|' || character == ','
}
