//! The teacher's overview: who is missing, what to teach next, the marks and the class's progress.

use itertools::Itertools;
use minijinja::{Value, context};

use super::{Portfolio, SHEET_LENGTH, progress, title};
use crate::assessment::progress::FALSE_CLAIM_RATE;
use crate::assessment::{ClassWork, Mark, MarkStatus, Target, Topic, topics};
use crate::phonology::Pack;
use crate::report::feedback::{general_view, rating, text};

/// What fits in a lesson.
const MAX_TOPICS: usize = 5;
const MAX_CONFUSIONS: usize = 3;

/// `files` are the learners' sheets, or empty where they follow on the same page.
pub fn values(pack: &Pack, class: &ClassWork, portfolios: &[Portfolio], files: &[String]) -> Value {
    let assignments = class.assignments();
    let with_status = |status: MarkStatus| {
        let is_so = |it: &&Portfolio| it.marks.last().map_or(MarkStatus::Missing, |mark| mark.status) == status;
        portfolios.iter().filter(is_so).map(|it| it.learner.name.as_str()).collect::<Value>()
    };
    let assessed = portfolios.iter().map(|it| &it.learner).filter(|it| it.rating().is_some()).collect_vec();
    let mut topics = topics(assessed.iter().copied());
    // One learner's fault belongs on their sheet, unless none is shared.
    let shared = topics.iter().filter(|topic| topic.learners.len() > 1).count();
    topics.truncate(if shared > 0 { shared.min(MAX_TOPICS) } else { SHEET_LENGTH });
    let mean = |week: usize| {
        let totals = portfolios.iter().filter_map(|it| it.marks[week].ratings).map(|it| f64::from(it.total));
        crate::evaluation::mean(totals.map(Some)).map(|mean| mean.round() as u8)
    };
    context! {
        latest => assignments.last().map(|it| title(class, it)),
        weeks => assignments.iter().map(|it| if assignments.len() > 1 { title(class, it) } else { "Rating" }).collect::<Value>(),
        missing => with_status(MarkStatus::Missing),
        incomplete => with_status(MarkStatus::Incomplete),
        again => with_status(MarkStatus::RecordAgain),
        has_roster => !class.roster.is_empty(),
        strangers => class.strangers().into_iter().collect::<Value>(),
        left_out => class.left_out.iter().map(String::as_str).collect::<Value>(),
        assessed => assessed.len(),
        topics => topics.iter().map(|it| topic(pack, it)).collect::<Value>(),
        learners => portfolios.iter().enumerate().map(|(at, it)| row(it, files.get(at))).collect::<Value>(),
        means => (0..assignments.len()).map(mean).collect::<Value>(),
        progress => progress::values(class, &portfolios.iter().collect_vec(), "The class's"),
        false_claims => (1.0 / FALSE_CLAIM_RATE).round() as u32,
    }
}

fn topic(pack: &Pack, topic: &Topic) -> Value {
    let confusions = topic.confusions.iter().take(MAX_CONFUSIONS).map(|it| {
        let heard = it.example.heard.as_ref().map(|heard| heard.label());
        context! { heard, is_omitted => it.example.is_omitted, learners => it.learners, words => text(&it.words) }
    });
    context! {
        label => topic.target.label(),
        example => topic.target.example(),
        is_added => matches!(topic.target, Target::Extra(_)),
        learners => topic.learners.iter().copied().collect::<Value>(),
        confusions => confusions.collect::<Value>(),
        shown => general_view(pack, topic.target, topic.confusions[0].example),
    }
}

fn row(Portfolio { marks, learner, .. }: &Portfolio, file: Option<&String>) -> Value {
    let cell = |mark: &Mark| {
        let status = (mark.status != MarkStatus::HandedIn).then(|| mark.status.name());
        context! { rating => mark.ratings.map(|it| rating(it.total)), status }
    };
    context! {
        name => learner.name.as_str(),
        // A file's name has no other character that means something in an address.
        link => file.map(|file| file.replace(' ', "%20")),
        marks => marks.iter().map(cell).collect::<Value>(),
        first => learner.first(SHEET_LENGTH).iter().map(|it| it.target.label()).join(", "),
        tally => learner.rating().map(|_| learner.tally.to_string()),
    }
}
