//! What a class should be taught next: the faults that most of its learners share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::findings::listed;
use super::{Finding, Learner, Slip, Target, Text};

/// A sound or tone that learners got wrong.
#[derive(Debug, Clone)]
pub struct Topic<'a> {
    pub target: &'a Target,
    pub learners: Vec<&'a str>,
    /// The one with most learners comes first.
    pub confusions: Vec<Confusion<'a>>,
}

/// One way in which it went wrong.
#[derive(Debug, Clone)]
pub struct Confusion<'a> {
    /// A case that stands for the others.
    pub example: &'a Slip,
    pub learners: usize,
    /// The commonest come first.
    pub words: Text,
}

/// The topic with most learners comes first. Among equals, it is the one that fails in more of its attempts.
pub fn topics<'a>(learners: impl IntoIterator<Item = &'a Learner>) -> Vec<Topic<'a>> {
    let mut by_target = BTreeMap::<&Target, Vec<(&str, &Finding)>>::new();
    for learner in learners {
        learner.findings.iter().for_each(|it| by_target.entry(&it.target).or_default().push((&learner.name, it)));
    }
    let rank = |findings: &[(&str, &Finding)]| {
        (findings.len(), findings.iter().map(|(_, it)| 1000 * it.wrong / (it.attempts + 1)).sum::<usize>())
    };
    let ranked = by_target.into_iter().sorted_by_key(|(_, findings)| Reverse(rank(findings)));
    let topic = |(target, findings): (_, Vec<(&'a str, &'a Finding)>)| Topic {
        target,
        learners: findings.iter().map(|it| it.0).collect(),
        confusions: confusions(&findings),
    };
    ranked.map(topic).collect()
}

fn confusions<'a>(findings: &[(&str, &'a Finding)]) -> Vec<Confusion<'a>> {
    let mut by_outcome = BTreeMap::<_, Vec<(&str, &Slip)>>::new();
    for &(learner, finding) in findings {
        for slip in &finding.slips {
            by_outcome.entry((slip.heard.is_none(), &slip.heard, slip.is_omitted)).or_default().push((learner, slip));
        }
    }
    let confusion = |slips: Vec<(&str, &'a Slip)>| {
        let counts = slips.iter().counts_by(|(_, slip)| &slip.word);
        let words = slips.iter().map(|(_, slip)| slip.word.clone()).sorted_by_key(|word| Reverse(counts[word]));
        let learners = slips.iter().map(|it| it.0).dedup().count();
        Confusion { example: slips[0].1, learners, words: listed(&words.collect_vec()) }
    };
    by_outcome.into_values().map(confusion).sorted_by_key(|it| Reverse(it.learners)).collect()
}
