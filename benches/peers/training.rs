//! Training every detector on the project's segments, and on a million.

use std::path::Path;
use std::time::Instant;

use articula::internals::detectors::{Overrides, Settings, Training, TreeKind};
use articula::internals::project::Project;
use articula::internals::project::pipeline::train;
use articula::internals::segments::schema::Column;
use articula::internals::segments::{Rows, Segments};

use crate::measure::{ARTICULA, once, seconds};
use crate::{Options, Result, page};

pub fn run(options: &Options, scratch: &Path) -> Result<()> {
    for (name, least_rows) in [("training/project", 1), ("training/million", 1_000_000_usize)] {
        if !options.wants(name) {
            continue;
        }
        let source = Project::open(&options.project)?;
        let segments = source.segment_table()?;
        let folder = tempfile::tempdir_in(scratch)?;
        let segments = copies(&segments, least_rows.div_ceil(segments.len()))?;
        let table = folder.path().join("segments.parquet");
        segments.write(&table)?;
        let project = Project::import(folder.path().join("project"), &[table], &source.pack().name)?;
        let trained = once(2, &[&ARTICULA, &"train", &"--project", &project.root()])?;
        let cells =
            [segments.len().to_string(), trained.to_string(), seconds(slowest_retraining(&project, &segments)?)];
        page::record(options, "training", &cells)?;
    }
    Ok(())
}

/// Each further copy has speakers of its own and scores moved by up to a tenth, so that no two rows are equal.
fn copies(segments: &Segments, count: usize) -> Result<Segments> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut all = segments.frame().clone();
    for number in 1..count {
        let mut copy = segments.clone();
        for name in [Column::Utterance, Column::Speaker] {
            let renamed = segments.text(name)?.iter().map(|it| format!("{}-{number}", it.unwrap_or_default()));
            copy.set_column(polars::prelude::Column::new(name.into(), renamed.collect::<Vec<_>>()))?;
        }
        for name in segments.score_names() {
            let moved = segments.scores(name).unwrap_or_default().iter().map(|score| score * (0.9 + 0.2 * rng.f32()));
            copy.set_column(polars::prelude::Column::new(name.into(), moved.collect::<Vec<_>>()))?;
        }
        all.vstack_mut(copy.frame())?;
    }
    Ok(Segments::new(all, segments.priors().clone()))
}

/// What the workbench waits for after a change to the commonest phone's widest tree.
fn slowest_retraining(project: &Project, segments: &Segments) -> Result<f64> {
    let (pack, trained) = (project.pack(), train::trained(project)?);
    let forest = trained.forest(TreeKind::Combined.name()).ok_or("no combined trees")?;
    let rows = Rows::new(segments, pack)?;
    let start = Instant::now();
    let training = Training::new(pack, segments, rows, Settings::default(), 0)?;
    let phone = pack.phone_ids().max_by_key(|&phone| training.pool.correct(phone).len()).ok_or("no phones")?;
    forest.retrain(&training, phone, Overrides::default())?;
    Ok(start.elapsed().as_secs_f64())
}
