//! Which assignment a piece of work was handed in for, where only its path can tell.
//!
//! The folders under the source come first, then a week in the files' names, then the source's own name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;

use super::file_names::{self, FileNames, week_in};
use super::{Homework, MoodleEntry, Work, name_of, parent};
use crate::corpus::person_name::exact_key;
use crate::corpus::schedule::{assignment_key, in_order_of_time, time_of};
use crate::corpus::speakers::folder_names::{self, Meaning};
use crate::corpus::words::folded;
use crate::corpus::{Remark, files};

/// These sort attempts at one assignment.
const RETAKES: [&str; 4] = ["take", "trial", "recording", "录音"];

/// Fills in the assignments that no table gave. `order` is that of arrival.
pub(super) fn assign(homework: &Homework, works: &mut [Work], order: &[usize], remarks: &mut Vec<Remark>) {
    let open = order.iter().copied().filter(|&at| works[at].assignment.is_empty()).collect_vec();
    let layout = Layout::of(homework, works);
    let mut by_folders: HashMap<(&Path, &str), String> = HashMap::new();
    let mut inner = |work| layout.cached(work, &mut by_folders);
    let mut names = open.iter().map(|&at| inner(&works[at])).collect_vec();
    let unnamed = (0..open.len()).filter(|&at| names[at].is_empty());
    for (source, places) in unnamed.into_group_map_by(|&at| &works[open[at]].source) {
        let weeks = weeks_in_names(&places.iter().map(|&at| &works[open[at]]).collect_vec(), source);
        let mut by_speaker = HashMap::new();
        for (at, week) in places.into_iter().zip(weeks) {
            let work = &works[open[at]];
            let of_source = || by_speaker.entry(&work.signature.name).or_insert_with(|| layout.of_source(work)).clone();
            names[at] = week.unwrap_or_else(of_source);
        }
    }
    // One learner writes Week 02 and another week2.
    let distinct = names.iter().unique().collect_vec();
    let mut spellings = HashMap::new();
    let usual: HashMap<&String, &String> =
        distinct.into_iter().map(|name| (name, *spellings.entry(assignment_key(name)).or_insert(name))).collect();
    let told =
        in_order_of_time(names.iter().map(|name| usual[name].as_str()).filter(|it| !it.is_empty()).unique().collect());
    if told.len() > 1 {
        let remedy = "to join or part them, move the files or list them in a table with an assignment column";
        remarks.push(Remark::guess("these are taken for assignments, in this order", remedy).naming(told));
    }
    open.into_iter().zip(&names).for_each(|(at, name)| works[at].assignment.clone_from(usual[name]));
}

/// The assignments in the order of time, and what to call the one without a name. `works` are in order of arrival.
pub(super) fn schedule<'a>(works: impl Iterator<Item = &'a Work> + Clone) -> (Vec<String>, String) {
    let names = in_order_of_time(works.clone().map(|work| work.assignment.as_str()).unique().collect());
    let sources =
        works.filter(|work| work.assignment.is_empty()).map(|work| work.source.as_path()).unique().collect_vec();
    let title = match sources[..] {
        [] => String::new(),
        [source] => source_name(source),
        // Each learner's folder was named.
        [source, ..] => name_of(parent(source)),
    };
    (names.into_iter().map(String::from).collect(), title)
}

fn source_name(source: &Path) -> String {
    if source.is_dir() { name_of(source) } else { files::stem(source) }
}

/// The week that a folder's name gives the work of this speaker: all of `Week 2 tones`, and part of `ann_week2`.
fn week_of(name: &str, speaker: &str) -> Option<String> {
    match folder_names::meaning(name) {
        Meaning::Session => (!RETAKES.iter().any(|it| folded(name).starts_with(it))).then(|| name.to_owned()),
        _ => week_in(name).map(|week| if is_speakers(name, speaker) { week } else { name }.to_owned()),
    }
}

fn is_speakers(name: &str, speaker: &str) -> bool {
    [name, &FileNames::default().signature(name).name].iter().any(|it| exact_key(it) == exact_key(speaker))
}

/// A few learners add the week to a file's name, which parts nothing. It counts only where most do.
fn weeks_in_names(works: &[&Work], source: &Path) -> Vec<Option<String>> {
    let week = |work: &&Work| {
        let stem = files::stem(&work.file);
        // In a corpus, lesson1 and hw2 may be sentences.
        let counts = |week: &&str| work.is_homework || folded(week).starts_with('w') || week.ends_with(['周', '週']);
        let may_tell = !work.signature.is_from_platform && (work.is_homework || stem.contains(['w', 'W', '第']));
        may_tell.then(|| week_in(&stem).filter(counts).map(String::from))?
    };
    let weeks = works.iter().map(week).collect_vec();
    let mut first: HashMap<Vec<u64>, &String> = HashMap::new();
    weeks.iter().flatten().for_each(|week| _ = first.entry(time_of(week)).or_insert(week));
    let only = first.values().copied().exactly_one().ok();
    let is_source_week = || week_of(&source_name(source), "").is_some();
    if weeks.iter().flatten().count() * 2 <= weeks.len() || only.is_some() && is_source_week() {
        return vec![None; weeks.len()];
    }
    weeks.iter().map(|week| week.as_ref().map(|week| first[&time_of(week)]).or(only).cloned()).collect()
}

/// What is known of all the work together.
struct Layout<'a> {
    homework: &'a Homework<'a>,
    /// The folders that hold one task's work, whatever their names.
    tasks: HashSet<&'a Path>,
    /// How many of those lie in each folder.
    tasks_in: HashMap<&'a Path, usize>,
    /// How many sources have each name.
    source_names: HashMap<String, usize>,
    is_homework: bool,
    /// There are several sources, and they follow one class over time.
    is_series: bool,
}

impl<'a> Layout<'a> {
    fn of(homework: &'a Homework<'a>, works: &'a [Work]) -> Self {
        let downloads = works.iter().filter_map(|it| Some(MoodleEntry::above(&it.file)?.download));
        let others = homework.prompted.iter().map(|it| it.as_path()).chain(homework.by_file.keys().copied());
        let is_task = |folder: &&Path| {
            let name = name_of(folder);
            !folder_names::is_group(&name) && !matches!(folder_names::meaning(&name), Meaning::Layout)
        };
        let tasks: HashSet<&Path> = others.filter(is_task).chain(downloads).collect();
        let sources = works.iter().map(|work| work.source.as_path()).unique().collect_vec();
        let speakers = works.iter().map(|work| (&work.signature.name, &work.source)).unique();
        let recurs = || !speakers.map(|(name, _)| folded(name)).all_unique();
        let is_homework = works.iter().any(|work| work.is_homework);
        Self {
            homework,
            tasks_in: tasks.iter().map(|folder| parent(folder)).counts(),
            tasks,
            is_homework,
            source_names: sources.iter().map(|source| source_name(source)).counts(),
            is_series: sources.len() > 1 && (is_homework || recurs()),
        }
    }

    fn cached(&self, work: &'a Work, known: &mut HashMap<(&'a Path, &'a str), String>) -> String {
        known.entry((parent(&work.file), &work.signature.name)).or_insert_with(|| self.of_folders(work)).clone()
    }

    /// What the folders under the source say, or nothing.
    fn of_folders(&self, work: &Work) -> String {
        let speaker = &work.signature.name;
        let end = MoodleEntry::above(&work.file).map_or(parent(&work.file), |entry| entry.download);
        let folders = self.homework.folders(&work.file).filter(|folder| end.starts_with(folder)).collect_vec();
        let of_source = week_of(&name_of(&work.source), speaker);
        let mut parts = Vec::new();
        for folder in folders.into_iter().rev() {
            let name = name_of(folder);
            // A download that was unpacked into its week's folder adds nothing to that name.
            let tells = || parts.is_empty() && of_source.is_none() || self.tasks_in[parent(folder)] > 1;
            let is_task = self.tasks.contains(folder) && !is_speakers(&name, speaker) && tells();
            parts.extend(week_of(&name, speaker).or(is_task.then_some(name)));
        }
        // Two terms each have a first week.
        let term = of_source.filter(|_| self.is_series && !parts.is_empty());
        term.into_iter().chain(parts).dedup().join("/")
    }

    fn of_source(&self, work: &Work) -> String {
        let (name, above) = (source_name(&work.source), name_of(parent(&work.source)));
        let (week, week_above) = (week_of(&name, &work.signature.name), week_of(&above, &work.signature.name));
        let is_taken = self.source_names[&name] > 1;
        let is_speakers = is_speakers(&name, &work.signature.name);
        let says_nothing = is_speakers || is_taken || !file_names::has_name(&name);
        match (week, week_above) {
            (Some(week), Some(term)) if is_taken => format!("{term}/{week}"),
            (Some(week), _) => week,
            (None, Some(week)) if says_nothing && (self.is_series || self.is_homework) => week,
            _ if is_speakers || folder_names::split(&name).is_some() => String::new(),
            _ if self.is_series && is_taken => format!("{above}/{name}"),
            _ if self.is_series || self.is_homework => name,
            _ => String::new(),
        }
    }
}
