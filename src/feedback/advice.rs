//! A tree path as ranked advice (Li, section 4.6).
//!
//! The higher a failed test stands in the tree, the earlier its advice comes. Where the heard phone is
//! known, advice is kept to what sets the two phones apart, so that the two never contradict each other.

use itertools::Itertools;
use serde::Serialize;

use crate::phonology::{AttributeId, Pack, PhoneId};

/// A learner cannot attend to more at once.
const MOST_ADVICE: usize = 3;

/// A node on a tree's path that tests an attribute's score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Check {
    pub attribute: AttributeId,
    pub threshold: f32,
    pub value: f32,
}

/// One attempt at a phone.
#[derive(Debug, Clone, Copy)]
pub struct Sound<'a> {
    pub target: PhoneId,
    /// What it sounded most like, the target aside.
    pub heard: Option<PhoneId>,
    /// Each attribute's log posterior, in the pack's order; NaN where there is none.
    pub scores: &'a [f32],
    /// From the root down. It may end in a correct leaf, or be empty.
    pub path: &'a [Check],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lapse {
    Missing,
    Intruding,
}

/// One thing to change.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Feedback {
    pub attribute: String,
    /// The movement, in the pack's words.
    pub advice: String,
    #[serde(skip)]
    pub id: AttributeId,
    #[serde(skip)]
    pub lapse: Lapse,
    /// How strongly the attribute was heard, from 0 to 1.
    #[serde(skip)]
    pub strength: Option<f32>,
    /// The strength at which the tree's test would have passed.
    #[serde(skip)]
    pub limit: Option<f32>,
}

impl Feedback {
    /// How far off it is: `retroflex missing: 4%, needs over 39%`.
    pub fn finding(&self) -> String {
        let (lapse, side) = match self.lapse {
            Lapse::Missing if self.strength.is_some_and(|strength| strength >= 0.25) => ("weak", "over"),
            Lapse::Missing => ("missing", "over"),
            Lapse::Intruding => ("intruding", "under"),
        };
        let percent = |strength: f32| format!("{:.0}%", 100.0 * strength);
        let amount = match (self.strength.map(percent), self.limit.map(percent)) {
            (Some(strength), Some(limit)) if strength != limit => format!(": {strength}, needs {side} {limit}"),
            (Some(strength), _) => format!(": {strength}"),
            (None, _) => String::new(),
        };
        format!("{} {lapse}{amount}", self.attribute)
    }
}

/// What to change, most important first, at most one thing per category of attributes.
pub fn advise(pack: &Pack, sound: Sound) -> Vec<Feedback> {
    let own = &pack.phone(sound.target).attributes;
    let category = |attribute: AttributeId| pack.attribute(attribute).category;
    let of = |phone: PhoneId, wanted| pack.phone(phone).attributes.iter().copied().find(|&it| category(it) == wanted);
    let score = |attribute: AttributeId| sound.scores.get(attribute.index()).copied().filter(|score| !score.is_nan());

    let fails = |check: &&Check| {
        if own.contains(&check.attribute) { check.value <= check.threshold } else { check.value > check.threshold }
    };
    let failed: Vec<Check> = sound.path.iter().filter(fails).copied().collect();
    let from_tree = failed.iter().map(|check| check.attribute);

    let contrasts: Vec<[Option<AttributeId>; 2]> = (sound.heard.into_iter())
        .flat_map(|heard| (0..pack.categories.len()).map(move |index| [sound.target, heard].map(|it| of(it, index))))
        .filter(|[wanted, heard]| wanted != heard)
        .collect();
    let weakness = |attribute: AttributeId| score(attribute).unwrap_or(0.0);
    let ranked: Vec<AttributeId> = if contrasts.is_empty() {
        let weakest = own.iter().copied().min_by(|&a, &b| weakness(a).total_cmp(&weakness(b)));
        from_tree.chain(weakest.filter(|_| failed.is_empty())).collect()
    } else {
        let contrast = |attribute| {
            contrasts.iter().find(|pair| pair.iter().flatten().any(|&it| category(it) == category(attribute)))
        };
        // A failed test on a third attribute, as palatal in a zh heard as z, still points at the right category.
        let agreeing = from_tree.filter_map(|attribute| {
            let pair = contrast(attribute)?;
            if pair.contains(&Some(attribute)) { Some(attribute) } else { pair[0].or(pair[1]) }
        });
        // A category that only one of the two has follows from another: s lacks aspiration because it is a fricative.
        let key = |pair: &[Option<AttributeId>; 2]| (pair.contains(&None), pair[0].map_or(0.0, weakness));
        let rest = contrasts.iter().sorted_by(|a, b| key(a).partial_cmp(&key(b)).expect("scores without NaN"));
        agreeing.chain(rest.filter_map(|[wanted, heard]| wanted.or(*heard))).collect()
    };

    let feedback = |id: AttributeId| {
        let attribute = pack.attribute(id);
        let (lapse, advice) = if own.contains(&id) {
            (Lapse::Missing, &attribute.advice.missing)
        } else {
            (Lapse::Intruding, &attribute.advice.intruding)
        };
        let check = failed.iter().find(|check| check.attribute == id);
        let strength = |log_posterior: f32| log_posterior.exp().min(1.0);
        Feedback {
            attribute: attribute.name.clone(),
            advice: advice.clone(),
            id,
            lapse,
            strength: check.map(|check| check.value).or(score(id)).map(strength),
            limit: check.map(|check| strength(check.threshold)),
        }
    };
    ranked.into_iter().unique_by(|&attribute| category(attribute)).take(MOST_ADVICE).map(feedback).collect()
}
