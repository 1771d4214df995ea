//! The names that learning platforms give to the files of "download all submissions".

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::corpus::person_name::Signature;
use crate::corpus::speakers::folder_names;

const MOODLE_MARK: &str = "_assignsubmission_";
/// Two learners may both be called Jean-something.
const MIN_GROUP_DOWNLOAD: usize = 3;

/// `leeann_LATE_12345_67890_file`: the sortable name without spaces, the user's id and the file's.
static CANVAS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([\p{Ll}\p{Lo}\p{M}-]+)(?:_LATE|_late)?_([0-9]{3,})_[0-9]{4,}_.").expect("the pattern is valid")
});

/// A folder or file of Moodle's: `Ann Lee_123456_assignsubmission_file_Recording.m4a`.
pub struct MoodleEntry<'a> {
    /// The folder that the download was unpacked into.
    pub download: &'a Path,
    /// With the group before it, in older versions.
    person: &'a str,
    number: Option<&'a str>,
    /// The kind of submission and, where there are no folders, the file's own name: `file_Recording.m4a`.
    pub rest: &'a str,
}

impl<'a> MoodleEntry<'a> {
    /// The entry that the path is, or lies in.
    pub fn above(path: &'a Path) -> Option<Self> {
        path.to_string_lossy().contains(MOODLE_MARK).then(|| path.ancestors().filter_map(Self::at).last())?
    }

    pub fn at(path: &'a Path) -> Option<Self> {
        let (prefix, rest) = path.file_name()?.to_str()?.split_once(MOODLE_MARK)?;
        let numbered = prefix.rsplit_once('_').filter(|(_, number)| number.parse::<u64>().is_ok());
        let (person, number) = numbered.map_or((prefix, None), |(person, number)| (person, Some(number)));
        (!person.is_empty()).then_some(Self { download: path.parent()?, person, number, rest })
    }

    /// The same for all of one learner's entries in one download.
    pub fn author(&self) -> (&'a Path, &'a str, Option<&'a str>) {
        (self.download, self.person, self.number)
    }

    fn group(&self) -> Option<&'a str> {
        Some(self.person.split_once('-')?.0)
    }
}

/// The downloads in which a group's name goes before every learner's.
pub fn grouped_downloads<'a>(entries: &[MoodleEntry<'a>]) -> HashSet<&'a Path> {
    let people = entries.iter().unique_by(|it| (it.download, it.person));
    let by_download: HashMap<&Path, Vec<_>> = people.map(|it| (it.download, it.group())).into_group_map();
    let is_grouped = |groups: &Vec<Option<&str>>| {
        groups.len() >= MIN_GROUP_DOWNLOAD && !groups.contains(&None) && !groups.iter().all_unique()
    };
    by_download.into_iter().filter(|(_, groups)| is_grouped(groups)).map(|(download, _)| download).collect()
}

pub fn moodle_signature(entry: &MoodleEntry, is_grouped: bool) -> Signature {
    let names_group = |prefix: &str| folder_names::is_group(prefix) || prefix.contains(|it: char| it.is_ascii_digit());
    let mut name = entry.person;
    if let Some((_, rest)) = name.split_once('-').filter(|(prefix, _)| is_grouped || names_group(prefix)) {
        // A group's name may have a hyphen of its own, as Mon-9 has.
        name = rest.split_once('-').filter(|(more, _)| names_group(more)).map_or(rest, |(_, rest)| rest);
    }
    // Under blind marking everybody is called Participant, and is told apart as namesakes are.
    Signature {
        readings: vec![entry.person.to_owned()],
        number: entry.number.map(String::from),
        is_from_platform: true,
        is_number_passing: true,
        ..Signature::plain(if name.trim().is_empty() { entry.person } else { name.trim() })
    }
}

pub fn canvas_signature(stem: &str) -> Option<Signature> {
    let (_, [name, user]) = CANVAS.captures(stem)?.extract();
    // ann_20270104_103000_x has a date and a time.
    let is_date = user.len() == 8 && user.starts_with("20");
    let signature = Signature { number: Some(user.to_owned()), is_from_platform: true, ..Signature::plain(name) };
    (!is_date).then_some(signature)
}
