//! One support vector machine per phone: articula's beside LIBSVM, on the same vectors and settings.

use std::path::Path;
use std::time::Instant;

use articula::internals::detectors::rps_svm::{C, MAX_PER_CLASS, RbfSvm, WIDTH, vectors};
use articula::internals::detectors::{Settings, Training};
use articula::internals::evaluation::{Confusion, percent};
use articula::internals::project::Project;
use articula::internals::segments::Rows;
use articula::internals::segments::training::Borrowing;
use itertools::Itertools;

use crate::measure::seconds;
use crate::{Options, Result, page};

type Labelled = Vec<(Vec<f32>, bool)>;

pub fn run(options: &Options, scratch: &Path) -> Result<()> {
    if !options.wants("svm") {
        return Ok(());
    }
    let project = Project::open(&options.project)?;
    let (pack, segments) = (project.pack(), project.segment_table()?);
    let training = Training::new(pack, &segments, Rows::new(&segments, pack)?, Settings::default(), 0)?;
    let mut totals = [(0.0, Confusion::default()); 3];
    for phone in pack.phone_ids() {
        let examples = training.examples(phone, Borrowing::OFF, usize::MAX);
        let (held_out, seen): (Vec<_>, Vec<_>) = examples.into_iter().partition(|example| example.fold % 3 == 0);
        let vector = vectors(&training, phone, &seen);
        let [seen, held_out]: [Labelled; 2] =
            [&seen, &held_out].map(|examples| examples.iter().map(|it| (vector(it.row), it.is_error())).collect());
        let start = Instant::now();
        let Some(svm) = RbfSvm::learn(seen.iter().cloned())? else { continue };
        let verdicts = held_out.iter().map(|(vector, _)| svm.decide(vector) > 0.0).collect();
        let mut runs = vec![(start.elapsed().as_secs_f64(), verdicts)];
        if !options.alone {
            let of_class = |class| seen.iter().filter(move |row| row.1 == class).take(MAX_PER_CLASS).cloned();
            runs.push(libsvm(&of_class(false).chain(of_class(true)).collect(), &held_out, scratch)?);
            runs.push(libsvm(&seen, &held_out, scratch)?);
        }
        for (total, (time, verdicts)) in totals.iter_mut().zip(runs) {
            let counts = Confusion::of(verdicts.into_iter().zip(held_out.iter().map(|row| row.1)));
            *total = (total.0 + time, total.1 + counts);
        }
    }
    let names = ["articula", "LIBSVM, the same rows", "LIBSVM, all rows"];
    for (name, (time, counts)) in names.into_iter().zip(totals).filter(|(_, (time, _))| *time > 0.0) {
        page::record(options, "svm", &[name.into(), seconds(time), percent(counts.far()), percent(counts.frr())])?;
    }
    Ok(())
}

/// The seconds to learn and to classify, and the verdicts.
fn libsvm(seen: &Labelled, held_out: &Labelled, scratch: &Path) -> Result<(f64, Vec<bool>)> {
    for (name, rows) in [("seen", seen), ("held-out", held_out)] {
        let line = |(vector, class): &(Vec<f32>, bool)| {
            let cells = vector.iter().zip(1..).map(|(value, index)| format!("{index}:{value}"));
            format!("{} {}\n", u8::from(*class), cells.format(" "))
        };
        std::fs::write(scratch.join(name), rows.iter().map(line).collect::<String>())?;
    }
    let weight = |class| seen.len() as f32 / (2 * seen.iter().filter(|row| row.1 == class).count()) as f32;
    let (gamma, correct, error) = (1.0 / (WIDTH * seen[0].0.len() as f32), weight(false), weight(true));
    let learn = format!("-q -e 0.01 -c {C} -g {gamma} -w0 {correct} -w1 {error} seen model");
    let start = Instant::now();
    for (program, arguments) in [("svm-train", learn.as_str()), ("svm-predict", "-q held-out model verdicts")] {
        let status = std::process::Command::new(program).args(arguments.split(' ')).current_dir(scratch).status();
        if !status.map_err(|cause| format!("{program}: {cause}"))?.success() {
            return Err(format!("{program} failed").into());
        }
    }
    let time = start.elapsed().as_secs_f64();
    Ok((time, std::fs::read_to_string(scratch.join("verdicts"))?.lines().map(|line| line == "1").collect()))
}
