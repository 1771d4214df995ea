//! A teacher goes through a week's findings, and the sheets and marks follow.

use articula::internals::assessment::Recording;
use articula::internals::project::Project;
use articula::internals::tui::Options;

use super::fixture::Plan;
use super::screen::{Screen, options};
use crate::corrections::{assessed, class};
use crate::report::records;

fn open(project: &Project, size: (u16, u16), player: &str) -> Screen {
    let mut screen = Screen::first(project, Options { player: Some(player.into()), ..options() }, size);
    screen.settle();
    screen
}

/// How many faults the sheets tell of, in the work that `is_wanted` accepts by learner and week.
fn faults(project: &Project, is_wanted: impl Fn(&str, &str) -> bool) -> usize {
    let work = assessed(project).into_iter().filter(|it| is_wanted(&it.speaker, &it.assignment));
    work.flat_map(|it| Recording::new(project.pack(), &it).findings).map(|finding| finding.wrong).sum()
}

#[test]
fn keys_reach_the_gradebook_and_the_sheet() {
    let Some((scratch, project)) = class(12) else { return };
    let export = |name: &str| {
        let (marks, export) = (format!("{name}.csv"), ["export", "--project", "p", "--format"]);
        scratch.run(&[&export[..], &["gradebook", "--out", &marks]].concat());
        scratch.run(&[&export[..], &["sheets", "--out", name]].concat());
        records(&scratch.path(&marks))
    };
    let (before, all) = (export("before"), faults(&project, |_, week| week == "week2"));
    let anns = faults(&project, |learner, week| (learner, week) == ("ann", "week2"));
    assert!(anns > 0 && all > anns);

    let mut screen = open(&project, (80, 24), "true");
    screen
        .shows("F findings")
        .press("F")
        .shows(format!("Finding 1 of {all} · {all} to go · week2"))
        .shows("y confirm n dismiss");
    screen.shows(format!("ann mark {}", before[1]["total"]));
    while screen.lines()[2].starts_with(" ann") {
        screen.press("n").shows("Dismissed");
    }
    screen.press(&"y".repeat(all - anns)).shows("All are reviewed. S writes").press("S").shows("gradebook.xlsx");
    assert!(scratch.path("p/sheets/ann.html").exists());
    assert_eq!(faults(&project, |_, week| week == "week2"), all - anns);

    let after = export("after");
    let [was, is] = [&before, &after].map(|rows| rows[1]["total"].parse::<u8>().unwrap());
    assert!(is > was && after[0] == before[0]);
    assert_ne!(scratch.read("after/ann.html"), scratch.read("before/ann.html"));
    let mut screen = open(&project, (80, 24), "true");
    screen.press("F").shows("all reviewed").shows("dismissed").shows(format!("ann mark {}, was", after[1]["total"]));
    let earlier = faults(&project, |_, week| week == "week1");
    screen.press("ak\r").shows(format!("Finding 1 of {earlier} · {earlier} to go · week1"));
}

#[test]
fn findings_are_heard_judged_and_taken_back() {
    let folder = tempfile::tempdir().unwrap();
    let project = Plan { utterances: 80, audible: 79, ..Plan::default() }.make_playable(folder.path());
    let all = faults(&project, |_, _| true);
    let mut screen = open(&project, (80, 24), "false");
    screen.lacks("F findings").press("F").shows("the player \"false\" failed");

    let mut screen = open(&project, (80, 24), "true");
    insta::assert_snapshot!("review_80x24", screen.press("F").lines()[1..].join("\n"));
    screen.press("y").shows("Confirmed").shows(format!("Finding 2 of {all} · {} to go", all - 1));
    screen.press("n").shows("Dismissed").press("u").shows(format!("Finding 2 of {all} · {} to go", all - 1));
    screen.press("u").shows(format!("Finding 1 of {all} · {all} to go")).press("U").shows("✗ confirmed");
    screen.press("Hm\r").shows("it sounded like m").press("n").press("g").shows("✓ dismissed");
    screen.press("]").shows("s01").press("[").shows("s00").press("[").shows("No other learner");

    let mut screen = open(&project, (140, 40), "true");
    screen.press("F");
    let has_more = |screen: &Screen| screen.lines().iter().any(|line| line.contains("more like it"));
    (0..all).find(|_| has_more(screen.press("j"))).unwrap();
    let (steps, left) = (project.journal().unwrap().len(), faults(&project, |_, _| true));
    screen.press("N").shows("times.");
    assert!(faults(&project, |_, _| true) < left - 1 && project.journal().unwrap().len() == steps + 1);
    screen.press("\x1b").shows("c correct").press("BF").shows("Findings are hidden");
}
