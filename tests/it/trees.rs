//! C4.5 against J48's own output, and `articula tree` as a user runs it.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use articula::internals::c45::{C45Tree, Classes, Column, Table, Values};
use articula::internals::formats::arff;
use linfa::prelude::*;
use ndarray::array;

use crate::support::{Scratch, shared};

const WEKA: &str = "/usr/share/java/weka.jar";

fn accuracy(output: &str) -> f64 {
    let line = output.lines().find(|line| line.starts_with("Correctly Classified")).expect(output);
    line.split_whitespace().nth(4).unwrap().parse().unwrap()
}

#[test]
fn every_reference_tree_is_printed_as_j48_prints_it() {
    let Some(folder) = shared("c45") else { return };
    let (scratch, mut compared) = (Scratch::new(), 0);
    for entry in std::fs::read_dir(folder.join("j48")).unwrap() {
        let path = entry.unwrap().path();
        let Some(name) = path.file_name().unwrap().to_str().unwrap().strip_suffix(".txt") else { continue };
        let (table, variant) = name.split_once('.').unwrap();
        let flags = match variant {
            "default" => String::new(),
            "C0.1-M5" => "-C 0.1 -M 5".into(),
            letter => format!("-{letter}"),
        };
        let table = folder.join(format!("arff/{table}.arff"));
        let arguments: Vec<&str> =
            ["tree", table.to_str().unwrap()].into_iter().chain(flags.split_whitespace()).collect();
        assert_eq!(scratch.run(&arguments).stdout, std::fs::read_to_string(&path).unwrap(), "{name}");
        compared += 1;
    }
    assert!(compared >= 69, "{compared}");
}

#[test]
fn cross_validated_accuracy_agrees_with_j48() {
    let Some(folder) = shared("c45") else { return };
    let scratch = Scratch::new();
    for line in std::fs::read_to_string(folder.join("j48/cv.tsv")).unwrap().lines().skip(1) {
        let [name, mean, deviation] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let table = folder.join(format!("arff/{name}.arff"));
        let run =
            |seed| accuracy(&scratch.run(&["tree", table.to_str().unwrap(), "--folds", "10", "--seed", seed]).stdout);
        let ours = ["1", "2", "3", "4", "5"].map(run).iter().sum::<f64>() / 5.0;
        // Four standard errors of the difference between a mean of 5 runs and a mean of 10.
        let limit = 4.0 * deviation.parse::<f64>().unwrap() * (1.0 / 5.0 + 1.0 / 10.0_f64).sqrt();
        assert!((ours - mean.parse::<f64>().unwrap()).abs() < limit, "{name}: {ours} against {mean}");
    }
}

/// Large enough for block skipping and threads, with ties, values closer than the least gap, and a nominal column.
fn random_table(seed: u64, rows: usize, classes: usize, missing: f64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let names: Vec<String> = (0..classes).map(|class| format!("c{class}")).collect();
    let mut text = "@relation random\n".to_owned();
    for name in ["smooth", "tied", "close", "noise"] {
        writeln!(text, "@attribute {name} numeric").unwrap();
    }
    writeln!(text, "@attribute kind {{a,b,c,d}}\n@attribute class {{{}}}\n@data", names.join(",")).unwrap();
    for _ in 0..rows {
        let [a, b, c, d] = [(); 4].map(|()| rng.f64());
        let kind = rng.usize(..4);
        let level = (a + b * b + (6.0 * c).sin().abs() + 0.2 * kind as f64 + 0.8 * rng.f64()) / 4.4;
        let cells = [
            format!("{:.0}", 1e4 * a),
            format!("{:.0}", 12.0 * b),
            ((900.0 * c).round() / 131_072.0).to_string(),
            ((800.0 * d).round() / 8.0).to_string(),
            ["a", "b", "c", "d"][kind].to_owned(),
        ];
        let cells = cells.map(|cell| if rng.f64() < missing { "?".into() } else { cell });
        writeln!(text, "{},c{}", cells.join(","), (level * classes as f64) as usize).unwrap();
    }
    text
}

#[test]
fn random_tables_give_the_trees_of_the_installed_j48() {
    if !Path::new(WEKA).exists() {
        return crate::support::skip("Debian's weka is missing");
    }
    // Debian's older version compares a value with a threshold to within 1e-6, so midpoints here are exact.
    let scratch = Scratch::new();
    for (seed, classes, missing, flags) in
        [(1, 2, 0.0, ""), (2, 7, 0.0, "-B"), (3, 2, 0.1, "-C 0.4"), (4, 5, 0.1, "-M 4")]
    {
        let path = scratch.write("table.arff", random_table(seed, 5000, classes, missing));
        let j48 = ["-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t"];
        let output = Command::new("java").args(j48).arg(&path).args(flags.split_whitespace()).output().unwrap();
        let theirs = String::from_utf8(output.stdout).unwrap();
        let theirs = theirs.split_once("------------------").unwrap().1.trim_start();
        let arguments: Vec<&str> = ["tree", "table.arff"].into_iter().chain(flags.split_whitespace()).collect();
        let ours = scratch.run(&arguments).stdout;
        assert!(ours.lines().count() > 40, "{ours}");
        // J48 goes on with its timings and its results on the training rows.
        let length = theirs.lines().position(|line| line.starts_with("Size of the tree")).unwrap() + 1;
        assert!(ours.lines().eq(theirs.lines().take(length)), "seed {seed}\n{ours}\n{theirs}");
    }
}

#[test]
fn the_output_is_the_same_at_any_thread_count() {
    let scratch = Scratch::new();
    scratch.write("table.arff", random_table(5, 12_000, 3, 0.02));
    let run = |threads| scratch.run(&["tree", "table.arff", "--folds", "3", "--threads", threads]).stdout;
    assert_eq!(run("1"), run("5"));
}

#[test]
fn a_csv_file_gives_the_tree_of_the_same_arff_file() {
    let scratch = Scratch::new();
    let table = random_table(6, 400, 3, 0.05).replace("@data\n", "@data\n0,0,0,0,a,c0\n0,0,0,0,b,c1\n0,0,0,0,c,c2\n");
    let rows = table.split_once("@data\n").unwrap().1;
    scratch.write("table.arff", &table);
    scratch.write("plain.csv", format!("smooth,tied,close,noise,kind,class\n{rows}"));
    let excel = rows.replace(',', ";").replace('.', ",").replace('?', "").replace('\n', "\r\n");
    scratch.write("excel.csv", format!("\u{feff}Results;;;;;\r\n\r\nsmooth;tied;close;noise;kind;class\r\n{excel}"));
    let expected = scratch.run(&["tree", "table.arff"]).stdout;
    assert_eq!(scratch.run(&["tree", "plain.csv"]).stdout, expected);
    assert_eq!(scratch.run(&["tree", "excel.csv", "-c", "class"]).stdout, expected);
}

#[test]
fn a_test_table_is_matched_by_name_and_a_mismatch_names_the_column() {
    let scratch = Scratch::new();
    let header = "@relation r\n@attribute x numeric\n@attribute empty numeric\n@attribute verdict {ok,wrong}\n@data\n";
    scratch.write("train.arff", format!("{header}1,?,ok\n2,?,ok\n3,?,ok\n7,?,wrong\n8,?,wrong\n9,?,wrong\n"));
    let turned = "@relation r\n@attribute verdict {wrong,ok}\n@attribute empty numeric\n@attribute x numeric\n@data\n";
    scratch.write("test.arff", format!("{turned}ok,?,0\nwrong,?,9\nwrong,?,8\nwrong,?,1\n?,?,1\n"));
    scratch.write("test.csv", "verdict,x,empty\nwrong,9,?\nok,0,?\nwrong,8,?\nwrong,1,?\n");
    for test in ["test.arff", "test.csv"] {
        let output = scratch.run(&["tree", "train.arff", "-T", test]).stdout;
        assert_eq!(accuracy(&output), 75.0);
        assert!(output.ends_with(" ok  wrong <-- classified as\n  1      0 | ok\n  1      2 | wrong\n"), "{output}");
    }
    for (test, cause) in [
        ("x,empty,verdict\nlow,?,ok\n", "\"x\" is numeric in one table and nominal in the other"),
        ("x,verdict\n1,ok\n", "the column \"empty\" of the training table is absent"),
        ("x,empty,verdict\n1,?,fine\n", "\"verdict\" has the class \"fine\""),
    ] {
        scratch.write("bad.csv", test);
        let stderr = scratch.exits(1, &["tree", "train.arff", "-T", "bad.csv"]).stderr;
        assert!(stderr.contains(&format!("bad.csv: {cause}")), "{stderr}");
    }
}

#[test]
fn bad_tables_and_flags_are_refused_with_the_cause() {
    let scratch = Scratch::new();
    let slip: String =
        (0..20).map(|row| format!("{},a\n", if row == 7 { "7o".into() } else { row.to_string() })).collect();
    for (table, cause) in [
        (format!("x,class\n{slip}"), "t:9: \"7o\" is not a finite number"),
        ("x,y\n1,0.5\n2,0.7\n".into(), "holds fractions"),
        ("5.1,3.5,a\n4.9,3.0,b\n".into(), "add a header"),
        ("x,class\n".into(), "no row has a value for the class"),
        ("@relation r\n@attribute y real\n@data\n1\n".into(), "is not nominal"),
        ("@relation r\n@attribute y {a}\n@data\na\nb\n".into(), "t:5: \"b\" is not a declared value"),
    ] {
        scratch.write("t", table);
        let stderr = scratch.exits(1, &["tree", "t"]).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
    scratch.write("t", "x,class,status\n1,a,checked\n2,b,checked\n");
    assert!(scratch.run(&["tree", "t"]).stderr.contains("\"status\", which has one value"));
    scratch.write("t", "x,class\n1,a\n2,b\n");
    assert!(scratch.exits(1, &["tree", "t", "--folds", "3"]).stderr.contains("3 folds of 2 rows"));
    assert!(scratch.run(&["tree", "t"]).stdout.starts_with(": a (2.0/1.0)\n\nNumber of Leaves  : \t1\n"));
    for flags in [["-C", "0.7"], ["-M", "0"], ["-U", "-S"], ["--folds", "1"]] {
        scratch.exits(2, &["tree", "t", flags[0], flags[1]]);
    }
}

#[test]
fn a_very_deep_tree_needs_no_deep_stack() {
    // Runs of thirty alternate in class, so each test peels off one run.
    let rows = 24_000;
    let column = Column { name: "x".into(), values: Values::Numeric((0..rows).map(f64::from).collect()) };
    let codes: Vec<u32> = (0..rows).map(|row| row / 30 % 2).collect();
    let classes = Classes { names: vec!["a".into(), "b".into()], codes: codes.clone(), weights: None };
    let dataset = DatasetBase::new(Table::new(vec![column], rows as usize).unwrap(), classes);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(96 << 10).build().unwrap();
    let (tree, text) = pool.install(|| {
        let tree = C45Tree::params().mdl_correction(false).confidence(Some(0.5)).fit(&dataset).unwrap();
        let text = tree.print(dataset.records.columns(), &dataset.targets.names);
        (tree, text)
    });
    let depth = text.lines().map(|line| line.matches('|').count()).max().unwrap();
    assert!(depth > 700, "{depth}");
    let predicted: ndarray::Array1<usize> = tree.predict(&dataset);
    assert!(predicted.iter().zip(codes).all(|(&ours, code)| ours == code as usize));
}

#[test]
fn it_is_a_linfa_estimator_on_plain_arrays() {
    let records = array![[1.0, 0.0], [2.0, 0.0], [3.0, f64::NAN], [7.0, 0.0], [8.0, 0.0], [9.0, 0.0]];
    let dataset = Dataset::new(records, array![0_usize, 0, 0, 1, 1, 1]);
    let tree = C45Tree::params().fit(&dataset).unwrap();
    // The threshold is a value of the table, and belongs to the lower branch in training and in prediction.
    assert_eq!(tree.predict(&array![[3.0, 0.0], [3.1, 0.0]]), array![0, 1]);
    assert_eq!(tree.probabilities(|_| f64::NAN), [0.5, 0.5]);
    assert!(C45Tree::params().confidence(Some(0.9)).fit(&dataset).is_err());
}

#[test]
fn arff_files_from_other_programs_read_as_those_programs_read_them() {
    let Some(folder) = shared("samples/arff") else { return };
    let read = |name: &str| arff::parse(&std::fs::read_to_string(folder.join(name)).unwrap()).unwrap();
    let last_row = |name: &str| -> Vec<String> {
        let last = |attribute: arff::Attribute| match attribute.values {
            arff::Values::Numeric(numbers) => numbers.last().unwrap().to_string(),
            arff::Values::Nominal { labels, codes } => labels[*codes.last().unwrap() as usize].clone(),
            arff::Values::Text(texts) => texts.last().unwrap().clone().unwrap(),
        };
        read(name).attributes.into_iter().map(last).collect()
    };
    assert_eq!(read("iris.arff").lines.len(), 150);
    assert_eq!(last_row("iris.arff"), ["5.9", "3", "5.1", "1.8", "Iris-virginica"]);
    assert_eq!(last_row("missing.arff"), ["NaN", "NaN"]);
    assert_eq!(last_row("quoted_nominal_spaces.arff"), ["11", "no  "]);
    assert_eq!(last_row("escaped_quotes.arff"), ["\"mean\"", "\\\"mean\\\"", "\"mean\"", "0"]);
}
