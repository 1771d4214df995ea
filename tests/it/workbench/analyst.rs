//! The view that compares detectors.

use articula::internals::corpus::Split;
use articula::internals::project::Project;
use articula::internals::project::pipeline::train;
use articula::internals::segments::Rows;

use super::fixture::Plan;
use super::screen::Screen;
use crate::support::Scratch;

/// AUC, then the share of errors missed with at most `flagged` of the correct phones flagged, by plain counting.
fn figures(project: &Project, detector: &str, flagged: f64) -> String {
    let rows = Rows::new(&project.segment_table().unwrap(), project.pack()).unwrap();
    let predictions = train::predictions(project).unwrap();
    let scores = |is_error| -> Vec<f32> {
        let test =
            (0..rows.len()).filter(|&row| rows.split[row] == Split::Test && rows.is_error(row) == Some(is_error));
        test.map(|row| predictions.scores(detector).unwrap()[row]).collect()
    };
    let (errors, mut correct) = (scores(true), scores(false));
    let wins = errors.iter().flat_map(|a| correct.iter().map(move |b| f64::from(a > b) + f64::from(a == b) / 2.0));
    let auc = wins.sum::<f64>() / (errors.len() * correct.len()) as f64;
    correct.sort_by(|a, b| b.total_cmp(a));
    let highest_passed = correct[(flagged * correct.len() as f64) as usize];
    let lowest_found = errors.iter().filter(|&&score| score > highest_passed).count();
    let false_flags = correct.iter().filter(|&&score| score > highest_passed).count();
    let percent = |part: usize, whole: usize| format!("{:.1}%", 100.0 * part as f64 / whole as f64);
    format!("{auc:.3} {} {}", percent(false_flags, correct.len()), percent(errors.len() - lowest_found, errors.len()))
}

#[test]
fn the_cursor_reads_off_the_curves_under_edited_and_original_labels() {
    let scratch = Scratch::new();
    let project = Plan::default().make(&scratch.path("class"));
    let original = figures(&project, "gop", 0.078);
    for size in [(80, 24), (200, 50)] {
        let mut screen = Screen::open(&project, size);
        screen.press("3").shows("errors let through (FAR)").shows("correct phones flagged (FRR)");
        screen.shows(format!("gop {original}")).press("HHH").shows(format!("gop {}", figures(&project, "gop", 0.018)));
        screen
            .press("d\r\x1b")
            .lacks("gop")
            .press("j")
            .lacks("All phones")
            .press("g\r")
            .shows("Errors of test speakers");
    }
    let mut screen = Screen::open(&project, (80, 24));
    screen.press("fsplit:test label:correct\rxxm3").shows("labels edited: 3");
    assert_ne!(figures(&project, "gop", 0.078), original);
    screen.shows(format!("gop {}", figures(&project, "gop", 0.078))).press("o").shows(format!("gop {original}"));
}

#[test]
fn a_named_run_stands_beside_the_retrained_detectors() {
    let scratch = Scratch::new();
    let project = Plan::default().make(&scratch.path("class"));
    let before = figures(&project, "kg-tree", 0.078);
    let mut screen = Screen::open(&project, (120, 40));
    screen.press("3e").shows("No run has been kept").press("n../x\r").shows("a name has").press("\x15first\r");
    screen.press("nfirst\r").shows("exists").press("\x1b2xT3e\r").shows("beside run \"first\"");
    let after = figures(&project, "kg-tree", 0.078);
    assert_ne!(before, after);
    screen.shows(format!("kg-tree {after}")).shows(format!("earlier {before}"));
}
