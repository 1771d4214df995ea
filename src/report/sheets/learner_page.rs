//! One learner's sheet.

use itertools::Itertools;
use minijinja::{Value, context};

use super::{Portfolio, progress, title};
use crate::assessment::{Assessment, ClassWork, Finding, Mark, MarkStatus, Recording, Submission};
use crate::audio::sound::Sound;
use crate::error::counted;
use crate::phonology::Pack;
use crate::report::feedback::{Take, card, rating, text, view};

/// It names at most `length` things to practise.
pub fn values(
    pack: &Pack,
    class: &ClassWork,
    portfolio: &Portfolio,
    length: usize,
    sound: &dyn Fn(&Submission) -> Option<Sound>,
) -> Value {
    let Portfolio { marks, latest, shown, learner, .. } = portfolio;
    let first = learner.first(length);
    let (mut recordings, mut views) = (Vec::new(), vec![Vec::new(); first.len()]);
    // One sound at a time is held in memory.
    for (number, submission) in shown.iter().enumerate() {
        let sound = sound(submission);
        let take = Take::new(pack, &submission.assessment, sound.as_ref());
        for (finding, views) in first.iter().zip(&mut views).filter(|(it, _)| it.slips[0].recording == number) {
            views.push(context! { take => number, shown => view(&take, &finding.target, &finding.slips[0]) });
        }
        let summed = learner.recordings.get(number);
        let recording = summed.cloned().unwrap_or_else(|| Recording::new(pack, &submission.assessment));
        let is_silent = latest.is_some() && sound.is_none() && recording.rejection.is_none();
        let take = take.for_page(&recording);
        let name = own_name(&submission.assessment);
        recordings.push(context! { name, is_spare => summed.is_none(), is_silent, take });
    }
    let mark = latest.map(|week| &marks[week]);
    let total = mark.map_or_else(|| learner.rating(), |mark| mark.ratings.map(|it| it.total));
    let assessed = learner.recordings.len() - learner.rejected().count();
    let missing = marks.iter().rev().take_while(|mark| mark.status == MarkStatus::Missing).collect_vec();
    let finding = |(finding, views): (&Finding, _)| card(finding, views);
    let week = |mark: &Mark| {
        let rating = mark.ratings.map(|it| rating(it.total));
        context! { name => title(class, mark.assignment), rating, status => mark.status.name() }
    };
    context! {
        name => learner.name.as_str(),
        assignment => mark.map(|mark| class.title_of(mark.assignment)),
        missing => missing.iter().rev().map(|mark| title(class, mark.assignment)).join(", "),
        is_incomplete => mark.is_some_and(|mark| mark.status == MarkStatus::Incomplete),
        rating => total.map(rating),
        assessed => (assessed > 0).then(|| counted(assessed, "recording")),
        tally => learner.tally.to_string(),
        findings => first.iter().zip(views).map(finding).collect::<Value>(),
        later => learner.later(length).filter(|_| latest.is_none()).as_ref().map(text),
        weeks => marks.iter().map(week).collect::<Value>(),
        progress => progress::values(class, &[portfolio], "Your"),
        recordings,
    }
}

/// A recording's name without the learner and the assignment, which the sheet has at its top.
fn own_name(assessment: &Assessment) -> &str {
    let prefixes = [&assessment.speaker, &assessment.assignment].map(|it| format!("{it}_"));
    prefixes.iter().fold(&assessment.utterance, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}
