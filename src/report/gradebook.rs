//! A class's marks as a table, with a row for each learner and assignment.

use std::collections::HashSet;

use itertools::Itertools;
use strum::VariantArray;

use crate::assessment::{ClassWork, Learner, Mark, MarkStatus, Ratings};
use crate::formats::table::{self, Field};
use crate::phonology::Pack;
use crate::{Error, Result};

/// `corpus` knows a gradebook by its first four columns, so that one which lies among homework is not read.
const COLUMNS: [&str; 17] = [
    "speaker",
    "assignment",
    "status",
    "total",
    "accuracy",
    "fluency",
    "prosody",
    "completeness",
    "sounds_right",
    "sounds",
    "tones_right",
    "tones",
    "recordings",
    "practise",
    "id",
    "email",
    "note",
];
const STATUS_COLUMN: u16 = 2;
const MAX_FINDINGS: usize = 3;

pub struct Gradebook<'a> {
    class: &'a ClassWork,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    mark: Mark<'a>,
    /// Of the takes that count.
    summary: Learner,
    practise: String,
    note: String,
}

impl<'a> Gradebook<'a> {
    pub fn new(pack: &Pack, class: &'a ClassWork) -> Self {
        let strangers: HashSet<&str> = class.strangers().into_iter().collect();
        let row = |mark: Mark<'a>| {
            let counted = mark.counted.iter().map(|take| &take.assessment).collect_vec();
            let summary = Learner::new(pack, mark.speaker, &counted);
            let practise = summary.first(MAX_FINDINGS).iter().map(|finding| finding.target.label()).join(", ");
            let unmet = mark.takes.iter().filter(|_| mark.status != MarkStatus::HandedIn);
            let reasons = unmet.filter_map(|take| take.assessment.reason.as_ref());
            // A fault's remedy stands on a line of its own.
            let reasons = reasons.filter_map(|reason| reason.to_string().lines().next().map(String::from));
            let stranger = strangers.contains(mark.speaker).then(|| "not on the roster".to_owned());
            let note = stranger.into_iter().chain(reasons).unique().take(MAX_FINDINGS).join("; ");
            Row { mark, summary, practise, note }
        };
        Self { class, rows: class.marks().into_iter().map(row).collect() }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        table::write_csv(&mut bytes, &COLUMNS.map(String::from), self.fields()).map_err(Error::internal)?;
        Ok(bytes)
    }

    pub fn xlsx(&self) -> Result<Vec<u8>> {
        let statuses = MarkStatus::VARIANTS.iter().map(|status| status.name()).collect_vec();
        table::write_xlsx(&COLUMNS.map(String::from), self.fields(), (STATUS_COLUMN, &statuses))
            .map_err(Error::internal)
    }

    fn fields(&self) -> impl Iterator<Item = [Field<'_>; COLUMNS.len()]> {
        self.rows.iter().map(|Row { mark, summary, practise, note }| {
            let rating =
                |aspect: fn(Ratings) -> u8| mark.ratings.map_or(Field::Empty, |it| Field::Number(aspect(it).into()));
            let count = |part: usize, all: usize| if all == 0 { Field::Empty } else { Field::Number(part as f64) };
            let (sounds, tones) = (summary.tally.sounds, summary.tally.tones);
            let enrolled = self.class.enrolled.get(mark.speaker);
            [
                text(mark.speaker),
                text(self.class.title_of(mark.assignment)),
                text(mark.status.name()),
                rating(|it| it.total),
                rating(|it| it.accuracy),
                rating(|it| it.fluency),
                rating(|it| it.prosody),
                rating(|it| it.completeness),
                count(sounds.right, sounds.all),
                count(sounds.all, sounds.all),
                count(tones.right, tones.all),
                count(tones.all, tones.all),
                Field::Number(mark.takes.len() as f64),
                text(practise),
                text(enrolled.map_or("", |it| &it.id)),
                text(enrolled.map_or("", |it| &it.email)),
                text(note),
            ]
        })
    }
}

fn text(text: &str) -> Field<'_> {
    if text.is_empty() { Field::Empty } else { Field::Text(text) }
}
