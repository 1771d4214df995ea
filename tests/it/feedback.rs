//! What learners see and hear: the fragment of feedback, its pictures and sounds, the sheets and progress.

mod mouths;
mod pitch;
mod progress;
mod script;
mod sheets;

use articula::internals::assessment::advise;
use articula::internals::detectors::TreePath;
use articula::internals::phonology::{PhoneId, Unit};
use articula::{AssessedPhone, AssessedUnit, Assessment, Pack, Ratings, Verdict};

/// Words of half a second, each with one phone and what it was heard as.
fn reading(pack: &Pack, words: &[(&str, PhoneId, PhoneId)]) -> Assessment {
    let ratings = Some(Ratings { total: 75, completeness: 100, ..Ratings::default() });
    let mut assessment = Assessment { accepted: true, ratings, ..Assessment::default() };
    for (unit, &(text, target, heard)) in words.iter().enumerate() {
        let (start, end, is_wrong) = (0.5 * unit as f64, 0.5 * (unit + 1) as f64, target != heard);
        let written = Unit { text: text.into(), phones: vec![target], ..Unit::default() };
        let rating = if is_wrong { 30 } else { 95 };
        assessment.units.push(AssessedUnit { text: text.into(), start, end, rating, written, ..Default::default() });
        let path = TreePath { steps: Vec::new(), leaf: 0, attributes: Vec::new() };
        assessment.phones.push(AssessedPhone {
            unit,
            phone: pack.phone(target).spelled.clone(),
            heard: pack.phone(heard).spelled.clone(),
            feedback: advise(pack, target, Some(heard), &path),
            verdict: Verdict::of(is_wrong),
            score: 0.9,
            start,
            end,
            doubtful: false,
            omitted: false,
            log_odds: 0.0,
        });
    }
    assessment
}

/// Each word is written `text:phone:heard`.
fn said(pack: &Pack, words: &str) -> Assessment {
    let word = |word| {
        let [text, target, heard] = str::split(word, ':').collect::<Vec<_>>()[..] else { panic!("{word}") };
        (text, pack.phone_named(target).unwrap(), pack.phone_named(heard).unwrap())
    };
    reading(pack, &words.split(' ').map(word).collect::<Vec<_>>())
}
