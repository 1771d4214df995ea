//! The tables that the tree learners are timed on.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use articula::internals::detectors::{Settings, Training};
use articula::internals::project::Project;
use articula::internals::segments::Rows;
use articula::internals::segments::training::{Borrowing, Donors};
use itertools::Itertools;

use crate::Result;

const ATTRIBUTES: usize = 27;
const ONE_PHONE_ROWS: usize = 7752;

/// NaN is a missing value.
pub struct Data {
    pub columns: Vec<Vec<f32>>,
    /// Whether the columns hold codes from 0 to 4.
    pub is_nominal: bool,
    pub classes: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// The commonest phone's segments and as many borrowed ones: correct or not.
    OnePhone,
    /// Every segment: correct or not.
    Errors,
    /// Every segment: which phone.
    Phones,
    Random {
        rows: usize,
        columns: usize,
        classes: usize,
        missing: f64,
        is_nominal: bool,
    },
}

impl Source {
    pub fn data(self, project: &Path) -> Result<Data> {
        if let Self::Random { rows, columns, classes, missing, is_nominal } = self {
            return Ok(random(rows, columns, classes, missing, is_nominal));
        }
        let project = Project::open(project)?;
        let (pack, segments) = (project.pack(), project.segment_table()?);
        let rows = Rows::new(&segments, pack)?;
        let all = 0..rows.len();
        let mut chosen: Vec<(usize, usize)> = match self {
            Self::Errors => all.filter_map(|row| Some((row, rows.is_error(row)?.into()))).collect(),
            Self::Phones => all.map(|row| (row, rows.phone[row].index())).collect(),
            _ => {
                let training = Training::new(pack, &segments, rows, Settings::default(), 0)?;
                let phone = pack.phone_ids().max_by_key(|&it| training.pool.correct(it).len()).ok_or("no phones")?;
                let examples = training.examples(phone, Borrowing { ratio: 1.0, donors: Donors::All }, usize::MAX);
                examples.iter().take(ONE_PHONE_ROWS).map(|it| (it.row, it.is_error().into())).collect()
            }
        };
        let names = segments.score_names().filter(|name| name.starts_with("attribute:")).take(ATTRIBUTES);
        let scores: Vec<&[f32]> = names.filter_map(|name| segments.scores(name)).collect();
        chosen.retain(|&(row, _)| scores.iter().all(|column| column[row].is_finite()));
        let columns = scores.iter().map(|column| chosen.iter().map(|&(row, _)| column[row]).collect()).collect();
        Ok(Data { columns, is_nominal: false, classes: chosen.iter().map(|&(_, class)| class).collect() })
    }
}

/// Each class has a centre in the first ten columns, the others are noise, and one row in twenty has a random class.
fn random(rows: usize, columns: usize, classes: usize, missing: f64, is_nominal: bool) -> Data {
    let mut rng = fastrand::Rng::with_seed(1);
    let truth: Vec<usize> = (0..rows).map(|_| rng.usize(..classes)).collect();
    let column = |place: usize| {
        let centres: Vec<f32> = (0..classes).map(|_| if place < 10 { 2.0 * rng.f32() } else { 1.0 }).collect();
        let value = |&class: &usize| {
            let value = centres[class] + rng.f32() + rng.f32() + rng.f32();
            let value = if is_nominal { value.floor() } else { value };
            if rng.f64() < missing { f32::NAN } else { value }
        };
        truth.iter().map(value).collect()
    };
    let columns = (0..columns).map(column).collect();
    let classes = truth.iter().map(|&class| if rng.f64() < 0.05 { rng.usize(..classes) } else { class }).collect();
    Data { columns, is_nominal, classes }
}

impl Data {
    /// Writes the same rows in both formats, with six decimals.
    pub fn write(&self, arff: &Path, csv: &Path) -> Result<()> {
        let (mut arff, mut csv) = (BufWriter::new(File::create(arff)?), BufWriter::new(File::create(csv)?));
        writeln!(arff, "@relation benchmark")?;
        for column in 0..self.columns.len() {
            writeln!(arff, "@attribute x{column} {}", if self.is_nominal { "{v0,v1,v2,v3,v4}" } else { "numeric" })?;
            write!(csv, "x{column},")?;
        }
        let classes = self.classes.iter().unique().sorted().map(|class| format!("c{class}")).join(",");
        writeln!(arff, "@attribute class {{{classes}}}\n@data")?;
        writeln!(csv, "class")?;
        for (row, class) in self.classes.iter().enumerate() {
            let cell = |column: &Vec<f32>| match column[row] {
                value if value.is_nan() => "?".into(),
                value if self.is_nominal => format!("v{value}"),
                value => format!("{value:.6}"),
            };
            let line = format!("{},c{class}\n", self.columns.iter().map(cell).format(","));
            arff.write_all(line.as_bytes())?;
            csv.write_all(line.as_bytes())?;
        }
        Ok(arff.flush().and(csv.flush())?)
    }
}
