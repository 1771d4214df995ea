//! The workbench gives the verdict that learners get, and never one that belongs to other sound.

use std::collections::BTreeMap;
use std::path::Path;

use articula::Step;
use articula::internals::detectors::DecisionRule;
use articula::internals::editing::{EditSession, Field, ProjectView, Run, Values, Verdicts};
use articula::internals::project::pipeline::train;
use articula::internals::project::{Project, files};
use articula::internals::segments::schema::{Column, Status};
use itertools::Itertools;

use super::fixture::Plan;
use super::screen::Screen;
use crate::support::Scratch;

const WIDE: (u16, u16) = (200, 50);

/// By utterance and position.
type VerdictsByPhone = BTreeMap<(String, usize), String>;

fn listed(view: &ProjectView, name: &str) -> VerdictsByPhone {
    let field = Field::Verdict(name.to_owned());
    let Values::Text(verdict) = field.values(view) else { panic!("a verdict is a word") };
    let entry = |row| ((view.table.name(row).to_owned(), view.table.position(row)), verdict(row).to_owned());
    (0..view.table.len()).map(entry).filter(|(_, verdict)| !verdict.is_empty()).collect()
}

fn written(path: &Path) -> VerdictsByPhone {
    let mut reader = csv::Reader::from_path(path).unwrap();
    let rows = reader.deserialize::<BTreeMap<String, String>>().map(Result::unwrap);
    let entries =
        rows.map(|row| ((row["utterance"].clone(), row["position"].parse().unwrap()), row["verdict"].clone()));
    entries.filter(|(_, verdict)| !verdict.is_empty()).collect()
}

/// Rejects the take `u019`, and leaves `u018` unscored.
fn spoil_two_takes(project: &Project) {
    let mut segments = project.segment_table().unwrap();
    let outcome = |name: Option<&str>| match name {
        Some("u018") => (Status::Unscored.name(), Some("the disk was away")),
        Some("u019") => (Status::Rejected.name(), Some("the speech does not match the prompt")),
        _ => (Status::Accepted.name(), None),
    };
    let (statuses, reasons): (Vec<_>, Vec<_>) = segments.text(Column::Utterance).unwrap().iter().map(outcome).unzip();
    segments.set_column(polars::prelude::Column::new(Column::Status.into(), statuses)).unwrap();
    segments.set_column(polars::prelude::Column::new(Column::Rejection.into(), reasons)).unwrap();
    segments.write(&project.path(files::SEGMENTS)).unwrap();
}

#[test]
fn the_list_gives_the_verdicts_of_the_export_and_the_report() {
    let scratch = Scratch::new();
    let project = Plan { utterances: 260, audible: 0, detectors: &[], ..Plan::default() }.make(&scratch.path("p"));
    spoil_two_takes(&project);
    train::change_settings(&project, |it| it.detectors = ["gop", "kg-tree", "context"].map(String::from).into())
        .unwrap();
    project.ensure(Step::Report).unwrap();
    scratch.run(&["export", "--project", "p", "--format", "csv", "--out", "all.csv"]);
    assert_eq!(train::trained(&project).unwrap().rule().names().collect_vec(), ["context", "kg-tree"]);

    let view = ProjectView::load(&project).unwrap();
    let (verdicts, reported) = (listed(&view, DecisionRule::NAME), written(&scratch.path("p/report/verdicts.csv")));
    assert!(verdicts == written(&scratch.path("all.csv")));
    assert!(reported.len() > 900 && reported.iter().all(|(phone, verdict)| verdicts[phone] == *verdict));
    assert!(verdicts != listed(&view, "context"), "the second detector flags something of its own");

    let flagged = |verdicts: &VerdictsByPhone| verdicts.values().filter(|it| *it == "incorrect").count();
    let mut screen = Screen::open(&project, WIDE);
    screen.press("fverdict:incorrect\r").shows(format!("1 of {} ", flagged(&verdicts))).shows("✗ verdict");
    screen.press("dg\r").shows(format!(" of {} ", flagged(&listed(&view, "gop"))));
    screen.press("dv").shows("verdict, as learners get it: context or kg-tree").press("\r");
    screen.press("f\x15utterance:u019 label:correct\r").shows("✗ verdict 1.00").shows("rejected the speech");
    screen.press("a").shows("is incorrect").press("u");
    screen.press("f\x15utterance:u018\r").shows("unscored the disk was away").lacks("✓ verdict").lacks("Sounds like");
    screen.press("a").shows("No verdict: the disk was away").press("f\x15verdict:none\r").shows("· u018 ·");

    let metrics: serde_json::Value = serde_json::from_str(&scratch.read("p/report/metrics.json")).unwrap();
    let percent = |name: &str| format!("{:.1}%", 100.0 * metrics["decision_rule"][0][name].as_f64().unwrap());
    let legend = screen.press("3").lines().into_iter().find(|line| line.contains("━ verdict")).unwrap();
    assert!(
        legend.split_whitespace().join(" ").contains(&format!("{} {}", percent("frr"), percent("far"))),
        "{legend}"
    );
}

/// A project of format 1 in `project`, with its recordings in `source` and a named run.
fn recorded_class() -> (Scratch, Project) {
    let scratch = crate::support::fixture("format-1-with-sound", "");
    let project = Project::open(scratch.path("project")).unwrap();
    (scratch, project)
}

fn import(scratch: &Scratch) {
    scratch.run(&["import", "source", "--project", "project"]);
}

fn score_with(scratch: &Scratch, front_end: &str) {
    scratch.run(&["score", "--project", "project", "--front-end", front_end]);
}

/// Gives the takes 18 and 19 each other's names.
fn swap_takes(scratch: &Scratch) {
    for extension in ["ogg", "txt"] {
        let path = |name: &str| scratch.path(&format!("source/di/{name}.{extension}"));
        for (from, to) in [("18", "spare"), ("19", "18"), ("spare", "19")] {
            std::fs::rename(path(from), path(to)).unwrap();
        }
    }
    import(scratch);
}

fn scores(view: &ProjectView, verdicts: &[Verdicts], take: &str) -> Vec<Option<f32>> {
    let gop = verdicts.iter().find(|it| it.name == "gop").unwrap();
    (0..view.table.len()).filter(|&row| view.table.name(row).ends_with(take)).map(|row| gop.score(row)).collect()
}

#[test]
fn stored_verdicts_follow_the_sound_and_never_meet_another_acoustic_model() {
    let (scratch, project) = recorded_class();
    // A first screen has only the stored predictions to go by.
    let first_screen = || EditSession::open(&project, "ana").unwrap().view;
    let stored = |take| scores(&first_screen(), first_screen().all_verdicts(), take);
    let kept = |take| scores(&first_screen(), &Run::load(&first_screen(), "kept").unwrap().verdicts, take);
    let of_format_1 = stored("18");
    assert!(of_format_1.iter().all(Option::is_some) && of_format_1 != stored("19"));
    let old_run = Run::load(&first_screen(), &Run::names(&project)[0]).unwrap();
    assert!(scores(&first_screen(), &old_run.verdicts, "18").iter().all(Option::is_some));
    swap_takes(&scratch);
    assert_eq!(stored("19"), of_format_1);
    score_with(&scratch, "mfcc");
    assert!(first_screen().all_verdicts().is_empty());

    project.ensure(Step::Train).unwrap();
    let trained = stored("19");
    Run::save(&first_screen(), "kept").unwrap();
    swap_takes(&scratch);
    project.ensure(Step::Score).unwrap();
    assert_eq!((stored("18"), kept("18")), (trained.clone(), trained.clone()));

    score_with(&scratch, "plp");
    assert!(first_screen().all_verdicts().is_empty());
    let mut screen = Screen::open(&project, WIDE);
    screen.shows("trained on other scores").lacks("gop").press("2").shows("trained on other scores").lacks("kg-tree");
    screen.press("T").shows("kg-tree").lacks("trained on other scores");
    assert!(kept("18") == trained && stored("18") != trained);
}

#[test]
fn a_running_workbench_follows_a_new_take_and_gives_every_notice() {
    let (scratch, project) = recorded_class();
    import(&scratch);
    score_with(&scratch, "mfcc");
    project.ensure(Step::Train).unwrap();
    let mut screen = Screen::open(&project, WIDE);
    let follow = |screen: &mut Screen| {
        screen.workbench.tick();
        screen.settle();
    };
    screen.press("futterance:18,19\r").shows("· 18 ·").shows("Hz").press("m").press("k");
    swap_takes(&scratch);
    follow(&mut screen);
    screen.shows("· 19 ·").shows("ana unsure");

    let mut take = std::fs::read(scratch.path("source/di/19.ogg")).unwrap();
    take.extend([0; 16]);
    scratch.write("source/di/19.ogg", take);
    let mut second = Screen::open(&project, WIDE);
    second.press("futterance:19\r").shows("has changed since").lacks("Hz").press("b").shows("need the sound");
    second.press("p").shows("has changed since").lacks("the player");

    screen.press("olate");
    scratch.write("project/journal (copy).jsonl", "not a journal\n");
    import(&scratch);
    follow(&mut screen);
    screen.lacks("Note on").shows("Not saved").press("f\x15utterance:19\r").shows("unscored").lacks("ana unsure");
    screen.shows("3 notices").press("!").shows("not applied").shows("Utterances without scores: 1");
    screen.shows("articula merge").press("\x1b");
    project.ensure(Step::Score).unwrap();
    follow(&mut screen);
    screen.lacks("unscored").shows("gop").shows("2 notices");
}

#[test]
fn the_list_marks_a_doubt() {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::demo(folder.path()).unwrap();
    project.ensure(Step::Train).unwrap();
    let mut screen = Screen::open(&project, WIDE);
    screen.press("fverdict:correct score>0.85\r").shows("correct?").shows("? verdict");
    screen.press("f\x15score<0.05\r").shows("✓ verdict").lacks("correct?");
}
