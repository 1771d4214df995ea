//! Which tier holds what, and for whom: by the user's choice, by its name or by its labels.

use std::path::Path;

use itertools::Itertools;

use super::FileTier;
use crate::corpus::manifest::Manifest;
use crate::corpus::options::Context;
use crate::corpus::{files, words};
use crate::error::Fault;
use crate::formats::tiers::Interval;
use crate::phonology::{Pack, Script, is_silence};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Phones,
    Words,
    Sentences,
    Labels,
    Heard,
    Unused,
    /// Words or sentences, in a tier named after its speaker.
    Unknown,
}

/// The first word of this list that a tier's name has gives its role.
const NAMES: [(Role, &str); 6] = [
    (
        Role::Unused,
        "note notes comment comments remark remarks tone tones marker language translation \
        gloss pos pitch verdict score scores key id noise flagged articula",
    ),
    (Role::Heard, "heard perceived"),
    (Role::Phones, "phone phones phoneme phonemes phon phn segment segments mau sy 音素 声韵 声韵母"),
    (
        Role::Words,
        "word words wrd ort syllable syllables character characters hanzi hz pinyin py unit units 字 词 汉字 音节 拼音",
    ),
    (
        Role::Sentences,
        "sentence sentences utterance utterances phrase phrases text prompt transcript transcription 句子 文本",
    ),
    (Role::Labels, "label labels"),
];

/// One speaker's labels in a recording, each list in order and without pauses.
pub struct SpeakerTiers<'a> {
    pub speaker: Option<String>,
    /// The file of the phones, or else of the words.
    pub file: &'a Path,
    pub phones: Vec<Interval>,
    pub words: Vec<Interval>,
    pub sentences: Vec<Interval>,
    pub labels: Vec<Interval>,
    pub heard: Vec<Interval>,
    /// A prompt that came without times.
    pub untimed: Option<String>,
    /// Somebody listened for errors, so a plain phone is a correct one.
    pub is_annotated: bool,
    /// Where the last label ends, pauses included.
    pub end: f64,
}

fn spoken(source: &FileTier) -> impl Iterator<Item = &Interval> {
    source.tier.intervals.iter().filter(|interval| !is_silence(&interval.text))
}

fn has_error_marks(source: &FileTier) -> bool {
    spoken(source).any(|interval| interval.text.contains(','))
}

/// Whether at least `tenths` of the labels name phones.
fn holds_phones(source: &FileTier, pack: &Pack, tenths: usize) -> bool {
    let is_phone = |interval: &&Interval| super::phones::is_phone_label(pack, &interval.text);
    spoken(source).filter(is_phone).count() * 10 >= spoken(source).count() * tenths
}

fn holds_sentences(source: &FileTier, pack: &Pack) -> bool {
    let length = |interval: &Interval| {
        let characters = interval.text.chars().filter(|it| pack.script == Script::Pinyin && it.len_utf8() > 2).count();
        interval.text.split_whitespace().count().max(characters.div_ceil(3))
    };
    spoken(source).map(length).sum::<usize>() * 2 > spoken(source).count() * 3
}

/// The speaker in a name such as `anna - words`, and the role.
fn describe(source: &FileTier, pack: &Pack) -> (Option<String>, Role) {
    let (speaker, name) =
        source.tier.name.rsplit_once(" - ").map_or((None, &*source.tier.name), |(who, what)| (Some(who), what));
    let name = name.to_lowercase();
    let words = name.split(|it: char| !it.is_alphabetic()).collect_vec();
    let named =
        NAMES.iter().find(|(_, names)| names.split(' ').any(|name| words.contains(&name))).map(|&(role, _)| role);
    let is_labelled = || spoken(source).all(|it| words::label_named(&it.text).is_some());
    let count = spoken(source).map(|it| &it.text).unique().take(6).count();
    let role = match named {
        _ if source.tier.has_points || count == 0 => Role::Unused,
        Some(Role::Labels) if is_labelled() => Role::Labels,
        // Among many different labels, half are enough: words seldom look like phones.
        None | Some(Role::Labels) if count > 1 && holds_phones(source, pack, if count > 5 { 5 } else { 8 }) => {
            Role::Phones
        }
        None | Some(Role::Labels) => Role::Unknown,
        Some(role) => role,
    };
    (source.tier.speaker.clone().or(speaker.map(String::from)), role)
}

/// The index of the tier that the user chose by name or number.
fn chosen(tiers: &[FileTier], choice: &str) -> Result<usize, Fault> {
    let by_name = tiers.iter().position(|it| it.tier.name.trim().to_lowercase() == choice.to_lowercase());
    let by_number = || choice.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < tiers.len());
    by_name.or_else(by_number).filter(|&index| !tiers[index].tier.has_points).ok_or_else(|| {
        let names = tiers.iter().zip(1..).map(|(it, number)| format!("{number} \"{}\"", it.tier.name)).join(", ");
        Fault::new(format!("there is no interval tier \"{choice}\""))
            .in_file(&tiers[0].file)
            .fix(format!("choose among {names}"))
    })
}

/// Each tier's speaker and role.
fn assign(tiers: &[FileTier], context: Context) -> Result<Vec<(Option<String>, Role)>, Fault> {
    let mut roles = tiers.iter().map(|tier| describe(tier, context.pack)).collect_vec();
    let options = context.options;
    let choices = [
        (&options.phone_tier, &[Role::Phones][..]),
        (&options.word_tier, &[Role::Words, Role::Sentences, Role::Unknown]),
    ];
    for (choice, replaced) in choices {
        let Some(choice) = choice else { continue };
        roles.iter_mut().filter(|(_, role)| replaced.contains(role)).for_each(|(_, role)| *role = Role::Unused);
        if !choice.eq_ignore_ascii_case("none") {
            roles[chosen(tiers, choice)?].1 = replaced[0];
        }
    }
    let is_text = |role: Role| matches!(role, Role::Words | Role::Sentences);
    if roles.iter().any(|&(_, role)| is_text(role)) {
        roles.iter_mut().filter(|(_, role)| *role == Role::Unknown).for_each(|(_, role)| *role = Role::Unused);
    } else if roles.iter().all(|(speaker, role)| speaker.is_none() && *role != Role::Phones) {
        // The Montreal Forced Aligner's input has a tier for each speaker. A lone tier may just have Praat's default name.
        let unknown = tiers.iter().zip(&mut roles).filter(|(_, (_, role))| *role == Role::Unknown).collect_vec();
        if !unknown.iter().map(|(source, _)| &source.tier.name).all_equal() {
            unknown.into_iter().for_each(|(source, (speaker, _))| *speaker = Some(source.tier.name.clone()));
        }
    }
    for (source, (_, role)) in
        tiers.iter().zip(&mut roles).filter(|(_, (_, role))| matches!(role, Role::Words | Role::Unknown))
    {
        *role = if holds_sentences(source, context.pack) { Role::Sentences } else { Role::Words };
    }
    // ELAN's dependent tiers often leave the speaker to their parent.
    let sole = roles
        .iter()
        .filter(|(_, role)| *role != Role::Unused)
        .filter_map(|(speaker, _)| speaker.clone())
        .all_equal_value();
    if let Ok(sole) = sole {
        roles.iter_mut().for_each(|(speaker, _)| *speaker = Some(sole.clone()));
    }
    Ok(roles)
}

/// The tier's labels in order. One whose times are reversed is named, and keeps only its place.
fn cleaned(source: &FileTier, manifest: &mut Manifest) -> Vec<Interval> {
    for interval in source.tier.intervals.iter().filter(|it| it.end < it.start) {
        let cause =
            format!("\"{}\" ends at {} s, before its start at {} s", interval.text, interval.end, interval.start);
        manifest.faults.push(
            Fault::new(cause)
                .at_line(interval.line)
                .in_file(&source.file)
                .fix("correct its times; until then they are not used"),
        );
    }
    let mut intervals = spoken(source).cloned().collect_vec();
    for interval in &mut intervals {
        interval.start = interval.start.max(0.0);
        interval.end = interval.end.max(interval.start);
        interval.text = interval.text.trim().to_owned();
    }
    intervals.sort_by(|a, b| a.middle().total_cmp(&b.middle()));
    intervals
}

/// `None` once a fault says why the tiers cannot be used.
pub fn by_speaker<'a>(
    tiers: &'a [FileTier],
    context: Context,
    manifest: &mut Manifest,
) -> Option<Vec<SpeakerTiers<'a>>> {
    if tiers.is_empty() {
        return Some(Vec::new());
    }
    let roles = manifest.check(assign(tiers, context))?;
    let used = || tiers.iter().zip(&roles).filter(|(_, (_, role))| *role != Role::Unused);
    let mut speakers = Vec::new();
    for (speaker, own) in used()
        .map(|(source, (speaker, role))| (speaker, (source, *role)))
        .into_group_map()
        .into_iter()
        .sorted_by_key(|it| it.0)
    {
        let mut take = |role: Role, option: &str| {
            let mut candidates = own.iter().filter(|it| it.1 == role).map(|it| it.0).collect_vec();
            // L2-ARCTIC has each recording's phones twice: aligned, and then annotated.
            candidates.sort_by_key(|source| role == Role::Phones && !has_error_marks(source));
            if let [first, second, ..] = candidates[..]
                && first.file == second.file
            {
                manifest.notes.push(format!(
                    "of several such tiers, the first named \"{}\" is used; {option} chooses by name or number",
                    first.tier.name
                ));
            }
            candidates.first().copied()
        };
        let (mut phones, words, sentences) = (
            take(Role::Phones, "--phone-tier"),
            take(Role::Words, "--word-tier"),
            take(Role::Sentences, "--word-tier"),
        );
        let (labels, heard) = (take(Role::Labels, "--phone-tier"), take(Role::Heard, "--phone-tier"));
        let Some(file) = phones.or(words).or(sentences).map(|source| source.file.as_path()) else { continue };
        if let Some(foreign) = phones.filter(|source| !holds_phones(source, context.pack, 7)) {
            let strange = spoken(foreign).find(|it| !super::phones::is_phone_label(context.pack, &it.text))?;
            let cause = format!(
                "the phones, such as \"{}\", are not those of the {} language pack, so their times are not used",
                strange.text, context.pack.name
            );
            let remedy =
                "check --language, list the symbols under `also` in a copy of the pack, or add --phone-tier none";
            manifest.faults.push(Fault::new(cause).at_line(strange.line).in_file(file).fix(remedy));
            phones = None;
            if words.or(sentences).is_none() {
                continue;
            }
        }
        let is_untimed = |source: &&FileTier| source.tier.intervals.iter().all(|interval| interval.end == 0.0);
        let untimed = words.or(sentences).filter(is_untimed).map(|source| spoken(source).map(|it| &it.text).join(" "));
        let mut intervals = |source: Option<&FileTier>| {
            source.filter(|it| !is_untimed(it)).map(|it| cleaned(it, manifest)).unwrap_or_default()
        };
        let in_annotations = files::folder_name(file).to_lowercase().starts_with("annotation");
        speakers.push(SpeakerTiers {
            speaker: speaker.clone(),
            file,
            phones: intervals(phones),
            words: intervals(words),
            sentences: intervals(sentences).into_iter().filter(|it| it.end > it.start).collect(),
            labels: intervals(labels),
            heard: intervals(heard),
            untimed,
            is_annotated: labels.is_none()
                && (phones.is_some_and(has_error_marks) || heard.is_some() || in_annotations),
            end: own.iter().flat_map(|(source, _)| &source.tier.intervals).map(|it| it.end).fold(0.0, f64::max),
        });
    }
    Some(speakers)
}
