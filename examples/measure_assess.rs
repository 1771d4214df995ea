//! Measures `assess` with the pretrained models, and prints `reports/assess.md`.
//!
//!     cargo run --release --example measure_assess -- CORPORA > reports/assess.md
//!
//! CORPORA holds `speechocean762`, `mandarin-native` and `mandarin-accented`.

use std::collections::BTreeMap;
use std::path::Path;

use articula::Result;
use articula::internals::assessment::{AssessedPhone, Assessment, Assessor, Verdict};
use articula::internals::corpus::{self, Annotation, Label, Span, Split, Utterance};
use articula::internals::phonology::{Pack, PhoneClass, PhoneId};
use articula::internals::progress::Silent;
use itertools::Itertools;

/// A phone with fewer test tokens has no rate worth naming.
const MIN_TOKENS: usize = 50;

struct Trial<'a> {
    pack: &'a Pack,
    assessor: Assessor,
}

impl<'a> Trial<'a> {
    fn new(pack: &'a Pack) -> Result<Self> {
        Ok(Self { pack, assessor: Assessor::with_pack(pack.clone(), Default::default())? })
    }

    fn test_utterances(&self, source: &Path) -> Result<Vec<Utterance>> {
        let corpus = corpus::read(&[source.to_owned()], self.pack, &corpus::Options::default(), &Silent)?.corpus;
        Ok(corpus.utterances.iter().filter(|it| corpus.split_of(it) == Split::Test).cloned().collect())
    }

    fn assess(&self, utterances: &[Utterance]) -> Result<Vec<Assessment>> {
        let mut all = Vec::new();
        self.assessor.assess_all(utterances, &Silent, |assessment| {
            all.push(assessment);
            Ok(())
        })?;
        Ok(all)
    }

    /// Prints one row, and returns the assessments under the right prompts.
    fn verification(&self, utterances: &[Utterance]) -> Result<Vec<Assessment>> {
        let right = self.assess(utterances)?;
        let swapped = utterances.iter().zip(utterances.iter().cycle().skip(utterances.len() / 2));
        let swapped = swapped.filter(|(own, other)| own.prompt.text != other.prompt.text);
        let swapped = swapped.map(|(own, other)| Utterance { recording: own.recording.clone(), ..other.clone() });
        let halves =
            utterances.iter().zip(&right).filter(|(_, it)| it.accepted && it.units.len() > 1).map(|(whole, heard)| {
                let mut half = whole.clone();
                let end = heard.phones[heard.phones.len() / 2].start;
                half.recording.iter_mut().for_each(|recording| recording.span = Some(Span { start: 0.0, end }));
                half
            });
        let (swapped, halves) = (self.assess(&swapped.collect_vec())?, self.assess(&halves.collect_vec())?);
        let rejected = |all: &[Assessment]| rate(all.iter().map(|it| !it.accepted));
        println!("| {} | {} | {} | {} |", self.pack.name, rejected(&right), rejected(&swapped), rejected(&halves));
        Ok(right)
    }
}

fn rate(hits: impl IntoIterator<Item = bool>) -> String {
    let (found, all) = hits.into_iter().fold((0, 0), |(found, all), hit| (found + u32::from(hit), all + 1));
    format!("{:.1}% ({found} of {all})", 100.0 * f64::from(found) / f64::from(all))
}

fn is_flagged(phone: &AssessedPhone) -> bool {
    phone.verdict == Verdict::Incorrect
}

fn is_retroflex(phone: &AssessedPhone) -> bool {
    ["zh", "ch", "sh"].contains(&phone.phone.as_str())
}

fn phones(pack: &Pack, accented: &[Utterance], heard: &[Assessment], native: &[Assessment]) {
    let marked: Vec<(PhoneId, &Annotation, &AssessedPhone)> = (accented.iter().zip(heard))
        .flat_map(|(utterance, it)| {
            itertools::izip!(utterance.prompt.phones().map(|it| it.1), &utterance.annotations, &it.phones)
        })
        .filter(|(_, annotation, _)| annotation.label == Some(Label::Incorrect))
        .collect();
    let native: Vec<&AssessedPhone> = native.iter().flat_map(|it| &it.phones).collect();
    println!("\n## Real Mandarin errors\n");
    println!(
        "Errors are those marked in `mandarin-accented`. **That speaker is a development set:** the method was chosen on"
    );
    println!("it, though never trained on it. The baseline flags every zh, ch and sh.\n");
    println!("| | articula | baseline |\n|---|---|---|");
    let row = |name: &str, phones: &[&AssessedPhone]| {
        let [found, baseline] = [is_flagged, is_retroflex].map(|flags| rate(phones.iter().map(|it| flags(it))));
        println!("| {name} | {found} | {baseline} |");
    };
    row("phones of `mandarin-native`'s test speakers flagged", &native);
    row("marked errors found", &marked.iter().map(|it| it.2).collect_vec());
    for (class, name) in [(PhoneClass::Initial, "of those, initials"), (PhoneClass::Final, "of those, finals")] {
        row(name, &marked.iter().filter(|it| pack.phone(it.0).class == class).map(|it| it.2).collect_vec());
    }
    let mut by_pattern: BTreeMap<&str, Vec<&AssessedPhone>> = BTreeMap::new();
    for &(target, annotation, phone) in &marked {
        let explains = |it: &articula::internals::phonology::Substitution| {
            it.target == target && Some(it.heard) == annotation.heard
        };
        let pattern = pack.patterns.iter().find(|pattern| pattern.substitutions.iter().any(explains));
        by_pattern.entry(pattern.map_or("outside the patterns", |it| &it.name)).or_default().push(phone);
    }
    for (pattern, phones) in by_pattern.iter().sorted_by_key(|(_, phones)| std::cmp::Reverse(phones.len())) {
        row(&format!("pattern: {pattern}"), phones);
    }
    let named = marked.iter().filter(|it| is_flagged(it.2));
    let named = named.map(|(_, annotation, phone)| {
        annotation.heard.map_or(phone.omitted, |it| pack.phone(it).spelled == phone.heard)
    });
    println!("\nOf the errors found, the heard phone is right in {}.", rate(named));
    let by_phone = native.iter().map(|it| (&it.phone, is_flagged(it))).into_group_map();
    let per_mille = |flags: &[bool]| 1000 * flags.iter().filter(|&&it| it).count() / flags.len();
    let common = by_phone.iter().filter(|(_, flags)| flags.len() >= MIN_TOKENS);
    let worst = common.sorted_by_key(|(phone, flags)| (std::cmp::Reverse(per_mille(flags)), *phone)).take(3);
    let worst = worst.map(|(phone, flags)| format!("{phone} {}", rate(flags.iter().copied()))).join(", ");
    println!("The native phones flagged most often: {worst}.");
}

fn grades(learners: &[Utterance], assessed: &[Assessment]) {
    let graded = learners.iter().zip(assessed).flat_map(|(utterance, it)| utterance.annotations.iter().zip(&it.phones));
    let flagged = |grades: std::ops::Range<f32>| {
        rate(graded.clone().filter(|it| it.0.grade.is_some_and(|it| grades.contains(&it))).map(|it| is_flagged(it.1)))
    };
    println!("\n## English phones flagged\n\nOn `speechocean762`'s test speakers, by the experts' mean grade.\n");
    println!("| wrong (under 0.5) | accented | good (1.8 or more) |\n|---|---|---|");
    println!("| {} | {} | {} |", flagged(0.0..0.5), flagged(0.5..1.79), flagged(1.79..f32::MAX));
}

fn tones(trial: &Trial, native: &[Utterance], right: &[Assessment]) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut changed = native.to_vec();
    for unit in changed.iter_mut().flat_map(|utterance| &mut utterance.prompt.units) {
        unit.tones =
            random.choice((1..=4).filter(|tone| !unit.tones.contains(tone)).collect_vec()).into_iter().collect();
    }
    let said = native
        .iter()
        .zip(right)
        .flat_map(|(utterance, it)| it.tones.iter().map(|tone| (&utterance.prompt.units[tone.unit], tone)));
    let flagged =
        |all: &[Assessment]| rate(all.iter().flat_map(|it| &it.tones).map(|it| it.verdict == Verdict::Incorrect));
    println!(
        "\n## Tones\n\nOn `mandarin-native`'s test speakers. The wrong tones are simulated: the prompt's tone is changed.\n"
    );
    println!("| heard right | right tones flagged | simulated wrong tones found |\n|---|---|---|");
    let heard_right = rate(said.map(|(unit, tone)| unit.tones.contains(&tone.heard)));
    println!("| {heard_right} | {} | {} |", flagged(right), flagged(&trial.assess(&changed)?));
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corpora = std::env::args_os().nth(1).map(std::path::PathBuf::from).ok_or("usage: measure_assess CORPORA")?;
    let (mandarin, english) = (Pack::load("mandarin")?, Pack::load("english")?);
    let (mandarin, english) = (Trial::new(&mandarin)?, Trial::new(&english)?);
    println!(
        "# `assess` with the pretrained models\n\nWritten by `cargo run --release --example measure_assess -- CORPORA`.\n"
    );
    println!("## Recordings rejected\n\nOn test speakers. Half a prompt is the recording cut at its middle phone.\n");
    println!("| | right sentence | another sentence | half the prompt |\n|---|---|---|---|");
    let learners = english.test_utterances(&corpora.join("speechocean762"))?;
    let assessed = english.verification(&learners)?;
    let native = mandarin.test_utterances(&corpora.join("mandarin-native"))?;
    let right = mandarin.verification(&native)?;
    let accented = mandarin.test_utterances(&corpora.join("mandarin-accented"))?;
    let heard = mandarin.assess(&accented)?;
    println!(
        "\nOf the accented Mandarin speaker's recordings, {} are rejected.",
        rate(heard.iter().map(|it| !it.accepted))
    );
    grades(&learners, &assessed);
    phones(mandarin.pack, &accented, &heard, &right);
    Ok(tones(&mandarin, &native, &right)?)
}
