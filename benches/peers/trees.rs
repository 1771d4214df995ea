//! One tree plus 10-fold cross-validation: articula, J48, C5.0 and scikit-learn.

use std::path::Path;

use crate::measure::{ARTICULA, Measured, best, script, seconds, within};
use crate::tables::Source;
use crate::{Options, Result, page};

const PEER_SECONDS: u32 = 600;

const fn random(rows: usize, columns: usize, classes: usize, missing: f64, is_nominal: bool) -> Source {
    Source::Random { rows, columns, classes, missing, is_nominal }
}

const TABLES: [(&str, Source); 8] = [
    ("one-phone", Source::OnePhone),
    ("errors", Source::Errors),
    ("phones", Source::Phones),
    ("wide", random(1000, 1000, 2, 0.0, false)),
    ("nominal", random(50_000, 30, 4, 0.0, true)),
    ("missing", random(8000, 27, 2, 0.1, false)),
    ("many-classes", random(5000, 20, 100, 0.0, false)),
    ("million", random(1_000_000, 27, 2, 0.0, false)),
];

pub fn run(options: &Options, scratch: &Path) -> Result<()> {
    for (name, source) in TABLES.into_iter().filter(|it| options.wants(&format!("trees/{}", it.0))) {
        let (arff, csv) = (scratch.join(format!("{name}.arff")), scratch.join(format!("{name}.csv")));
        let data = source.data(&options.project)?;
        data.write(&arff, &csv)?;
        let (rows, columns) = (data.classes.len(), data.columns.len());
        let ours = |cores, table: &Path| best(cores, &[&ARTICULA, &"tree", &table, &"--folds", &"10"]);
        let (one, two, from_csv) = (ours(1, &arff)?, ours(2, &arff)?, ours(2, &csv)?);
        let mut cells = vec![name.into(), format!("{rows} × {columns}, {:.0} MB", (8 * rows * columns) as f64 / 1e6)];
        cells.extend([described(&one), seconds(two.seconds), seconds(from_csv.seconds)]);
        if !options.alone {
            let peers = [
                within(PEER_SECONDS, &[&"java", &"-cp", &options.weka, &"weka.classifiers.trees.J48", &"-t", &arff])?,
                within(PEER_SECONDS, &[&options.rscript, &script("c50.R"), &csv])?,
                within(PEER_SECONDS, &[&options.python, &script("cart.py"), &csv])?,
            ];
            cells.extend(peers.iter().map(|run| run.as_ref().map_or(format!("over {PEER_SECONDS} s"), described)));
            let fastest = peers.iter().flatten().map(|run| run.seconds).reduce(f64::min);
            let (bound, peer) = fastest.map_or(("over ", PEER_SECONDS.into()), |seconds| ("", seconds));
            cells.push(format!("{bound}{:.0}× / {:.0}×", peer / one.seconds, peer / two.seconds));
        }
        page::record(options, "trees", &cells)?;
    }
    Ok(())
}

/// Every program ends with a line in Weka's form, whose last number is the cross-validated accuracy.
fn described(run: &Measured) -> String {
    let line = run.stdout.lines().rfind(|line| line.starts_with("Correctly Classified")).unwrap_or_default();
    let accuracy = line.split_whitespace().rev().find_map(|word| word.parse::<f64>().ok()).unwrap_or(f64::NAN);
    format!("{}, {:.0} MB, {accuracy:.1}%", seconds(run.seconds), run.megabytes)
}
