//! Word stress: false findings in native speech, and wrong stress that is found.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use articula::internals::audio::sound;
use articula::internals::corpus::Utterance;
use articula::internals::phonology::{PhoneClass, Stress};
use articula::{AssessedUnit, Assessment, Assessor, Audio, Pack, Verdict};
use itertools::Itertools;
use serde_json::Value;

use super::{Outcome, assess, rate, test_utterances};

/// Of speechocean762's test sentences without a wrong stress, one in so many is assessed.
const SAMPLING_STEP: usize = 10;
const FULL_STRESS_SCORE: u64 = 10;
// What Praat gives the new syllable, and takes from the old one.
const LENGTH_FACTOR: f64 = 1.5;
const SEMITONES: f64 = 2.0;
const DECIBELS: f64 = 4.0;
const RAMP_SECONDS: f64 = 0.005;
/// Praat takes its time, so it changes only so many recordings.
const PRAAT_RECORDINGS: usize = 40;

pub fn section(corpora: &Path) -> Outcome<String> {
    let assessor = Assessor::pretrained("english")?;
    let natives = test_utterances(&assessor, &corpora.join("english-native"))?;
    let mut americans = test_utterances(&assessor, &corpora.join("english-accents"))?;
    americans.retain(|it| it.speaker.starts_with("english"));
    let native = assess(&assessor, &natives)?;
    let misprompted = assess(&assessor, &natives.iter().map(with_stress_moved_in_prompt).collect_vec())?;
    let (passed, failed) = by_experts_score(&assessor, &corpora.join("speechocean762"))?;
    let mut rows = vec![
        ("`english-native`", units(native.clone())),
        ("Americans of `english-accents`", units(assess(&assessor, &americans)?)),
        ("speechocean762, stress marked right (a sample)", passed),
        ("speechocean762, stress marked wrong", failed),
        ("`english-native`, simulated: stress moved in the prompt", units(misprompted)),
    ];
    if Command::new("praat").arg("--version").output().is_ok() {
        let moved =
            natives.iter().zip(&native).take(PRAAT_RECORDINGS).map(|(it, read)| moved_in_sound(&assessor, it, read));
        rows.push(("`english-native`, simulated: stress moved in the sound", moved.flatten_ok().try_collect()?));
    }
    let mut text = "## Word stress\n\nOf the test speakers' words that have a stress to judge:\n\n".to_owned();
    text += "| words | sure | sure or doubtful |\n|---|---|---|\n";
    for (name, units) in rows {
        let judged = || units.iter().filter_map(|unit| unit.stress.as_ref()).filter(|it| it.expected.is_some());
        let sure = rate(judged().map(|it| it.verdict == Verdict::Incorrect));
        let either = rate(judged().map(|it| it.verdict == Verdict::Incorrect || it.doubtful));
        writeln!(text, "| {name} | {sure} | {either} |")?;
    }
    Ok(text)
}

fn units(assessments: Vec<Assessment>) -> Vec<AssessedUnit> {
    assessments.into_iter().flat_map(|it| it.units).collect()
}

/// Each word asks for the stress one syllable later, or on the first where it had it on the last.
fn with_stress_moved_in_prompt(utterance: &Utterance) -> Utterance {
    let mut moved = utterance.clone();
    for form in moved.prompt.units.iter_mut().flat_map(|unit| &mut unit.forms) {
        let mut levels = form.stress.iter_mut().flatten().collect_vec();
        if let Some(stressed) = levels.iter().position(|level| **level == Stress::Primary) {
            let next = (stressed + 1) % levels.len();
            levels.iter_mut().for_each(|level| **level = Stress::Unstressed);
            *levels[next] = Stress::Primary;
        }
    }
    moved
}

/// The words whose stress the experts passed, and the others.
fn by_experts_score(assessor: &Assessor, corpus: &Path) -> Outcome<(Vec<AssessedUnit>, Vec<AssessedUnit>)> {
    let scores: HashMap<String, Value> = serde_json::from_slice(&std::fs::read(corpus.join("resource/scores.json"))?)?;
    let is_right = |id: &str, unit: usize| scores[id]["words"][unit]["stress"].as_u64() == Some(FULL_STRESS_SCORE);
    let is_wanted = |(index, it): &(usize, Utterance)| {
        index.is_multiple_of(SAMPLING_STEP) || !(0..it.prompt.units.len()).all(|unit| is_right(&it.id, unit))
    };
    let (indices, chosen): (Vec<_>, Vec<_>) =
        test_utterances(assessor, corpus)?.into_iter().enumerate().filter(is_wanted).unzip();
    let (mut passed, mut failed) = (Vec::new(), Vec::new());
    for (index, assessment) in indices.into_iter().zip(assess(assessor, &chosen)?) {
        for (number, unit) in assessment.units.into_iter().enumerate() {
            if !is_right(&assessment.utterance, number) {
                failed.push(unit);
            } else if index.is_multiple_of(SAMPLING_STEP) {
                passed.push(unit);
            }
        }
    }
    Ok((passed, failed))
}

/// A vowel's seconds, and 1 if it gains the stress or -1 if it loses it.
type Shift = (Range<f64>, f64);

/// Moves each word's stress to a neighbouring syllable. The vowels keep their quality, which makes it hard.
fn moved_in_sound(assessor: &Assessor, utterance: &Utterance, read: &Assessment) -> Outcome<Vec<AssessedUnit>> {
    let by_unit = (0..read.units.len()).filter_map(|unit| Some((unit, shifts(assessor.pack(), read, unit)?)));
    let (moved, shifts): (Vec<usize>, Vec<[Shift; 2]>) = by_unit.unzip();
    let recording = utterance.recording.as_ref().ok_or("the corpus has no sound")?;
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("read.wav"), sound::wav(&sound::load(&recording.path, recording.span)?.samples))?;
    std::fs::write(folder.path().join("move.praat"), praat_script(shifts.as_flattened()))?;
    let output = Command::new("praat").arg("--run").arg(folder.path().join("move.praat")).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let units = assessor.assess(&Audio::read(folder.path().join("moved.wav"))?, &utterance.prompt.text)?.units;
    Ok(moved.into_iter().map(|unit| units[unit].clone()).collect())
}

fn shifts(pack: &Pack, read: &Assessment, unit: usize) -> Option<[Shift; 2]> {
    let stressed = read.units[unit].stress.as_ref()?.expected?;
    let is_vowel = |name: &str| pack.phone_named(name).is_some_and(|it| pack.phone(it).class == PhoneClass::Vowel);
    let vowels = read.phones.iter().filter(|it| it.unit == unit && is_vowel(&it.phone)).collect_vec();
    let other = vowels.get(stressed + 1).or_else(|| vowels.get(stressed.checked_sub(1)?))?;
    Some([(vowels.get(stressed)?, -1.0), (other, 1.0)].map(|(vowel, sign)| (vowel.start..vowel.end, sign)))
}

fn praat_script(shifts: &[Shift]) -> String {
    let each = |line: &dyn Fn(f64, f64, f64) -> String| {
        shifts.iter().map(|(at, sign)| line(at.start, at.end, *sign)).join("\n")
    };
    let levels = each(&|start, end, sign| {
        format!("Formula (part): {start}, {end}, 1, 1, ~ self * 10 ^ ({sign} * {DECIBELS} / 20)")
    });
    let pitches =
        each(&|start, end, sign| format!("Multiply frequencies: {start}, {end}, 2 ^ ({sign} * {SEMITONES} / 12)"));
    let lengths = each(&|start, end, sign| {
        let factor = LENGTH_FACTOR.powf(sign);
        let points = [(start, 1.0), (start + RAMP_SECONDS, factor), (end - RAMP_SECONDS, factor), (end, 1.0)];
        points.map(|(time, factor)| format!("Add point: {time}, {factor}")).join("\n")
    });
    format!(
        "Read from file: \"read.wav\"\nScale peak: 0.5\n{levels}\nmanipulation = To Manipulation: 0.01, 65, 500\n\
        Extract pitch tier\n{pitches}\nplusObject: manipulation\nReplace pitch tier\nselectObject: manipulation\n\
        Extract duration tier\n{lengths}\nplusObject: manipulation\nReplace duration tier\nselectObject: manipulation\n\
        Get resynthesis (overlap-add)\nSave as WAV file: \"moved.wav\"\n"
    )
}
