//! One tree plus 10-fold cross-validation: articula, J48, C5.0 and scikit-learn.

use std::path::Path;

use crate::measure::{ARTICULA, Measured, best, script, seconds};
use crate::tables::Source;
use crate::{Options, Result, page};

const fn random(rows: usize, columns: usize, classes: usize, missing: f64, is_nominal: bool) -> Source {
    Source::Random { rows, columns, classes, missing, is_nominal }
}

/// The name, the table, and whether the peers finish it within minutes.
const TABLES: [(&str, Source, bool); 8] = [
    ("one-phone", Source::OnePhone, true),
    ("errors", Source::Errors, true),
    ("phones", Source::Phones, true),
    ("wide", random(1000, 1000, 2, 0.0, false), true),
    ("nominal", random(50_000, 30, 4, 0.0, true), true),
    ("missing", random(8000, 27, 2, 0.1, false), true),
    ("many-classes", random(5000, 20, 100, 0.0, false), true),
    ("million", random(1_000_000, 27, 2, 0.0, false), false),
];

pub fn run(options: &Options, scratch: &Path) -> Result<()> {
    for (name, source, has_peers) in TABLES.into_iter().filter(|it| options.wants(&format!("trees/{}", it.0))) {
        let (arff, csv) = (scratch.join(format!("{name}.arff")), scratch.join(format!("{name}.csv")));
        let data = source.data(&options.project)?;
        data.write(&arff, &csv)?;
        let (rows, columns) = (data.classes.len(), data.columns.len());
        let ours = |cores, table: &Path| best(cores, &[&ARTICULA, &"tree", &table, &"--folds", &"10"]);
        let (one, two, from_csv) = (ours(1, &arff)?, ours(2, &arff)?, ours(2, &csv)?);
        let mut cells = vec![name.into(), format!("{rows} × {columns}, {:.0} MB", (8 * rows * columns) as f64 / 1e6)];
        cells.extend([described(&one), two.to_string(), from_csv.to_string()]);
        if has_peers && !options.alone {
            let j48 = best(1, &[&"java", &"-cp", &options.weka, &"weka.classifiers.trees.J48", &"-t", &arff])?;
            let c50 = best(1, &[&options.rscript, &script("c50.R"), &csv])?;
            let cart = best(1, &[&options.python, &script("cart.py"), &csv])?;
            cells.extend([&j48, &c50, &cart].map(described));
            let ratios = |peer: f64| format!("{:.0}× / {:.0}×", peer / one.seconds, peer / two.seconds);
            cells.extend([ratios(j48.seconds.min(c50.seconds).min(cart.seconds)), ratios(j48.seconds)]);
        }
        cells.resize(10, "not run".into());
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
