//! The view of trees.

use articula::internals::corpus::Split;
use articula::internals::editing::{ProjectView, TreePreview};
use articula::internals::evaluation::percent;
use articula::internals::project::Project;
use articula::internals::project::pipeline::train;
use articula::internals::segments::Rows;

use super::fixture::Plan;
use super::screen::Screen;
use crate::support::Scratch;

fn tree(project: &Project, detector: &str) -> articula::internals::detectors::PhoneTree {
    train::trained(project).unwrap().forest(detector).unwrap().tree(project.pack().phone_named("zh").unwrap()).clone()
}

#[test]
fn a_node_shows_its_figures_and_leads_to_its_segments_and_back() {
    let scratch = Scratch::new();
    let project = Plan::default().make(&scratch.path("class"));
    let (tree, pack) = (tree(&project, "kg-tree"), project.pack());
    let (counts, split) = (tree.nodes[0].counts, tree.nodes[0].split.as_ref().unwrap());
    let rows = Rows::new(&project.segment_table().unwrap(), pack).unwrap();
    let own = |row: &usize| rows.phone[*row] == tree.phone && rows.split[*row] == Split::Train;
    let errors = (0..rows.len()).filter(own).filter(|&row| rows.is_error(row) == Some(true)).count();
    let all = (0..rows.len()).filter(own).count();

    for size in [(80, 24), (200, 50)] {
        let mut screen = Screen::open(&project, size);
        screen.press("2").shows("kg-tree").shows("dd-tree").shows(format!(
            "{} {errors} {}",
            all - errors,
            counts.borrowed
        ));
        screen.shows(format!("Recurs in {} of 10 folds", split.recurs)).shows(format!("{:.3}", split.gain_ratio));
        screen.shows(format!("{}, cut at", split.feature.name(pack))).shows("borrowed");
        screen.shows(format!("FAR {}", percent(tree.cross_validated.far())));
        screen.press(" ").shows("▸").press(" ").lacks("▸");
        screen.press("\r").shows(format!("1 of {all} ")).press("\r").shows("Path of zh").shows("This segment's");
        screen.press("\x1b").shows(format!("1 of {all} ")).press("\x1b").shows("dd-tree").lacks("Path of");
    }
}

#[test]
fn changes_show_before_and_after_and_training_repeats_those_that_are_kept() {
    let scratch = Scratch::new();
    let project = Plan::default().make(&scratch.path("class"));
    let before = tree(&project, "kg-tree");
    let mut screen = Screen::open(&project, (200, 50));
    screen.press("2x").shows("not kept").shows("was FAR").shows("is one leaf").press("v").shows("as last trained");
    screen.press("vx").lacks("was FAR").press("uu").lacks("not kept");
    screen.press("b-1\r").shows("is not a number from 0 to 100").press("\x151,5 confusable\r").shows("was FAR");
    screen.press("la\r\x1bc0.01\r");
    assert!(train::settings(&project).unwrap().trees.is_empty(), "nothing is saved until it is kept");
    screen.press("q").shows("not kept yet").press("\x1bs").shows("Kept in project.toml");

    screen.press("1xxx2").shows("was FAR");
    let view = ProjectView::load(&project).unwrap();
    let preview = TreePreview::run(&view, train::settings(&project).unwrap(), before.phone).unwrap();
    project.ensure(articula::Step::Train).unwrap();
    for ([_, tried], detector) in preview.trees.iter().zip(["kg-tree", "dd-tree"]) {
        assert_eq!(tree(&project, detector).nodes, tried.tree.nodes);
    }
    assert_eq!((tree(&project, "kg-tree").borrowing.ratio, tree(&project, "dd-tree").confidence), (1.5, 0.01));
    screen.workbench.tick();
    screen.settle().lacks("was FAR");
}
