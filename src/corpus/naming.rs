//! One name for each speaker and each utterance. The names follow from the sources alone.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Remark;
use super::homework::MoodleEntry;
use super::manifest::{Manifest, Supervision};
use super::words::folded;

/// A speaker whose name was typed in two ways could otherwise be both trained and tested on.
pub fn merge_spellings(manifest: &mut Manifest) {
    let counts = manifest.supervisions.iter().map(|supervision| &supervision.utterance.speaker).counts();
    let commonest_first = counts.into_iter().sorted_by_key(|&(name, count)| (Reverse(count), name));
    let (mut usual, mut renamed) = (HashMap::new(), HashMap::new());
    for (name, _) in commonest_first {
        let kept: &String = usual.entry(folded(name)).or_insert(name);
        if kept != name {
            let remark = Remark::guess(
                "names that differ only in how they were typed are one speaker",
                "rename one if they are two people",
            );
            manifest.notes.push(remark.naming([format!("\"{name}\" is taken to be \"{kept}\"")]));
            renamed.insert(name.clone(), kept.clone());
        }
    }
    let kept_names: HashMap<String, String> = usual.into_iter().map(|(key, name)| (key, name.clone())).collect();
    for supervision in &mut manifest.supervisions {
        if let Some(kept) = renamed.get(&supervision.utterance.speaker) {
            supervision.utterance.speaker.clone_from(kept);
        }
    }
    for missing in &mut manifest.leftovers.missing {
        missing.speaker = kept_names.get(&folded(&missing.speaker)).unwrap_or(&missing.speaker).clone();
    }
}

/// Where one speaker has a name twice, the folders that differ go before it. Where speakers share a name, as a class
/// reading one list does, the speaker goes before that: `ann_week2_01`.
pub fn make_ids_unique(manifest: &mut Manifest) {
    drop_repeats(manifest);
    let supervisions = &mut manifest.supervisions;
    let utterances = || supervisions.iter().map(|supervision| &supervision.utterance);
    let namesakes = utterances().map(|it| (&it.id, &it.speaker)).zip(0_usize..).into_group_map();
    let speakers_of_id = namesakes.keys().map(|&(id, _)| id).counts();
    let mut ids = vec![String::new(); supervisions.len()];
    for (&(id, speaker), members) in &namesakes {
        let places = members.iter().map(|&member| place(&supervisions[member])).collect_vec();
        for (&member, folders) in members.iter().zip(distinguishing_parts(&places)) {
            let speaker = (speakers_of_id[id] > 1).then_some(speaker);
            ids[member] = speaker.into_iter().chain(&folders).chain([id]).join("_");
        }
    }
    // A name that was put together may be one that the source has too.
    let mut taken = HashSet::new();
    for (supervision, id) in supervisions.iter_mut().zip(ids) {
        let mut numbered = std::iter::once(id.clone()).chain((2..).map(|number| format!("{id}_{number}")));
        supervision.utterance.id = numbered.find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
}

/// Where the utterance lies: its recording or, without one, the folder of the list that names it.
fn place(supervision: &Supervision) -> PathBuf {
    match &supervision.utterance.recording {
        Some(recording) => {
            // Moodle's number differs each week, and would make a poor name.
            let path = recording.path.with_extension("");
            match MoodleEntry::above(&path) {
                Some(entry) => {
                    let under = path.iter().skip(entry.download.iter().count() + 1);
                    entry.download.join(entry.rest.trim_end_matches('_')).join(under.collect::<PathBuf>())
                }
                None => path,
            }
        }
        None => supervision.file.with_file_name(""),
    }
}

/// One name, speaker and place are one utterance, listed twice.
fn drop_repeats(manifest: &mut Manifest) {
    let mut seen = HashSet::new();
    manifest.supervisions.retain(|supervision| {
        let utterance = &supervision.utterance;
        let is_new = seen.insert((utterance.id.clone(), utterance.speaker.clone(), place(supervision)));
        if !is_new {
            let fault = supervision.fault(format!("an utterance named \"{}\" was read already", utterance.id));
            manifest.faults.push(fault.fix("give each of a speaker's utterances a name of its own"));
        }
        is_new
    });
}

/// For each of these distinct paths, the fewest parts before their common end that tell it from the others.
fn distinguishing_parts(paths: &[PathBuf]) -> Vec<Vec<String>> {
    if paths.len() == 1 {
        return vec![Vec::new()];
    }
    let upwards = |path: &Path| path.iter().skip(1).map(|part| part.to_string_lossy().into_owned()).collect_vec();
    let paths = paths.iter().map(|path| upwards(path).into_iter().rev().collect_vec()).collect_vec();
    let depth = paths.iter().map(Vec::len).max().unwrap_or(0);
    let common = (0..depth).take_while(|&level| paths.iter().map(|parts| parts.get(level)).all_equal()).count();
    let parts_up_to = |end: usize| paths.iter().map(move |parts| &parts[common..end.min(parts.len())]);
    let end = (common..depth).find(|&end| parts_up_to(end).all_unique()).unwrap_or(depth);
    parts_up_to(end).map(|parts| parts.iter().rev().cloned().collect()).collect()
}
