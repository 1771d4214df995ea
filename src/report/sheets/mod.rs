//! A class's pages: a sheet for each learner, with nobody else's results, and an overview for the teacher.

mod class_page;
mod file_names;
mod learner_page;
mod progress;

use itertools::Itertools;
use minijinja::{Value, context};
use rayon::prelude::*;

use self::file_names::{TEACHER_PAGE, file_names};
use super::document::fill;
use super::feedback::{FEEDBACK_SCRIPT, FEEDBACK_STYLE, MACROS};
use crate::Result;
use crate::assessment::progress::Sample;
use crate::assessment::{ClassWork, Learner, Mark, MarkStatus, Recording, Submission};
use crate::audio::sound::Sound;
use crate::phonology::Pack;

/// How many things to practise fit in a week, and on a printed page.
const SHEET_LENGTH: usize = 3;
const HANDOUT_LENGTH: usize = 5;

/// A learner's work, and the part of it that their page is about.
struct Portfolio<'a> {
    /// One for each assignment.
    marks: Vec<Mark<'a>>,
    samples: Vec<Sample>,
    /// The assignment that is shown, unless all are.
    latest: Option<usize>,
    /// The recordings that are shown. Those that `learner` sums up come first.
    shown: Vec<&'a Submission>,
    learner: Learner,
}

impl<'a> Portfolio<'a> {
    /// About the last assignment for which something was handed in.
    fn of_latest(pack: &Pack, name: &str, marks: Vec<Mark<'a>>) -> Self {
        let latest = marks.iter().rposition(|mark| mark.status != MarkStatus::Missing);
        let (mut summed, mut others) = (Vec::new(), Vec::new());
        if let Some(mark) = latest.map(|week| &marks[week]) {
            summed.clone_from(&mark.counted);
            for &take in mark.takes.iter().filter(|&&take| !mark.counted.iter().any(|&it| std::ptr::eq(it, take))) {
                match take.assessment.reason {
                    None => others.push(take),
                    // A better take has made up for it.
                    Some(_) if mark.status == MarkStatus::HandedIn => {}
                    Some(_) => summed.push(take),
                }
            }
        }
        let mut portfolio = Self { latest, ..Self::new(pack, name, marks, summed) };
        portfolio.shown.extend(others);
        portfolio
    }

    fn new(pack: &Pack, name: &str, marks: Vec<Mark<'a>>, shown: Vec<&'a Submission>) -> Self {
        // The best of many takes would rise with their number, so progress is told from all of them.
        let takes = marks.iter().enumerate().flat_map(|(week, mark)| mark.takes.iter().map(move |take| (week, take)));
        let samples =
            takes.filter_map(|(week, take)| Sample::new(week, &Recording::new(pack, &take.assessment))).collect();
        let learner = Learner::new(pack, name, &shown.iter().map(|it| &it.assessment).collect_vec());
        Self { marks, samples, latest: None, shown, learner }
    }
}

/// Each learner's name and marks.
fn marks_by_learner(class: &ClassWork) -> Vec<(&str, Vec<Mark<'_>>)> {
    let mut marks = class.marks().into_iter().into_group_map_by(|mark| mark.speaker);
    class.learners().into_iter().map(|name| (name, marks.remove(name).unwrap_or_default())).collect()
}

/// Calls `write(file_name, html)` for each page. `sound` gives `None` for a recording that has gone.
pub fn sheets(
    pack: &Pack,
    class: &ClassWork,
    sound: &(dyn Fn(&Submission) -> Option<Sound> + Sync),
    write: &(dyn Fn(&str, String) -> Result<()> + Sync),
) -> Result<()> {
    let files = file_names(&class.learners());
    let sheet = |((name, marks), file): ((&str, _), &String)| {
        let portfolio = Portfolio::of_latest(pack, name, marks);
        let sheets = vec![learner_page::values(pack, class, &portfolio, SHEET_LENGTH, sound)];
        write(file, page(name, None, sheets)?).map(|()| portfolio)
    };
    let portfolios: Vec<_> = marks_by_learner(class).into_par_iter().zip(&files).map(sheet).collect::<Result<_>>()?;
    let overview = class_page::values(pack, class, &portfolios, &files);
    write(TEACHER_PAGE, page("The class", Some(overview), Vec::new())?)
}

/// One page to print, without sound: the overview, then a sheet on all of each learner's work.
pub fn handout(pack: &Pack, class: &ClassWork) -> Result<String> {
    let mut work = class.submissions.iter().into_group_map_by(|it| it.assessment.speaker.as_str());
    let portfolio = |(name, marks)| Portfolio::new(pack, name, marks, work.remove(name).unwrap_or_default());
    let portfolios = marks_by_learner(class).into_iter().map(portfolio).collect_vec();
    let is_class = portfolios.len() > 1 || !class.left_out.is_empty();
    let sheets = portfolios.iter().map(|it| learner_page::values(pack, class, it, HANDOUT_LENGTH, &|_| None));
    page("Sounds to practise", is_class.then(|| class_page::values(pack, class, &portfolios, &[])), sheets.collect())
}

fn page(title: &str, class: Option<Value>, sheets: Vec<Value>) -> Result<String> {
    let style = Value::from_safe_string([FEEDBACK_STYLE, include_str!("sheets.css")].concat());
    let script = Value::from_safe_string(FEEDBACK_SCRIPT.to_owned());
    fill(&[MACROS, include_str!("sheets.html")].concat(), context! { title, class, sheets, style, script })
}

/// What an assignment is called in a sentence.
fn title<'a>(class: &'a ClassWork, assignment: &'a str) -> &'a str {
    Some(class.title_of(assignment)).filter(|title| !title.is_empty()).unwrap_or("this assignment")
}
