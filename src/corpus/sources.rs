//! Hands each file to its reader. Lists of utterances go first; the recordings that remain are paired by name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::draft::{Context, Draft, Found};
use super::inventory::{File, Inventory, Origin};
use super::kinds::{self, Kind};
use super::pairing::{self, Pool, Speakers};
use super::timed::{self, FiledTier, LabelFile};
use super::{kaldi, ompal, tables};
use crate::Result;
use crate::error::Fault;
use crate::formats::text::lines;
use crate::progress::Progress;

const SOUGHT: &str = "name a folder of audio with a .txt, .lab, TextGrid or ELAN file for each recording, \
    a CTM or HTK file, a Kaldi data folder, speechocean762, OMPAL, or a table of utterances or of scored segments";

const ABOUT_THE_FOLDER: [&str; 6] = ["readme", "license", "licence", "copying", "changelog", "notice"];

/// What is known of one recording that no list names.
#[derive(Default)]
struct Companions {
    tiers: Vec<FiledTier>,
    /// The prompt, and the file and line that it comes from.
    prompt: Option<(String, PathBuf, usize)>,
    /// A file that belongs to it could not be read, and has been named.
    has_fault: bool,
}

struct Pairing<'a> {
    inventory: &'a Inventory,
    pool: Pool,
    context: Context<'a>,
    companions: BTreeMap<PathBuf, Companions>,
}

pub fn read(sources: &[PathBuf], context: Context, found: &mut Found, progress: &dyn Progress) -> Result<()> {
    progress.start("Reading sources", 4);
    let inventory = Inventory::take(sources, context.options.encoding, found)?;
    let pool = Pool::new(inventory.paths(Kind::Audio).cloned());
    progress.advance(1)?;
    kaldi::read_all(&inventory, context, found);
    ompal::read_all(&inventory, &pool, context, found);
    let has_lists = tables::read_all(&inventory, &pool, context, found)
        || !inventory.kaldi_folders.is_empty()
        || inventory.paths(Kind::Ompal).next().is_some();
    progress.advance(1)?;
    let mut pairing = Pairing { inventory: &inventory, pool, context, companions: BTreeMap::new() };
    pairing.add_labels(found);
    progress.advance(1)?;
    pairing.add_prompts(has_lists, found);
    pairing.finish(has_lists, found);
    for file in inventory.files.iter().filter(|file| file.kind == Kind::Other && file.origin == Origin::Named) {
        found.faults.push(Fault::new("this is no kind of source that articula reads").in_file(&file.path).fix(SOUGHT));
    }
    if found.drafts.is_empty() && found.faults.is_empty() {
        let empty = |source| Fault::new("there is nothing here to import").in_file(source).fix(SOUGHT);
        found.faults.extend(sources.iter().map(empty));
    }
    progress.advance(1)
}

impl Pairing<'_> {
    /// The two files that the user named, if they are a recording and one other: they pair whatever their names.
    fn named_with(&self, file: &Path) -> Option<&PathBuf> {
        let named: Vec<&File> = self.inventory.files.iter().filter(|it| it.origin == Origin::Named).take(3).collect();
        let [first, second] = named[..] else { return None };
        let mut orders = [(first, second), (second, first)].into_iter();
        orders.find(|(audio, other)| audio.kind == Kind::Audio && other.path == file).map(|(audio, _)| &audio.path)
    }

    fn beside(&self, file: &File) -> Vec<&PathBuf> {
        let named = (file.origin == Origin::Named).then(|| self.named_with(&file.path)).flatten();
        named.map_or_else(|| self.pool.beside(&file.path, &kinds::stem(&file.path)), |audio| vec![audio])
    }

    fn add_labels(&mut self, found: &mut Found) {
        let read = |file| Some((file, timed::read_file(file, self.context)?));
        let files: Vec<(&File, Result<LabelFile, Fault>)> = self.inventory.files.par_iter().filter_map(read).collect();
        // Labels of a listed utterance are timed from its own start.
        let listed: HashMap<String, usize> =
            found.drafts.iter().zip(0..).map(|(it, at)| (it.utterance.id.clone(), at)).collect();
        let is_whole = |draft: &Draft| draft.utterance.recording.as_ref().is_none_or(|it| it.span.is_none());
        let mut of_listed: BTreeMap<usize, Vec<FiledTier>> = BTreeMap::new();
        let mut nearby: HashMap<PathBuf, Pool> = HashMap::new();
        for (file, outcome) in files {
            let Some(labels) = found.check(outcome) else {
                for audio in self.beside(file).into_iter().cloned().collect::<Vec<_>>() {
                    self.companions.entry(audio).or_default().has_fault = true;
                }
                continue;
            };
            for (name, tiers) in labels.recordings {
                let audio = self.recording_of(file, &name, &labels.media, &mut nearby);
                let id = if name.is_empty() { kinds::stem(&file.path) } else { name.clone() };
                let draft = listed.get(&id).or_else(|| listed.get(&pairing::stem_of(&id)));
                match (
                    draft.filter(|&&at| audio.is_err() || !is_whole(&found.drafts[at]) && !self.pool.has(&id)),
                    audio,
                ) {
                    (Some(&at), _) => of_listed.entry(at).or_default().extend(tiers),
                    (None, Ok(audio)) => self.companions.entry(audio).or_default().tiers.extend(tiers),
                    (None, Err(_)) if file.origin == Origin::Beside => {}
                    (None, Err(fault)) => found.faults.push(fault.in_file(&file.path)),
                }
            }
        }
        timed::add_to_listed(&of_listed, |audio| Some(&self.companions.get(audio)?.tiers[..]), self.context, found);
    }

    /// The recording that a label file names, links to or lies beside.
    fn recording_of(
        &self,
        file: &File,
        name: &str,
        media: &[String],
        nearby: &mut HashMap<PathBuf, Pool>,
    ) -> Result<PathBuf, Fault> {
        let folder = file.path.with_file_name("");
        if name.is_empty() {
            let linked = media.iter().find_map(|path| super::paths::locate(path, &folder).ok()?.canonicalize().ok());
            let by_name = || media.iter().find_map(|path| self.pool.find(path, None).ok());
            let beside = pairing::only(&kinds::stem(&file.path), self.beside(file));
            return beside.or_else(|fault| linked.or_else(by_name).ok_or(fault));
        }
        if let [audio] = self.pool.beside(&file.path, &pairing::stem_of(name))[..] {
            return Ok(audio.clone());
        }
        self.pool.find(name, None).or_else(|fault| {
            let pool =
                nearby.entry(folder).or_insert_with_key(|folder| Pool::new(super::inventory::audio_under(folder)));
            if self.pool.has(name) { Err(fault) } else { pool.find(name, None) }
        })
    }

    fn add_prompts(&mut self, has_lists: bool, found: &mut Found) {
        let prompts: Vec<&File> = self.inventory.files.iter().filter(|file| file.kind == Kind::Prompt).collect();
        let texts: Vec<_> = prompts.par_iter().map(|file| self.context.text(&file.path)).collect();
        for (file, text) in prompts.into_iter().zip(texts) {
            let recordings: Vec<PathBuf> = self.beside(file).into_iter().cloned().collect();
            if recordings.is_empty() {
                let name = kinds::stem(&file.path).to_lowercase();
                match text {
                    _ if file.origin == Origin::Inside && ABOUT_THE_FOLDER.iter().any(|it| name.starts_with(it)) => {}
                    Ok(text) if self.is_prompt_list(&text) && !has_lists => {
                        self.add_prompt_list(&file.path, &text, found)
                    }
                    // A corpus with lists keeps its lexicon and notes in such files.
                    _ if has_lists && file.origin != Origin::Named || file.origin == Origin::Beside => {}
                    Ok(_) => {
                        let fault = Fault::new("this prompt has no recording").in_file(&file.path);
                        found.faults.push(fault.fix("put an audio file of the same name beside it"));
                    }
                    Err(fault) => found.faults.push(fault),
                }
                continue;
            }
            let text = found.check(text);
            for audio in recordings {
                let is_beside = audio.parent() == file.path.parent();
                let companions = self.companions.entry(audio).or_default();
                companions.has_fault |= text.is_none();
                // A speaker's own prompt goes before one that the class shares.
                if let Some(text) = text.as_ref().filter(|_| is_beside || companions.prompt.is_none()) {
                    companions.prompt = Some((text.clone(), file.path.clone(), 1));
                }
            }
        }
    }

    /// Whether most lines start with the name of a recording.
    fn is_prompt_list(&self, text: &str) -> bool {
        let names = || lines(text).take(100).filter_map(|(_, line)| line.split_once(separates));
        names().filter(|(name, _)| self.pool.has(name)).count() * 2 > lines(text).take(100).count()
    }

    fn add_prompt_list(&mut self, file: &Path, text: &str, found: &mut Found) {
        for (line, content) in lines(text) {
            let (name, prompt) = content.split_once(separates).unwrap_or((content, ""));
            let mut recordings: Vec<PathBuf> =
                self.pool.beside(file, &pairing::stem_of(name)).into_iter().cloned().collect();
            if recordings.is_empty() || name.contains(['/', '\\']) {
                let audio = self.pool.find(name, None).map_err(|fault| fault.at_line(line).in_file(file));
                recordings = found.check(audio).into_iter().collect();
            }
            for audio in recordings {
                self.companions.entry(audio).or_default().prompt.get_or_insert((
                    prompt.to_owned(),
                    file.to_owned(),
                    line,
                ));
            }
        }
    }

    fn finish(self, has_lists: bool, found: &mut Found) {
        let recordings = found.drafts.iter().filter_map(|draft| draft.utterance.recording.as_ref());
        let listed: HashSet<PathBuf> = recordings.map(|recording| recording.path.with_extension("")).collect();
        let is_listed = |audio: &PathBuf| listed.contains(&audio.with_extension(""));
        let speakers = Speakers::of(self.companions.keys(), &self.inventory.roots);
        let read = |(audio, companions): (&PathBuf, &Companions)| self.read_recording(audio, companions, &speakers);
        let read: Vec<Found> = self.companions.par_iter().filter(|(audio, _)| !is_listed(audio)).map(read).collect();
        read.into_iter().for_each(|own| found.merge(own));

        let usable = self.pool.all();
        let alone = self.inventory.files.iter().filter(|file| {
            let is_used = is_listed(&file.path) || self.companions.contains_key(&file.path);
            file.origin != Origin::Beside && usable.contains(&file.path) && !is_used
        });
        let alone: Vec<&File> = alone.collect();
        if let (true, Some(first)) = (has_lists, alone.first()) {
            found.notes.push(format!(
                "recordings without a usable row in any list: {}, such as {}",
                alone.len(),
                first.path.display()
            ));
            return;
        }
        for file in alone {
            let remedy = format!("write what is said in {}.txt beside it", kinds::stem(&file.path));
            found.faults.push(Fault::new("this recording has no prompt").in_file(&file.path).fix(remedy));
        }
    }

    fn read_recording(&self, audio: &Path, companions: &Companions, speakers: &Speakers) -> Found {
        let mut found = Found::default();
        let ((speaker, split), stem) = (speakers.get(audio), kinds::stem(audio));
        let text = companions.prompt.as_ref().map(|(text, ..)| text.as_str());
        if companions.has_fault {
            return found;
        }
        let is_timed = timed::read_recording(&companions.tiers, audio, speaker, text, self.context, &mut found);
        if let (false, Some((text, file, line))) = (is_timed, &companions.prompt) {
            let prompt = self.context.prompt(text).map_err(|fault| fault.at_line(*line).in_file(file));
            found.add([
                prompt.map(|prompt| Draft::new(&stem, speaker, prompt, file).with_audio(audio.to_owned(), None))
            ]);
        }
        found.drafts.iter_mut().for_each(|draft| draft.split = split);
        found
    }
}

fn separates(character: char) -> bool {
    character.is_whitespace() || character == '|' || character == ','
}
