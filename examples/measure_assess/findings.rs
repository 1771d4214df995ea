//! Counts of sure and doubtful phones, and the changed prompts that they are counted on.

use articula::internals::corpus::Utterance;
use articula::internals::phonology::{Pack, Unit};
use articula::{AssessedPhone, Assessor, Verdict};
use itertools::Itertools;

use super::{Outcome, assess, rate};

pub const HEADER: &str = "| phones | sure | sure or doubtful |\n|---|---|---|";
/// Each recording is assessed so many times, with another phone changed.
const ROUNDS: u64 = 3;

pub fn is_sure(phone: &AssessedPhone) -> bool {
    phone.verdict == Verdict::Incorrect
}

pub fn row<'a>(name: &str, phones: impl IntoIterator<Item = &'a AssessedPhone>) -> String {
    let phones = phones.into_iter().collect_vec();
    let either = rate(phones.iter().map(|it| is_sure(it) || it.doubtful));
    format!("| {name} | {} | {either} |", rate(phones.iter().map(|it| is_sure(it))))
}

/// Each recording as a learner's only one.
pub fn alone(utterances: &[Utterance]) -> Vec<Utterance> {
    utterances.iter().map(|it| Utterance { speaker: it.id.clone(), ..it.clone() }).collect()
}

/// What became of the changed phones.
pub fn with_one_phone_changed(assessor: &Assessor, utterances: &[Utterance]) -> Outcome<Vec<AssessedPhone>> {
    let mut phones = Vec::new();
    for round in 0..ROUNDS {
        let mut random = fastrand::Rng::with_seed(round);
        let change = |utterance: &Utterance| {
            let units = utterance.prompt.units.iter().enumerate();
            let changes = units.flat_map(|(at, unit)| changes(assessor.pack(), unit).map(move |it| (at, it)));
            let (at, (index, unit)) = random.choice(changes.collect_vec())?;
            let mut changed = utterance.clone();
            changed.prompt.units[at] = unit;
            Some((changed, (at, index)))
        };
        let (changed, places): (Vec<_>, Vec<_>) = utterances.iter().filter_map(change).unzip();
        for (assessment, (unit, index)) in assess(assessor, &changed)?.into_iter().zip(places) {
            phones.extend(assessment.phones.into_iter().filter(|it| it.unit == unit).nth(index));
        }
    }
    Ok(phones)
}

/// Each way to ask for a phone that learners say as the one that was read. Every reading must have that one.
fn changes<'a>(pack: &'a Pack, unit: &'a Unit) -> impl Iterator<Item = (usize, Unit)> + 'a {
    let is_certain =
        |&index: &usize| !unit.guessed && unit.readings().all(|it| it.get(index) == unit.phones.get(index));
    let targets = (0..unit.phones.len()).filter(is_certain).cartesian_product(pack.phone_ids().collect_vec());
    let usual = targets.filter(|&(index, target)| pack.confusions(target).contains(&unit.phones[index]));
    usual.filter_map(|(index, target)| Some((index, pack.replace_phone(unit, index, target)?)))
}
