//! Projects of every format open whole. The fixtures stay as they were written: when a test fails, add a migration.

use articula::internals::editing::{EditSession, Run};
use articula::internals::project::pipeline::train;
use articula::{Error, Project};
use itertools::Itertools;

use super::class::{Class, RUN};
use super::school::{Table, contents};
use crate::report::records;
use crate::support::{Scratch, copy, fixture};

#[test]
fn a_newer_format_is_refused_by_name_and_left_alone() {
    let class = Class::new();
    let settings = class.scratch.read("p/project.toml").replace("format = 2", "format = 3");
    class.scratch.write("p/project.toml", &settings);
    // A newer pack need not be readable, and that must not hide the cause.
    class.scratch.write("p/pack.toml", "shape = 'new'");
    let export: &[&str] = &["export", "--project", "p", "--format", "csv", "--out", "a.csv"];
    let steps = ["import", "score", "train", "report"].map(|step| [step, "--project", "p", "--seed", "3"]);
    for command in steps.iter().map(|step| step.as_slice()).chain([RUN, export]) {
        let message = class.scratch.exits(1, command).stderr;
        assert!(message.contains("format 3") && message.contains("upgrade articula"), "{command:?}: {message}");
    }
    assert_eq!(
        (class.scratch.read("p/project.toml"), class.scratch.read("p/pack.toml")),
        (settings, "shape = 'new'".into())
    );
    assert!(matches!(Project::open(class.scratch.path("p")), Err(Error::NewerFormat { format: 3, .. })));
}

#[test]
fn a_project_of_format_1_opens_without_its_acoustic_model() {
    let scratch = fixture("format-1", "p");
    let project = Project::open(scratch.path("p")).unwrap();
    let (segments, stored) = (project.segment_table().unwrap(), train::predictions(&project).unwrap());
    let scored = train::trained(&project).unwrap().score(project.pack(), &segments).unwrap();
    let last = segments.len() - 1;
    assert!(stored.detectors().count() >= 8);
    for name in stored.detectors() {
        let [then, now] = [&stored, &scored].map(|predictions| predictions.scores(name).unwrap()[last]);
        assert!((then - now).abs() < 1e-3, "{name} gave {then} and gives {now}");
    }

    scratch.run(&["report", "--project", "p"]);
    scratch.run(&["export", "--project", "p", "--format", "csv", "--out", "a.csv"]);
    let rows = records(&scratch.path("a.csv"));
    let edited =
        ["utterance", "phone", "source_label", "label", "heard", "note"].map(|column| rows[1][column].as_str());
    assert_eq!((rows.len(), edited), (72, ["u00", "a", "correct", "incorrect", "e", "太短"]));
}

/// Every edit and every acoustic time, as the fixture's own export has them.
#[track_caller]
fn exports_as_it_did(scratch: &Scratch, project: &str) {
    exports_the_same(scratch, project, &[&EDITED[..], &["start", "end"]].concat());
}

const EDITED: [&str; 7] = ["speaker", "split", "phone", "label", "heard", "heard_tone", "note"];

#[track_caller]
fn exports_the_same(scratch: &Scratch, project: &str, columns: &[&str]) {
    scratch.run(&["export", "--project", project, "--format", "csv", "--out", "now.csv"]);
    let table = |name: &str| -> Table { records(&scratch.path(name)) };
    let cells = |name: &str| {
        table(name).iter().map(|row| columns.iter().map(|&it| row[it].clone()).collect_vec()).sorted().collect_vec()
    };
    assert_eq!(cells("now.csv"), cells("export.csv"));
}

#[test]
fn a_project_with_sound_keeps_every_edit_and_tree_with_or_without_its_recordings() {
    for has_recordings in [true, false] {
        let scratch = fixture("format-1-with-sound", "");
        if !has_recordings {
            std::fs::remove_dir_all(scratch.path("source")).unwrap();
        }
        let before = contents(&scratch.path("project"));
        exports_as_it_did(&scratch, "project");
        let verdicts =
            |name: &str| records(&scratch.path(name)).iter().map(|row| row["score_context"].clone()).collect_vec();
        assert_eq!(verdicts("now.csv"), verdicts("export.csv"));
        let view = EditSession::open(&Project::open(scratch.path("project")).unwrap(), "ana").unwrap().view;
        assert!(Run::load(&view, "before").unwrap().verdicts.iter().any(|it| it.name == "rlpp-open"));
        assert!(contents(&scratch.path("project")) == before, "reading upgrades nothing");

        let outcome = scratch.run(&["report", "--project", "project"]);
        assert!(!outcome.stderr.contains("Scoring") && !outcome.stderr.contains("old scores"), "{}", outcome.stderr);
        exports_as_it_did(&scratch, "project");
        scratch.run(&["export", "--project", "project", "--format", "rules", "--out", "now.txt"]);
        assert_eq!(scratch.read("now.txt"), scratch.read("rules.txt"));
        let settings = scratch.read("project/project.toml");
        assert!(["format = 2", "min_leaf = 3", "\"rlpp-open\""].iter().all(|it| settings.contains(it)), "{settings}");
    }
}

#[test]
fn edits_of_format_1_follow_their_sound_and_land_on_no_other() {
    let scratch = fixture("format-1-with-sound", "");
    copy(&scratch.path("project"), &scratch.path("untouched"));
    // The first two utterances have edits. They swap names.
    for (from, to) in [("01", "00"), ("02", "01"), ("00", "02")]
        .into_iter()
        .cartesian_product(["ogg", "txt"])
        .map(|((from, to), ending)| (format!("source/ann/{from}.{ending}"), format!("source/ann/{to}.{ending}")))
    {
        std::fs::rename(scratch.path(&from), scratch.path(&to)).unwrap();
    }
    // This fits and aligns again, so of the times only the edited ones must stay.
    scratch.run(&["run", "--project", "project"]);
    exports_the_same(&scratch, "project", &EDITED);
    let rows = records(&scratch.path("now.csv"));
    assert!(rows.iter().any(|row| ["phone", "start", "end"].map(|it| &row[it]) == ["zh", "0.07", "0.14"]));
    let first = |project: &str| {
        scratch.run(&["export", "--project", project, "--format", "csv", "--out", "first.csv"]);
        records(&scratch.path("first.csv")).iter().step_by(2).take(2).map(|row| row["label"].clone()).join(" ")
    };
    assert_eq!(first("project"), "correct incorrect");

    scratch.run(&["import", "source", "--project", "fresh", "--language", "mandarin"]);
    scratch.run(&["merge", "untouched", "--project", "fresh"]);
    assert_eq!(first("fresh"), "correct incorrect");
}

#[test]
fn an_export_of_format_1_still_brings_its_edits_back() {
    let scratch = fixture("format-1-with-sound", "");
    scratch.write("export.csv", scratch.read("export.csv").replacen("ma1,m,,", "ma1,m,unsure,", 1));
    assert!(scratch.run(&["import", "export.csv", "--project", "project"]).stdout.contains("new edits: 1 label."));
    exports_as_it_did(&scratch, "project");
}

#[test]
fn a_report_of_format_1_is_replaced_and_what_users_put_beside_it_stays() {
    let scratch = fixture("format-1-with-sound", "");
    // The fixture is too small for figures. This is how that release named one.
    let page = scratch.read("project/report/index.html") + r#"<img src="figures&#x2f;borrowing.svg">"#;
    scratch.write("project/report/index.html", page);
    scratch.write("project/report/figures/borrowing.svg", "old");
    scratch.write("project/report/figures/mine.svg", "mine");
    scratch.run(&["report", "--project", "project"]);
    assert!(scratch.path("project/report/verdicts.csv").exists());
    assert!(!scratch.path("project/report/figures/borrowing.svg").exists());
    assert_eq!(scratch.read("project/report/figures/mine.svg"), "mine");
}

#[test]
fn a_project_of_format_2_keeps_every_edit_and_verdict() {
    let scratch = fixture("format-2", "");
    exports_as_it_did(&scratch, "project");
    let verdicts = |name: &str| records(&scratch.path(name)).iter().map(|row| row["verdict"].clone()).collect_vec();
    assert_eq!(verdicts("now.csv"), verdicts("export.csv"));
    scratch.run(&["report", "--project", "project"]);
    exports_as_it_did(&scratch, "project");
}
