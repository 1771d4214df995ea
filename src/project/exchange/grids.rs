//! One TextGrid per utterance, and reading it back.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::Request;
use super::destination::check_saved;
use super::file::{ExportedFile, Row};
use super::key::Key;
use super::returned::Reconciler;
use super::snapshot::{Snapshot, VERDICT};
use crate::assessment::Verdict;
use crate::corpus::{Label, Utterance};
use crate::error::Fault;
use crate::formats::text::{self, Encoding};
use crate::formats::textgrid::{self, IntervalTier, Stretch};
use crate::formats::tiers::Tier;
use crate::progress::Progress;
use crate::project::journal::identity::{Digest, milliseconds};
use crate::project::store::recordings::Recordings;
use crate::segments::schema::Column;
use crate::{Error, Result, storage};

const WORDS: &str = "words";
const PHONES: &str = "phones";
const LABELS: &str = "label";
const HEARD: &str = "heard";
const HEARD_TONES: &str = "heard tones";
const NOTES: &str = "notes";
const FLAGGED: &str = "flagged";
const ERRORS: &str = "error";
const INSERTED: [&str; 2] = ["inserted before", "inserted after"];
const KEYS: &str = "articula";
const KEYS_NOTE: &str = "Do not edit this tier: articula uses it to find your changes.";

/// Each phone's share of an utterance that has neither times nor sound, in milliseconds.
const NOMINAL_LENGTH: i64 = 100;
const LONGEST_STEM: usize = 200;

pub fn write(snapshot: &Snapshot, request: &Request, progress: &dyn Progress) -> Result<usize> {
    if request.out.exists() && !request.out.is_dir() {
        return Err(Error::Protected(Fault::new("TextGrids need a folder").in_file(&request.out).fix("name a folder")));
    }
    let names = snapshot.utterances.iter().map(|(index, _)| snapshot.utterance(*index).id.as_str());
    let paths = stems(names).map(|stem| request.out.join(stem + ".TextGrid")).collect_vec();
    if !request.force {
        check_replaceable(snapshot, &paths)?;
    }
    progress.start("Exporting", paths.len() as u64);
    let recordings = snapshot.corpus.project().recordings();
    snapshot.utterances.par_iter().zip(&paths).try_for_each(|(utterance, path)| {
        let text = grid(snapshot, utterance, &recordings, progress)?;
        if !std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
            storage::replace(path, text.as_bytes())?;
        }
        progress.advance(1)
    })?;
    Ok(paths.len())
}

/// A grid's keys tell all that was changed in it, so its folder needs no ledger.
fn check_replaceable(snapshot: &Snapshot, paths: &[PathBuf]) -> Result<()> {
    let taken = paths.iter().filter(|path| path.exists()).collect_vec();
    if taken.is_empty() {
        return Ok(());
    }
    let reconciler = Reconciler::new(snapshot.corpus.project())?;
    let check = |path: &&PathBuf| match ExportedFile::read(path, text::UTF_8)? {
        Some(file) => check_saved(&reconciler, &file),
        None => {
            let fault = Fault::new("a TextGrid that articula did not write is in the way").in_file(path);
            Err(Error::Protected(fault.fix("choose another folder, or add --force to replace it")))
        }
    };
    taken.par_iter().map(check).find_first(Result::is_err).unwrap_or(Ok(()))
}

/// File names that stay inside the folder, and differ also where case does not count.
fn stems<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let mut taken = HashSet::new();
    names.map(move |name| {
        let safe = name.replace(|character: char| character.is_control() || r#"/\:*?"<>|"#.contains(character), "_");
        let stem = safe[..safe.floor_char_boundary(LONGEST_STEM)].trim_start_matches('.').to_owned();
        if !stem.is_empty() && taken.insert(stem.to_lowercase()) {
            stem
        } else {
            format!("{stem}-{}", Digest::of(name))
        }
    })
}

/// Times are those of the whole sound file, so that Praat can show the two together.
fn grid(
    snapshot: &Snapshot,
    utterance: &(usize, Range<usize>),
    recordings: &Recordings,
    progress: &dyn Progress,
) -> Result<String> {
    let (project, segments, rows) = (snapshot.corpus.project(), &snapshot.segments, &utterance.1);
    let Utterance { id: name, recording, .. } = snapshot.utterance(utterance.0);
    let (recording, mut keys) = (recording.as_ref(), snapshot.keys(utterance)?);
    let length = || Some(milliseconds(recordings.seconds(recording?).ok()?));
    let nominal =
        || if keys.iter().any(|key| key.values.times.is_some()) { 0 } else { NOMINAL_LENGTH * keys.len() as i64 };
    let whole = match recording.and_then(|recording| recording.span) {
        Some(span) => (milliseconds(span.start), milliseconds(span.end)),
        None => (0, length().unwrap_or_else(nominal)),
    };
    let times =
        keys.iter().map(|key| key.values.times.map(|(start, end)| (start + whole.0, end + whole.0))).collect_vec();
    for (key, _) in keys.iter().zip(&times).filter(|(_, times)| times.is_some_and(|(start, end)| end < start)) {
        progress
            .note(&format!("{name}: {} at position {} ends before it starts, and gets 1 ms", key.phone, key.position));
    }
    let stretches = textgrid::arrange(&times, whole);
    for (key, &stretch) in keys.iter_mut().zip(&stretches) {
        (key.offset, key.values.times) = (whole.0, Some(stretch));
    }

    let tier = |name, text: &dyn Fn(usize, &Key) -> Option<String>| {
        let texts = rows.clone().zip(&keys).map(|(row, key)| text(row, key).unwrap_or_default());
        IntervalTier { name, intervals: stretches.iter().copied().zip(texts).collect() }
    };
    let cell = |column: &str, row| segments.frame().column(column).ok()?.str().ok()?.get(row);
    let units = segments.u32(Column::Unit)?;
    let placed = rows.clone().zip(stretches.iter().copied()).collect_vec();
    let words = placed.chunk_by(|a, b| units.get(a.0) == units.get(b.0)).map(|phones| {
        let ((row, (start, _)), (_, (_, end))) = (phones[0], phones[phones.len() - 1]);
        ((start, end), cell(Column::Word.name(), row).unwrap_or_default().to_owned())
    });
    let flag = |row, key: &Key| {
        let remarks = [
            (cell(VERDICT, row) == Some(Verdict::Incorrect.name()), "flagged"),
            (times[key.position].is_none(), "not aligned"),
            (cell(Column::Simulated.name(), row).is_some(), "simulated error"),
        ];
        Some(remarks.iter().filter(|(holds, _)| *holds).map(|(_, remark)| remark).join(", "))
    };
    let mut tiers = vec![
        IntervalTier { name: WORDS, intervals: words.collect() },
        tier(PHONES, &|_, key| Some(key.phone.clone())),
        tier(LABELS, &|_, key| key.values.label.map(|label| Label::name(label).to_owned())),
        tier(HEARD, &|_, key| key.values.heard.clone()),
    ];
    let has_tones = !project.pack().tones.is_empty();
    tiers.extend(has_tones.then(|| tier(HEARD_TONES, &|_, key| key.values.tone.map(|tone| tone.to_string()))));
    tiers.push(tier(NOTES, &|row, _| cell(Column::Note.name(), row).map(str::to_owned)));
    tiers.push(tier(FLAGGED, &flag));
    tiers.push(tier(ERRORS, &|_, key| key.values.error.map(|kind| kind.name().to_owned())));
    tiers.extend([0, 1].map(|side| tier(INSERTED[side], &|_, key| key.values.inserted[side].clone())));
    let all = (whole.0, stretches.last().map_or(whole.1, |last| last.1.max(whole.1)));
    tiers.push(IntervalTier {
        name: KEYS,
        intervals: vec![(all, format!("{KEYS_NOTE}\n{}", keys.iter().format("\n")))],
    });
    Ok(textgrid::write(&tiers, whole))
}

/// A labelled interval: its times, its text and its line in the file.
type Interval<'a> = (Stretch, &'a str, usize);

fn parse(bytes: &[u8], encoding: &'static Encoding) -> Result<Vec<Tier>, Fault> {
    Ok(textgrid::parse(&text::decode(bytes, encoding)?)?.tiers)
}

/// Why a TextGrid cannot be read, if it cannot.
pub fn fault_in(path: &Path, encoding: &'static Encoding) -> Option<Fault> {
    std::fs::read(path).map_err(Fault::new).and_then(|bytes| parse(&bytes, encoding)).err()
}

/// `None` for a file that is no exported TextGrid.
pub fn read(bytes: &[u8], encoding: &'static Encoding) -> Option<ExportedFile> {
    let tiers = match parse(bytes, encoding) {
        Ok(tiers) => tiers,
        Err(fault) => return Key::is_in(bytes).then(|| ExportedFile::damaged(fault)),
    };
    let intervals = |name: &str| {
        let tier = tiers.iter().find(|tier| tier.name.trim().eq_ignore_ascii_case(name))?;
        let labelled = tier.intervals.iter().filter(|interval| !interval.text.trim().is_empty());
        Some(labelled.map(|it| ((milliseconds(it.start), milliseconds(it.end)), it.text.trim(), it.line)).collect_vec())
    };
    let texts = intervals(KEYS).into_iter().flatten().flat_map(|(_, cell, _)| text::lines(cell));
    let keys = texts.filter_map(|(_, line)| Key::parse(line)).collect_vec();
    if keys.is_empty() {
        // Taken for a new source, it would replace the corpus.
        let fault = Fault::new(format!("this export has lost its tier \"{KEYS}\", which shows what was edited"));
        let is_export = [NOTES, FLAGGED].into_iter().all(|name| intervals(name).is_some());
        return is_export
            .then(|| ExportedFile::damaged(fault.fix("restore the tier, or import the file into a new project")));
    }
    let rows = rows(keys, intervals).map_or_else(|fault| vec![Err(fault)], |rows| rows.into_iter().map(Ok).collect());
    let mut unseen = HashSet::from([
        WORDS,
        PHONES,
        LABELS,
        HEARD,
        HEARD_TONES,
        NOTES,
        FLAGGED,
        ERRORS,
        INSERTED[0],
        INSERTED[1],
        KEYS,
    ]);
    let added = tiers.iter().filter(|tier| !unseen.remove(tier.name.trim().to_lowercase().as_str()));
    let additions = added.map(|tier| format!("the tier \"{}\"", tier.name)).collect();
    Some(ExportedFile { rows, additions, ..ExportedFile::default() })
}

fn rows<'a>(keys: Vec<Key>, intervals: impl Fn(&str) -> Option<Vec<Interval<'a>>>) -> Result<Vec<Row>, Fault> {
    let phones = intervals(PHONES).ok_or_else(|| Fault::new(format!("the tier \"{PHONES}\" is missing")))?;
    let differs =
        |position: &usize| phones.get(*position).map(|it| it.1) != keys.get(*position).map(|key| key.phone.as_str());
    if let Some(position) = (0..phones.len().max(keys.len())).find(differs) {
        let expected = keys.get(position).map_or("no more phones".into(), |key| format!("\"{}\"", key.phone));
        let found = phones.get(position).map_or("nothing".into(), |phone| format!("\"{}\"", phone.1));
        let mut fault = Fault::new(format!("the tier \"{PHONES}\" has {found} where the prompt has {expected}"));
        fault.line = phones.get(position).map(|phone| phone.2);
        return Err(fault.fix(format!("restore the prompt's phones, and write what you heard in the tier \"{HEARD}\"")));
    }
    let now = phones.iter().map(|phone| phone.0).collect_vec();
    let exported = keys.iter().map(|key| key.values.times.unwrap_or_default()).collect_vec();
    let texts = |name| {
        let Some(intervals) = intervals(name) else { return Ok(vec![None; keys.len()]) };
        let mut texts = vec![Vec::new(); keys.len()];
        for (stretch, text, line) in intervals {
            let astray = || Fault::new(format!("\"{text}\" in the tier \"{name}\" lies under no phone")).at_line(line);
            texts[owner(stretch, [&now, &exported]).ok_or_else(astray)?].push(text);
        }
        Ok::<_, Fault>(texts.into_iter().map(|texts| Some(texts.into_iter().dedup().join(" "))).collect())
    };
    let symbols = |name| {
        texts(name).map(|texts| texts.into_iter().map(|it| Some(textgrid::unicode(&it?).into_owned())).collect_vec())
    };
    let (labels, heard, tones, notes) = (texts(LABELS)?, symbols(HEARD)?, texts(HEARD_TONES)?, texts(NOTES)?);
    let inserted = symbols(INSERTED[0])?.into_iter().zip(symbols(INSERTED[1])?).map(<[_; 2]>::from);
    let errors = texts(ERRORS)?;
    let rows = itertools::izip!(keys, phones, labels, heard, errors, inserted, tones, notes);
    Ok(rows
        .map(|(key, (times, _, line), label, heard, error, inserted, tone, note)| Row {
            key,
            line,
            label,
            heard,
            error,
            inserted,
            tone,
            note,
            times: Some(times),
        })
        .collect())
}

/// The phone that an interval fits best. A boundary may have moved in one tier or in all, so both the phones' new
/// and their exported times count.
fn owner((start, end): Stretch, layouts: [&[Stretch]; 2]) -> Option<usize> {
    let fits = layouts.into_iter().filter_map(|phones| {
        let position = phones.partition_point(|phone| phone.1.saturating_mul(2) <= start.saturating_add(end));
        let &(from, to) =
            phones.get(position).filter(|phone| phone.0.saturating_mul(2) <= start.saturating_add(end))?;
        Some((position, (to.min(end) as f64 - from.max(start) as f64) / (to.max(end) as f64 - from.min(start) as f64)))
    });
    fits.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(position, _)| position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_leave_the_folder_or_collide() {
        let stems = stems(["a01", "../../etc/x", "A01", "a/b", "a_b", ".."].into_iter()).collect_vec();
        assert_eq!(stems[..2], ["a01", "_.._etc_x"]);
        assert!(
            stems.iter().map(|stem| stem.to_lowercase()).all_unique() && !stems.contains(&String::new()),
            "{stems:?}"
        );
    }

    #[test]
    fn a_label_stays_with_its_phone_whichever_tiers_a_boundary_moved_in() {
        let (exported, moved) = ([(0, 10), (10, 100)], [(0, 80), (80, 100)]);
        for layout in [exported, moved] {
            assert_eq!(layout.map(|interval| owner(interval, [&moved, &exported])), [Some(0), Some(1)]);
        }
        assert_eq!(owner((100, 120), [&moved, &exported]), None);
    }
}
