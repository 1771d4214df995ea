//! Recordings that are not a plain reading of the prompt: other sentences, reading slips and faults of the recording.

use std::collections::HashSet;
use std::path::Path;

use articula::internals::audio::sound::{self, RATE};
use articula::internals::corpus::{Span, Utterance};
use articula::internals::segments::scorer;
use articula::{Assessment, Assessor, Audio, NoteKind, UnitStatus, Verdict};
use itertools::Itertools;
use rayon::prelude::*;

use super::{Outcome, assess, rate, test_utterances};

/// Each with its language.
const CORPORA: [(&str, &str); 3] =
    [("mandarin-native", "mandarin"), ("speechocean762", "english"), ("english-native", "english")];
/// So many of each corpus are assessed as they are, and so many with each slip and fault.
const PLAIN: usize = 100;
const ALTERED: usize = 30;
const UNITS: std::ops::RangeInclusive<usize> = 6..=20;

const FAULTS: [NoteKind; 4] = [NoteKind::Noise, NoteKind::Clipping, NoteKind::NarrowBand, NoteKind::CutShort];

/// A recording, and what `assess` makes of it as it is.
pub struct Original<'a> {
    pub prompt: &'a str,
    pub samples: Vec<f32>,
    pub plain: &'a Assessment,
}

/// A simulated slip or fault, and what should be reported of it.
#[derive(Default)]
pub struct Altered {
    pub samples: Vec<f32>,
    pub note: Option<NoteKind>,
    pub units: Option<(std::ops::Range<usize>, UnitStatus)>,
    /// The judged reading starts no sooner than this sample.
    pub earliest: usize,
}

/// It is given the recording, others to borrow voices from, and a number to vary by.
type Alteration = fn(&Original, &[&Original], usize) -> Altered;

pub const ALTERATIONS: [(&str, Alteration); 10] = [
    ("said twice", |it, _, _| it.after(&it.samples)),
    ("after another voice", |it, others, _| it.after(&at_level_of(&others[0].samples, &it.samples))),
    ("restarted", |it, _, index| it.repeating(0..2 + index % 2)),
    ("one word repeated", |it, _, _| it.repeating(it.middle()..it.middle() + 1)),
    ("two words skipped", |it, _, _| {
        let units = it.middle()..it.middle() + 2;
        let samples = [&it.samples[..it.start(units.start)], &it.samples[it.end(units.end - 1)..]].concat();
        Altered { samples, units: Some((units, UnitStatus::Skipped)), ..Altered::default() }
    }),
    ("5 to 250 ms more lead-in", |it, _, index| Altered {
        samples: [it.room([80, 213, 800, 1777, 4000][index % 5]), it.samples.clone()].concat(),
        ..Altered::default()
    }),
    ("babble at 10 dB", |it, others, _| {
        let voices = others.iter().map(|other| at_level_of(&other.samples, &it.samples)).collect_vec();
        let sum = |at: usize| voices.iter().zip(1..).map(|(voice, turn)| voice[(at + 7001 * turn) % voice.len()]).sum();
        let babble = at_level_of(&(0..it.samples.len()).map(sum).collect_vec(), &it.samples);
        noted(NoteKind::Noise, it.samples.iter().zip(babble).map(|(own, other)| own + other / 10_f32.sqrt()).collect())
    }),
    ("clipped by 18 dB", |it, _, _| {
        let peak = it.samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
        noted(NoteKind::Clipping, it.samples.iter().map(|sample| (8.0 * sample / peak).clamp(-1.0, 1.0)).collect())
    }),
    ("8 kHz, saved at 16", |it, _, _| {
        let resampled = |samples: &[f32], rate| sound::from_samples(samples, rate).map(|it| it.samples);
        let narrow = resampled(&it.samples, 2 * RATE).and_then(|half| resampled(&half, RATE / 2));
        noted(NoteKind::NarrowBand, narrow.unwrap_or_default())
    }),
    ("cut in its last word but one", |it, _, _| {
        let unit = it.plain.units.len() - 2;
        noted(NoteKind::CutShort, it.samples[..it.start(unit).midpoint(it.end(unit))].to_vec())
    }),
];

fn noted(kind: NoteKind, samples: Vec<f32>) -> Altered {
    Altered { samples, note: Some(kind), ..Altered::default() }
}

fn at_level_of(samples: &[f32], model: &[f32]) -> Vec<f32> {
    let power = |samples: &[f32]| samples.iter().map(|it| it * it).sum::<f32>() / samples.len() as f32;
    let gain = (power(model) / power(samples)).sqrt();
    samples.iter().map(|sample| gain * sample).collect()
}

impl Original<'_> {
    fn at(&self, seconds: f64) -> usize {
        ((seconds * f64::from(RATE)) as usize).min(self.samples.len())
    }

    fn start(&self, unit: usize) -> usize {
        self.at(self.plain.units[unit].start)
    }

    fn end(&self, unit: usize) -> usize {
        self.at(self.plain.units[unit].end)
    }

    fn middle(&self) -> usize {
        self.plain.units.len() / 2 - 1
    }

    /// The recording's own lead-in, repeated where it is too short.
    fn room(&self, length: usize) -> Vec<f32> {
        let lead_in = &self.samples[..self.start(0).saturating_sub(800).max(80)];
        lead_in.iter().copied().cycle().take(length).collect()
    }

    fn after(&self, first: &[f32]) -> Altered {
        let samples = [first, &self.room(3200), &self.samples].concat();
        Altered { earliest: first.len(), ..noted(NoteKind::ExtraSpeech, samples) }
    }

    fn repeating(&self, units: std::ops::Range<usize>) -> Altered {
        let first = &self.samples[..self.end(units.end - 1)];
        let again = if units.start == 0 { 0 } else { self.start(units.start) };
        let samples = [first, &self.room(3200), &self.samples[again..]].concat();
        Altered { samples, units: Some((units, UnitStatus::Repeated)), ..Altered::default() }
    }
}

impl Altered {
    /// Whether it is reported rightly, and whether no sure finding is new.
    pub fn check(&self, plain: &Assessment, heard: &Assessment) -> (bool, bool) {
        let expected = |unit: usize| match &self.units {
            Some((units, status)) if units.contains(&unit) => *status,
            _ => plain.units[unit].status,
        };
        let is_right = match self.note {
            Some(kind) if FAULTS.contains(&kind) => has_note(heard, kind),
            note => {
                heard.accepted
                    && has_note(heard, NoteKind::ExtraSpeech) == note.is_some()
                    && heard.units[0].start * f64::from(RATE) >= self.earliest as f64
                    && heard.units.iter().enumerate().all(|(unit, it)| it.status == expected(unit))
            }
        };
        let is_expected = |finding: &(usize, String)| expected(finding.0) == UnitStatus::Skipped;
        (is_right, findings(heard).difference(&findings(plain)).all(is_expected))
    }
}

pub fn has_note(assessment: &Assessment, kind: NoteKind) -> bool {
    assessment.notes.iter().any(|note| note.kind == kind)
}

/// Each sure finding's unit, and what it is about.
fn findings(assessment: &Assessment) -> HashSet<(usize, String)> {
    let phones = assessment.phones.iter().filter(|it| it.verdict == Verdict::Incorrect);
    let tones = assessment.tones.iter().filter(|it| it.verdict == Verdict::Incorrect);
    let insertions = assessment.insertions.iter().map(|it| (it.unit, "insertion".into()));
    phones
        .map(|it| (it.unit, it.phone.clone()))
        .chain(tones.map(|it| (it.unit, "tone".into())))
        .chain(insertions)
        .collect()
}

/// The rows of the first table, by name.
pub fn as_recorded(
    assessor: &Assessor,
    utterances: &[Utterance],
    plain: &[Assessment],
) -> Outcome<Vec<(&'static str, String)>> {
    let swapped = utterances.iter().zip(utterances.iter().cycle().skip(utterances.len() / 2));
    let swapped = swapped.filter(|(own, other)| own.prompt.text != other.prompt.text);
    let swapped = swapped.map(|(own, other)| Utterance { recording: own.recording.clone(), ..other.clone() });
    let halves = utterances.iter().zip(plain).filter(|(_, it)| it.accepted).map(|(whole, heard)| {
        let (mut half, end) = (whole.clone(), heard.phones[heard.phones.len() / 2].start);
        half.recording.iter_mut().for_each(|recording| recording.span = Some(Span { start: 0.0, end }));
        half
    });
    let rejected = |all: &[Assessment]| rate(all.iter().map(|it| !it.accepted));
    let units = || plain.iter().filter(|it| it.accepted).flat_map(|it| &it.units);
    let added =
        plain.iter().flat_map(|it| (0..it.units.len()).map(|unit| it.insertions.iter().any(|it| it.unit == unit)));
    Ok(vec![
        ("right sentence rejected", rejected(plain)),
        ("another sentence rejected", rejected(&assess(assessor, &swapped.collect_vec())?)),
        ("half the prompt rejected", rejected(&assess(assessor, &halves.collect_vec())?)),
        ("units skipped", rate(units().map(|it| it.status == UnitStatus::Skipped))),
        ("units repeated", rate(units().map(|it| it.status == UnitStatus::Repeated))),
        ("units with an insertion", rate(added)),
        ("noted for extra speech", rate(plain.iter().map(|it| has_note(it, NoteKind::ExtraSpeech)))),
        ("noted for a fault", rate(plain.iter().map(|it| FAULTS.iter().any(|&kind| has_note(it, kind))))),
    ])
}

/// The first `count` that are plain readings, without a slip or a fault of their own.
pub fn originals<'a>(utterances: &'a [Utterance], plain: &'a [Assessment], count: usize) -> Outcome<Vec<Original<'a>>> {
    let is_plain = |it: &Assessment| {
        it.accepted && it.notes.is_empty() && it.units.iter().all(|unit| unit.status == UnitStatus::Spoken)
    };
    let chosen = utterances.iter().zip(plain).filter(|(_, it)| is_plain(it)).take(count);
    let load = |(utterance, plain): (&'a Utterance, _)| {
        Ok(Original { prompt: &utterance.prompt.text, samples: scorer::load(Path::new(""), utterance)?.samples, plain })
    };
    chosen.map(load).collect()
}

pub fn alter(originals: &[Original], index: usize, alteration: Alteration) -> Altered {
    let others = (1..6).map(|step| &originals[(index + step) % originals.len()]).collect_vec();
    alteration(&originals[index], &others, index)
}

/// The rows of the second table, by name.
fn as_altered(assessor: &Assessor, originals: &[Original]) -> Outcome<Vec<(&'static str, String)>> {
    let row = |(name, alteration): (&'static str, Alteration)| {
        let check = |(index, original): (usize, &Original)| {
            let altered = alter(originals, index, alteration);
            let heard = assessor.assess(&Audio::new(&altered.samples, RATE), original.prompt)?;
            Ok(altered.check(original.plain, &heard))
        };
        let checks: Vec<(bool, bool)> = originals.par_iter().enumerate().map(check).collect::<articula::Result<_>>()?;
        let reported = checks.iter().filter(|it| it.0).count();
        Ok((name, format!("{reported}; {}", rate(checks.iter().map(|it| it.0 && it.1)))))
    };
    ALTERATIONS.into_iter().map(row).collect()
}

/// A seeded sample of the sentences. Their prompts are read from their text, as the altered recordings' are.
pub fn sample(assessor: &Assessor, mut utterances: Vec<Utterance>, count: usize) -> Outcome<Vec<Utterance>> {
    utterances.retain(|it| UNITS.contains(&it.prompt.units.len()));
    fastrand::Rng::with_seed(0).shuffle(&mut utterances);
    utterances.truncate(count);
    for (index, utterance) in utterances.iter_mut().enumerate() {
        utterance.prompt = assessor.pack().read_prompt(&utterance.prompt.text, &Default::default())?;
        utterance.annotations = vec![Default::default(); utterance.prompt.phones().count()];
        // Each is judged alone, without the speaker's other recordings.
        utterance.speaker = index.to_string();
    }
    Ok(utterances)
}

fn table(columns: &[Vec<(&str, String)>]) -> String {
    let row = |at: usize| format!("| {} | {} |", columns[0][at].0, columns.iter().map(|it| &it[at].1).join(" | "));
    let names = CORPORA.iter().map(|it| format!("`{}`", it.0)).join(" | ");
    format!("| | {names} |\n|---|---|---|---|\n{}", (0..columns[0].len()).map(row).join("\n"))
}

pub fn section(corpora: &Path) -> Outcome<String> {
    let (mut recorded, mut altered) = (Vec::new(), Vec::new());
    for (corpus, language) in CORPORA {
        let assessor = Assessor::pretrained(language)?;
        let utterances = sample(&assessor, test_utterances(&assessor, &corpora.join(corpus))?, PLAIN)?;
        let plain = assess(&assessor, &utterances)?;
        recorded.push(as_recorded(&assessor, &utterances, &plain)?);
        altered.push(as_altered(&assessor, &originals(&utterances, &plain, ALTERED)?)?);
    }
    Ok(format!(
        "## Rejections, slips and faults of the recording\n\n\
         On a sample of test speakers' sentences of {} to {} units, which are words in English and syllables in \
         Mandarin.\nHalf a prompt is the recording cut at its middle phone. Nobody marked slips in these corpora, so \
         some of those found may be real.\n\n{}\n\n\
         These slips and faults are simulated, by cutting and mixing the recordings. Each cell counts those reported \
         rightly,\nthen those that also have no sure finding which the plain recording lacks.\n\n{}",
        UNITS.start(),
        UNITS.end(),
        table(&recorded),
        table(&altered)
    ))
}
