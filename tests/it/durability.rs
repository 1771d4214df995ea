//! Nothing is lost: kills, a full disk, moves, missing audio and other formats.

mod class;
#[cfg(unix)]
mod interruptions;

use std::path::Path;

use articula::internals::project::Project;
use articula::internals::project::pipeline::train;

use crate::support::Scratch;
use class::{Class, RUN};

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy(&from, &to);
        } else {
            std::fs::copy(from, to).unwrap();
        }
    }
}

#[test]
fn a_moved_or_copied_project_has_nothing_to_redo_and_outlives_its_audio() {
    let mut class = Class::new();
    class.scratch.run(RUN);
    let predictions = class.predictions();

    let elsewhere = Scratch::new();
    copy(&class.scratch.path(""), &elsewhere.path(""));
    class.scratch = elsewhere;
    class.has_every_edit();
    let printed = class.scratch.run(&["run", "--project", "p"]).stdout;
    assert!(
        ["Scores are", "detectors are", "report is"].iter().all(|step| printed.contains(&format!("{step} up to date"))),
        "{printed}"
    );
    let project = class.project();
    let recording = project.corpus().unwrap().utterances[0].recording.clone().unwrap();
    assert!(project.path(recording.path).exists());

    std::fs::remove_dir_all(class.scratch.path("source")).unwrap();
    assert!(class.scratch.exits(1, &["import", "--project", "p"]).stderr.contains("no longer there"));
    class.scratch.run(&["score", "--project", "p"]);
    for name in ["detectors.bin", "report/index.html"] {
        std::fs::remove_file(project.path(name)).unwrap();
    }
    class.scratch.run(&["report", "--project", "p"]);
    class.scratch.run(&["export", "--project", "p", "--format", "textgrid", "--out", "grids"]);
    class.has_every_edit();
    assert!(class.predictions() == predictions);
}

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
    assert!(Project::open(&class.scratch.path("p")).is_err());
}

/// The fixture stays as format 1 wrote it: when this fails, add a migration. It has no recordings, and
/// no acoustic model, which takes megabytes.
#[test]
fn a_project_of_format_1_opens() {
    let scratch = Scratch::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1"), &scratch.path("p"));
    let project = Project::open(&scratch.path("p")).unwrap();
    let (segments, stored) = (project.segments().unwrap(), train::predictions(&project).unwrap());
    let scored = train::trained(&project).unwrap().score(project.pack(), &segments).unwrap();
    let last = segments.len() - 1;
    assert!(stored.detectors().count() >= 8);
    for name in stored.detectors() {
        let [then, now] = [&stored, &scored].map(|predictions| predictions.scores(name).unwrap()[last]);
        assert!((then - now).abs() < 1e-3, "{name} gave {then} and gives {now}");
    }

    scratch.run(&["report", "--project", "p"]);
    scratch.run(&["export", "--project", "p", "--format", "csv", "--out", "a.csv"]);
    let rows = crate::report::records(&scratch.path("a.csv"));
    let edited =
        ["utterance", "phone", "source_label", "label", "heard", "note"].map(|column| rows[1][column].as_str());
    assert_eq!((rows.len(), edited), (72, ["u00", "a", "correct", "incorrect", "e", "太短"]));
}
