//! Hands each file to its reader. Lists of utterances go first; the recordings that remain are paired by name.

mod timed;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{kaldi, ompal, tables};
use crate::Result;
use crate::corpus::file_type::FileType;
use crate::corpus::inventory::{self, File, Inventory, Origin};
use crate::corpus::manifest::{Manifest, Supervision};
use crate::corpus::options::Context;
use crate::corpus::recording_index::{self, RecordingIndex, Speakers};
use crate::corpus::{files, paths};
use crate::error::Fault;
use crate::formats::text::lines;
use crate::progress::Progress;
use timed::{FileTier, LabelFile};

const SOUGHT: &str = "name a folder of audio with a .txt, .lab, TextGrid or ELAN file for each recording, \
    a CTM or HTK file, a Kaldi data folder, speechocean762, OMPAL, or a table of utterances or of scored segments";

const ABOUT_THE_FOLDER: [&str; 6] = ["readme", "license", "licence", "copying", "changelog", "notice"];

/// What is known of one recording that no list names.
#[derive(Default)]
struct Sidecars {
    tiers: Vec<FileTier>,
    /// The prompt, and the file and line that it comes from.
    prompt: Option<(String, PathBuf, usize)>,
    /// A file that belongs to it could not be read, and has been named.
    has_fault: bool,
}

struct Pairing<'a> {
    inventory: &'a Inventory,
    index: RecordingIndex,
    context: Context<'a>,
    sidecars: BTreeMap<PathBuf, Sidecars>,
}

pub fn read(sources: &[PathBuf], context: Context, manifest: &mut Manifest, progress: &dyn Progress) -> Result<()> {
    progress.start("Reading sources", 4);
    let inventory = Inventory::take(sources, context.options.encoding, manifest)?;
    let index = RecordingIndex::new(inventory.paths(FileType::Audio).cloned());
    progress.advance(1)?;
    kaldi::read_all(&inventory, context, manifest);
    ompal::read_all(&inventory, &index, context, manifest);
    let has_lists = tables::read_all(&inventory, &index, context, manifest)
        || !inventory.kaldi_folders.is_empty()
        || inventory.paths(FileType::Ompal).next().is_some();
    progress.advance(1)?;
    let mut pairing = Pairing { inventory: &inventory, index, context, sidecars: BTreeMap::new() };
    pairing.add_labels(manifest);
    progress.advance(1)?;
    pairing.add_prompts(has_lists, manifest);
    pairing.finish(has_lists, manifest);
    for file in inventory.files.iter().filter(|file| file.kind == FileType::Other && file.origin == Origin::Named) {
        manifest
            .faults
            .push(Fault::new("this is no kind of source that articula reads").in_file(&file.path).fix(SOUGHT));
    }
    if manifest.supervisions.is_empty() && manifest.faults.is_empty() {
        let empty = |source| Fault::new("there is nothing here to import").in_file(source).fix(SOUGHT);
        manifest.faults.extend(sources.iter().map(empty));
    }
    progress.advance(1)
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
        // Labels of a listed utterance are timed from its own start.
        let listed: HashMap<String, usize> =
            manifest.supervisions.iter().zip(0..).map(|(it, at)| (it.utterance.id.clone(), at)).collect();
        let is_whole =
            |supervision: &Supervision| supervision.utterance.recording.as_ref().is_none_or(|it| it.span.is_none());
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
                let supervision = listed.get(&id).or_else(|| listed.get(&files::stem_of(&id)));
                match (
                    supervision
                        .filter(|&&at| audio.is_err() || !is_whole(&manifest.supervisions[at]) && !self.index.has(&id)),
                    audio,
                ) {
                    (Some(&at), _) => of_listed.entry(at).or_default().extend(tiers),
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
            let by_name = || media.iter().find_map(|path| self.index.find(path, None).ok());
            let beside = recording_index::only(&files::stem(&file.path), self.beside(file));
            return beside.or_else(|fault| linked.or_else(by_name).ok_or(fault));
        }
        if let [audio] = self.index.beside(&file.path, &files::stem_of(name))[..] {
            return Ok(audio.clone());
        }
        self.index.find(name, None).or_else(|fault| {
            let index =
                nearby.entry(folder).or_insert_with_key(|folder| RecordingIndex::new(inventory::audio_under(folder)));
            if self.index.has(name) { Err(fault) } else { index.find(name, None) }
        })
    }

    fn add_prompts(&mut self, has_lists: bool, manifest: &mut Manifest) {
        let prompts: Vec<&File> = self.inventory.files.iter().filter(|file| file.kind == FileType::Prompt).collect();
        let texts: Vec<_> = prompts.par_iter().map(|file| self.context.text(&file.path)).collect();
        for (file, text) in prompts.into_iter().zip(texts) {
            let recordings: Vec<PathBuf> = self.beside(file).into_iter().cloned().collect();
            if recordings.is_empty() {
                let name = files::stem(&file.path).to_lowercase();
                match text {
                    _ if file.origin == Origin::Inside && ABOUT_THE_FOLDER.iter().any(|it| name.starts_with(it)) => {}
                    Ok(text) if self.is_prompt_list(&text) && !has_lists => {
                        self.add_prompt_list(&file.path, &text, manifest)
                    }
                    // A corpus with lists keeps its lexicon and notes in such files.
                    _ if has_lists && file.origin != Origin::Named || file.origin == Origin::Beside => {}
                    Ok(_) => {
                        let fault = Fault::new("this prompt has no recording").in_file(&file.path);
                        manifest.faults.push(fault.fix("put an audio file of the same name beside it"));
                    }
                    Err(fault) => manifest.faults.push(fault),
                }
                continue;
            }
            let text = manifest.check(text);
            for audio in recordings {
                let is_beside = audio.parent() == file.path.parent();
                let sidecars = self.sidecars.entry(audio).or_default();
                sidecars.has_fault |= text.is_none();
                // A speaker's own prompt goes before one that the class shares.
                if let Some(text) = text.as_ref().filter(|_| is_beside || sidecars.prompt.is_none()) {
                    sidecars.prompt = Some((text.clone(), file.path.clone(), 1));
                }
            }
        }
    }

    /// Whether most lines start with the name of a recording.
    fn is_prompt_list(&self, text: &str) -> bool {
        let names = || lines(text).take(100).filter_map(|(_, line)| line.split_once(separates));
        names().filter(|(name, _)| self.index.has(name)).count() * 2 > lines(text).take(100).count()
    }

    fn add_prompt_list(&mut self, file: &Path, text: &str, manifest: &mut Manifest) {
        for (line, content) in lines(text) {
            let (name, prompt) = content.split_once(separates).unwrap_or((content, ""));
            let mut recordings: Vec<PathBuf> =
                self.index.beside(file, &files::stem_of(name)).into_iter().cloned().collect();
            if recordings.is_empty() || name.contains(['/', '\\']) {
                let audio = self.index.find(name, None).map_err(|fault| fault.at_line(line).in_file(file));
                recordings = manifest.check(audio).into_iter().collect();
            }
            for audio in recordings {
                self.sidecars.entry(audio).or_default().prompt.get_or_insert((
                    prompt.to_owned(),
                    file.to_owned(),
                    line,
                ));
            }
        }
    }

    fn finish(self, has_lists: bool, manifest: &mut Manifest) {
        let recordings =
            manifest.supervisions.iter().filter_map(|supervision| supervision.utterance.recording.as_ref());
        let listed: HashSet<PathBuf> = recordings.map(|recording| recording.path.with_extension("")).collect();
        let is_listed = |audio: &PathBuf| listed.contains(&audio.with_extension(""));
        let speakers = Speakers::of(self.sidecars.keys(), &self.inventory.roots);
        let read = |(audio, sidecars): (&PathBuf, &Sidecars)| self.read_recording(audio, sidecars, &speakers);
        let read: Vec<Manifest> = self.sidecars.par_iter().filter(|(audio, _)| !is_listed(audio)).map(read).collect();
        read.into_iter().for_each(|own| manifest.merge(own));

        let usable = self.index.all();
        let alone = self.inventory.files.iter().filter(|file| {
            let is_used = is_listed(&file.path) || self.sidecars.contains_key(&file.path);
            file.origin != Origin::Beside && usable.contains(&file.path) && !is_used
        });
        let alone: Vec<&File> = alone.collect();
        if let (true, Some(first)) = (has_lists, alone.first()) {
            manifest.notes.push(format!(
                "recordings without a usable row in any list: {}, such as {}",
                alone.len(),
                first.path.display()
            ));
            return;
        }
        for file in alone {
            let remedy = format!("write what is said in {}.txt beside it", files::stem(&file.path));
            manifest.faults.push(Fault::new("this recording has no prompt").in_file(&file.path).fix(remedy));
        }
    }

    fn read_recording(&self, audio: &Path, sidecars: &Sidecars, speakers: &Speakers) -> Manifest {
        let mut manifest = Manifest::default();
        let ((speaker, split), stem) = (speakers.get(audio), files::stem(audio));
        let text = sidecars.prompt.as_ref().map(|(text, ..)| text.as_str());
        if sidecars.has_fault {
            return manifest;
        }
        let is_timed = timed::read_recording(&sidecars.tiers, audio, speaker, text, self.context, &mut manifest);
        if let (false, Some((text, file, line))) = (is_timed, &sidecars.prompt) {
            let prompt = self.context.prompt(text).map_err(|fault| fault.at_line(*line).in_file(file));
            manifest
                .add([prompt
                    .map(|prompt| Supervision::new(&stem, speaker, prompt, file).with_audio(audio.to_owned(), None))]);
        }
        manifest.supervisions.iter_mut().for_each(|supervision| supervision.split = split);
        manifest
    }
}

fn separates(character: char) -> bool {
    character.is_whitespace() || character == '|' || character == ','
}
