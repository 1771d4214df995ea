//! Opens each recording once, to know that it holds sound and to notice when it is replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::audio::sound;
use crate::corpus::{Recording, SourceData};
use crate::error::{AtPath, Fault};
use crate::limits::MAX_UTTERANCE_SECONDS;
use crate::progress::Progress;
use crate::{Error, Result, storage};

pub type Index = BTreeMap<PathBuf, Facts>;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Facts {
    /// While this stays the same, the file is not read again.
    version: u64,
    fingerprint: u64,
    rate: u32,
    seconds: f64,
}

fn version(file: &Metadata) -> u64 {
    // Unlike the time of modification, these cannot be kept when a file is replaced.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.ctime(), file.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = file.created().ok();
    storage::fingerprint(&(file.len(), file.modified().ok().map(|time| format!("{time:?}")), identity))
}

fn facts(path: &Path, known: &Index) -> Result<Facts> {
    if path.to_str().is_none() {
        return Err(Fault::new("the path is not valid Unicode").in_file(path).fix("rename the file").into());
    }
    let version = version(&std::fs::metadata(path).at(path)?);
    if let Some(facts) = known.get(path).filter(|facts| facts.version == version) {
        return Ok(*facts);
    }
    let probe = sound::probe(path)?;
    let (mut file, mut hash) = (BufReader::with_capacity(1 << 16, File::open(path).at(path)?), Xxh3::new());
    while let piece @ [_, ..] = file.fill_buf().at(path)? {
        hash.update(piece);
        let length = piece.len();
        file.consume(length);
    }
    Ok(Facts { version, fingerprint: hash.digest(), rate: probe.rate, seconds: probe.seconds })
}

/// Fingerprints the recordings and leaves out the utterances without a usable one.
/// Gives what is now known of each file, and the seconds of speech.
pub fn inspect(reading: &mut SourceData, known: &Index, progress: &dyn Progress) -> Result<(Index, f64)> {
    let SourceData { corpus, faults, notes, .. } = reading;
    let paths: BTreeSet<&PathBuf> =
        corpus.utterances.iter().filter_map(|it| Some(&it.recording.as_ref()?.path)).collect();
    progress.start("Checking recordings", paths.len() as u64);
    let inspected = paths.into_par_iter().map(|path| progress.advance(1).map(|()| (path.clone(), facts(path, known))));
    let mut index = Index::new();
    for (path, outcome) in inspected.collect::<Result<Vec<_>>>()? {
        match outcome {
            Ok(facts) => drop(index.insert(path, facts)),
            Err(Error::Input(fault)) => faults.push(fault),
            Err(Error::File { source, .. }) => faults.push(Fault::new(source).in_file(path)),
            Err(other) => return Err(other),
        }
    }
    let narrow = index.iter().filter_map(|(path, facts)| Some((sound::missing_band(facts.rate)?, path)));
    let mut by_rate: BTreeMap<String, Vec<&PathBuf>> = BTreeMap::new();
    narrow.for_each(|(note, path)| by_rate.entry(note).or_default().push(path));
    for (note, paths) in by_rate {
        let others = if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { String::new() };
        notes.push(format!("{}{others}: {note}", paths[0].display()));
    }
    let mut total = 0.0;
    corpus.utterances.retain_mut(|utterance| {
        let Some(recording) = &mut utterance.recording else { return true };
        let Some(facts) = index.get(&recording.path) else { return false };
        let fitted = fit(recording, facts, &utterance.id);
        fitted.map(|seconds| total += seconds).map_err(|fault| faults.push(fault.in_file(&recording.path))).is_ok()
    });
    let speaking: BTreeSet<&String> = corpus.utterances.iter().map(|utterance| &utterance.speaker).collect();
    corpus.speakers.retain(|name, _| speaking.contains(name));
    Ok((index, total))
}

/// Ties the utterance to its file's content, and gives its length in seconds.
fn fit(recording: &mut Recording, facts: &Facts, id: &str) -> Result<f64, Fault> {
    recording.fingerprint = facts.fingerprint;
    let mut seconds = facts.seconds;
    if let Some(span) = &mut recording.span {
        if span.start >= facts.seconds {
            let cause =
                format!("\"{id}\" starts at {} s, but the recording ends at {:.2} s", span.start, facts.seconds);
            return Err(Fault::new(cause).fix("check that the times are in seconds and belong to this recording"));
        }
        span.end = span.end.min(facts.seconds);
        seconds = span.end - span.start;
    }
    if seconds > MAX_UTTERANCE_SECONDS {
        let cause = format!("\"{id}\" lasts {seconds:.0} s, and an utterance may last {MAX_UTTERANCE_SECONDS} s");
        return Err(Fault::new(cause).fix("mark its sentences in a TextGrid, or cut the recording"));
    }
    Ok(seconds)
}
