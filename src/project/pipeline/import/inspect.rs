//! Opens each recording once, to know that it holds sound that can be scored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use crate::audio::sound;
use crate::corpus::{Recording, Remark, SourceData};
use crate::error::Fault;
use crate::progress::Progress;
use crate::project::store::recordings::{Index, RecordingInfo};
use crate::segments::scorer;
use crate::{Error, Result};

/// An end this far past the recording's is only rounded.
const OVERRUN_SECONDS: f64 = 0.5;

/// Fingerprints the recordings and leaves out the utterances without a usable one.
/// Gives what is now known of each file, and the seconds of speech.
pub fn inspect(data: &mut SourceData, known: &Index, progress: &dyn Progress) -> Result<(Index, f64)> {
    let SourceData { corpus, faults, notes, leftovers, .. } = data;
    let paths: BTreeSet<&PathBuf> =
        corpus.utterances.iter().filter_map(|it| Some(&it.recording.as_ref()?.path)).collect();
    progress.start("Checking recordings", paths.len() as u64);
    let inspected =
        paths.into_par_iter().map(|path| progress.advance(1).map(|()| (path.clone(), RecordingInfo::of(path, known))));
    let (mut index, mut failures) = (Index::new(), BTreeMap::new());
    for (path, outcome) in inspected.collect::<Result<Vec<_>>>()? {
        match outcome {
            Ok(info) => drop(index.insert(path, info)),
            Err(Error::Input(fault)) => drop(failures.insert(path, fault)),
            Err(Error::File { source, .. }) => drop(failures.insert(path.clone(), Fault::new(source).in_file(path))),
            Err(other) => return Err(other),
        }
    }
    faults.extend(failures.values().cloned());
    notes.extend(
        index.iter().filter_map(|(path, info)| Some(Remark::caveat(sound::missing_band(info.rate)?).in_file(path))),
    );
    let unnamed = corpus.utterances.iter().filter_map(|it| it.recording.as_ref()).filter(|it| it.channel.is_none());
    let mixed: BTreeSet<&PathBuf> =
        unnamed.map(|it| &it.path).filter(|path| index.get(*path).is_some_and(|info| info.has_two_voices)).collect();
    notes.extend(mixed.into_iter().map(|path| Remark::caveat(sound::TWO_VOICES).in_file(path)));
    let mut total = 0.0;
    corpus.utterances.retain_mut(|utterance| {
        let Some(recording) = &mut utterance.recording else { return true };
        let Some((path, info)) = index.get_key_value(&recording.path) else {
            let fault = failures[&recording.path].clone();
            leftovers.reject(utterance, fault);
            return false;
        };
        if recording.span.is_some_and(|span| span.start < info.seconds && span.end > info.seconds + OVERRUN_SECONDS) {
            let text = "utterances that end after their recordings are cut there";
            notes
                .push(Remark::guess(text, "check that the times are in seconds").in_file(path).naming([&utterance.id]));
        }
        let fitted = fit(recording, info, &utterance.id);
        let fitted = fitted.and_then(|seconds| scorer::check_size(utterance, seconds).map(|()| seconds));
        let reject = |fault: Fault| {
            faults.push(fault.clone());
            leftovers.reject(utterance, fault);
        };
        fitted.map(|seconds| total += seconds).map_err(|fault| fault.in_file(path)).map_err(reject).is_ok()
    });
    let speaking: BTreeSet<&String> = corpus.utterances.iter().map(|utterance| &utterance.speaker).collect();
    corpus.speakers.retain(|name, _| speaking.contains(name));
    Ok((index, total))
}

/// Ties the utterance to its file's content, and gives its length in seconds.
fn fit(recording: &mut Recording, info: &RecordingInfo, id: &str) -> Result<f64, Fault> {
    recording.fingerprint = info.fingerprint;
    recording.channel.map_or(Ok(()), |channel| sound::check_channel(channel, info.channels))?;
    let mut seconds = info.seconds;
    if let Some(span) = &mut recording.span {
        if span.start >= info.seconds {
            let cause = format!("\"{id}\" starts at {} s, but the recording ends at {:.2} s", span.start, info.seconds);
            return Err(Fault::new(cause).fix("check that the times are in seconds and belong to this recording"));
        }
        span.end = span.end.min(info.seconds);
        seconds = span.end - span.start;
    }
    Ok(seconds)
}
