//! A page to print for a class: an overview for the teacher, then one sheet per learner.

use itertools::Itertools;
use minijinja::{Value, context};

use super::document::fill;
use crate::Result;
use crate::assessment::{Learner, Practice};
use crate::phonology::Pack;

/// What fits on a sheet, and in a week's practice.
const SHEET_LENGTH: usize = 5;
const OVERVIEW_LENGTH: usize = 3;

pub fn handout(pack: &Pack, learners: &[Learner]) -> Result<String> {
    let practice = |practice: &Practice| {
        context! {
            sound => practice.target.label(pack),
            account => practice.account(),
            advice => practice.advice.iter().map(|(movement, _)| movement.as_str()).collect::<Value>(),
        }
    };
    let labels = |practice: &[Practice]| practice.iter().map(|it| it.target.label(pack)).join(", ");
    let learner = |learner: &Learner| {
        let rejected =
            |(name, reason): &(String, String)| context! { name => name.as_str(), reason => reason.as_str() };
        context! {
            name => learner.name.as_str(),
            tally => learner.tally(),
            recordings => learner.recordings,
            assessed => learner.recordings > learner.rejected.len(),
            first => labels(learner.first(OVERVIEW_LENGTH)),
            practice => learner.first(SHEET_LENGTH).iter().map(practice).collect::<Value>(),
            rejected => learner.rejected.iter().map(rejected).collect::<Value>(),
        }
    };
    let counts = learners.iter().flat_map(|learner| learner.first(SHEET_LENGTH)).map(|it| &it.target).counts();
    let shared = counts.into_iter().filter(|&(_, count)| count > 1).sorted_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    let shared: Value =
        shared.take(SHEET_LENGTH).map(|(target, count)| context! { sound => target.label(pack), count }).collect();
    let learners: Value = learners.iter().map(learner).collect();
    fill(include_str!("templates/handout.html"), context! { learners, shared })
}
