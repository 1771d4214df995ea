//! Finds the archives of posteriors that go with a data folder, and each utterance's place in them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::corpus::file_type::{self, FileType};
use crate::corpus::inventory::{Inventory, Origin};
use crate::corpus::manifest::Manifest;
use crate::corpus::options::Context;
use crate::corpus::posteriors::{Archive, EXPECTED, Entry, Model, phone_list_near};
use crate::corpus::{files, paths};
use crate::error::Fault;
use crate::formats::kaldi::{self, Value};
use crate::formats::text::lines;

/// Says what an archive without a data folder holds, and what is needed.
pub fn without_prompts(path: &Path) -> Fault {
    let first = Archive::open(path).and_then(|archive| kaldi::entries(&archive.bytes).next().transpose());
    let fault = first.map(|entry| {
        let kind = entry.map_or_else(|| "no entry".to_owned(), |entry| entry.value.kind());
        Fault::new(format!("found {kind}, where frame posteriors beside a Kaldi data folder were expected"))
            .fix(format!("{EXPECTED}, and name the folder with their text and utt2spk as another SOURCE"))
    });
    fault.unwrap_or_else(|fault| fault).in_file(path)
}

/// The posteriors that go with a data folder, by utterance, unless it is to be read from its audio.
pub fn index(
    folder: &Path,
    inventory: &Inventory,
    context: Context,
    manifest: &mut Manifest,
) -> Result<Option<HashMap<String, Entry>>, Fault> {
    let named = |kind| {
        inventory
            .files
            .iter()
            .filter(move |file| file.kind == kind && file.origin == Origin::Named)
            .map(|file| file.path.clone())
    };
    let has_audio = folder.join("wav.scp").is_file();
    let mut files = named(FileType::KaldiArchive).collect_vec();
    if files.is_empty() {
        // Beside audio, only a name tells posteriors from the features that a recipe leaves there.
        let holds_posteriors = |path: &PathBuf| {
            let stem = files::stem(path).to_lowercase();
            let is_named_so = ["post", "prob", "lpp"].iter().any(|word| stem.contains(word));
            let is_archive = files::extension(path) == "scp"
                || file_type::of(path, context.options.encoding) == Ok(FileType::KaldiArchive);
            is_archive
                && (is_named_so
                    || !stem.starts_with("cmvn")
                        && stem != "wav"
                        && (!has_audio || folder.join("phones.txt").is_file() && stem != "feats"))
        };
        files = std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.is_file())
            .filter(holds_posteriors)
            .sorted()
            .collect();
    }
    let Some(first) = files.first() else { return Ok(None) };
    let list = named(FileType::PhoneList)
        .next()
        .or_else(|| phone_list_near(folder))
        .or_else(|| phone_list_near(&first.with_file_name("")));
    let unlisted = || {
        Fault::new("no phone list says what the archive's columns are")
            .in_file(first)
            .fix("put the model's phones.txt beside it")
    };
    let model = Arc::new(Model::read(list.ok_or_else(unlisted)?, folder, context, &mut manifest.notes)?);
    let mut index = HashMap::new();
    let mut archives: HashMap<PathBuf, Arc<Archive>> = HashMap::new();
    let mut add = |key: &str, archive: &Arc<Archive>, offset: usize, value: &Value| {
        let fits = model.by_phone(value).map_err(|fault| Fault { cause: format!("{key}: {}", fault.cause), ..fault });
        fits.map(|_| {
            drop(index.insert(key.to_owned(), Entry { archive: archive.clone(), offset, model: model.clone() }))
        })
    };
    let (scripts, plain): (Vec<_>, Vec<_>) = files.iter().partition(|path| files::extension(path) == "scp");
    for script in scripts {
        for (line, content) in lines(&context.text(script)?) {
            let (key, place) = content.split_once(char::is_whitespace).unwrap_or((content, ""));
            let (file, offset) = kaldi::location(place.trim());
            let outcome = paths::locate(file, folder).and_then(|path| {
                let archive = archives.get(&path).cloned().map_or_else(|| Archive::open(&path), Ok)?;
                archives.insert(path, archive.clone());
                add(key, &archive, offset, &kaldi::value_at(&archive.bytes, offset)?)
            });
            manifest.check(outcome.map_err(|fault| fault.at_line(line).in_file(script)));
        }
    }
    for path in plain.into_iter().filter(|&path| !archives.contains_key(path)) {
        let archive = Archive::open(path)?;
        for entry in kaldi::entries(&archive.bytes) {
            let outcome = entry.and_then(|entry| add(&entry.key, &archive, entry.offset, &entry.value));
            manifest.check(outcome.map_err(|fault| fault.in_file(path)));
        }
    }
    if index.is_empty() {
        return Err(Fault::new("no entry holds frame posteriors").in_file(first).fix(EXPECTED));
    }
    Ok(Some(index))
}
