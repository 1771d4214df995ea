//! The command: what it redoes, remembers and refuses.

use articula::internals::project::{Project, Step};

use super::*;
use crate::support::Scratch;

const IMPORT: [&str; 6] = ["import", "lab/in", "--project", "lab/p", "--language", "mandarin"];

fn class() -> Scratch {
    let scratch = Scratch::new();
    for (stem, text) in [("ann/a", "这是我的书"), ("bo/b", "长")] {
        scratch.write(&format!("lab/in/{stem}.wav"), wav(0.2));
        scratch.write(&format!("lab/in/{stem}.txt"), text);
    }
    scratch
}

fn open(scratch: &Scratch, folder: &str) -> Project {
    Project::open(scratch.path(folder)).unwrap()
}

#[test]
fn replaced_audio_is_noticed_and_nothing_else_is_redone() {
    let scratch = class();
    let mut narrow = wav(0.2);
    // The header's sample rate and byte rate.
    narrow.splice(24..32, [8000u32, 16_000].into_iter().flat_map(u32::to_le_bytes));
    let file = scratch.write("lab/in/ann/a.wav", narrow);
    assert!(scratch.run(&IMPORT).stderr.contains("a.wav: recorded at 8 kHz"));
    let first = open(&scratch, "lab/p").stamp(Step::Import);
    assert!(scratch.run(&["import", "--project", "lab/p"]).stdout.contains("up to date"));
    assert_eq!(open(&scratch, "lab/p").stamp(Step::Import), first);

    // The same name, size and time of modification.
    let modified = file.metadata().unwrap().modified().unwrap();
    scratch.write("lab/in/ann/a.wav", wav(0.2));
    std::fs::File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
    assert!(!scratch.run(&IMPORT).stderr.contains("8 kHz"));
    assert_ne!(open(&scratch, "lab/p").stamp(Step::Import), first);
}

#[test]
fn bad_recordings_are_named_and_check_changes_nothing() {
    let scratch = class();
    for (stem, bytes) in [("junk", b"not a sound at all".to_vec()), ("zero", wav(0.0))] {
        scratch.write(&format!("lab/in/ann/{stem}.wav"), bytes);
        scratch.write(&format!("lab/in/ann/{stem}.txt"), "好");
    }
    let listed = scratch.exits(1, &[&IMPORT[..], &["--check"]].concat()).stdout;
    assert!(
        listed.contains("junk.wav: ") && listed.contains("zero.wav: ") && listed.matches("fix:").count() == 2,
        "{listed}"
    );
    assert!(!scratch.path("lab/p").exists());
    let outcome = scratch.run(&IMPORT);
    assert!(outcome.stderr.contains("zero.wav: ") && outcome.stdout.contains("2 utterances"), "{}", outcome.stdout);
}

#[test]
fn importing_nothing_is_an_error_that_leaves_the_project() {
    let scratch = class();
    scratch.write("other/a.wav", wav(0.1));
    scratch.write("empty/photo.jpg", "x");
    scratch.run(&IMPORT);
    assert!(scratch.exits(1, &["import", "other", "--project", "lab/p"]).stderr.contains("has no prompt"));
    assert!(scratch.exits(1, &["import", "empty", "--project", "lab/p"]).stderr.contains("nothing here to import"));
    assert!(scratch.run(&["import", "--project", "lab/p"]).stdout.contains("up to date"));
}

#[test]
fn a_project_inside_a_source_is_refused() {
    let scratch = class();
    for project in ["lab/in/new/p", "lab/new/../in/p"] {
        assert!(
            scratch
                .exits(1, &["import", "lab/in", "--project", project, "--language", "mandarin"])
                .stderr
                .contains("inside the source")
        );
    }
    assert_eq!(std::fs::read_dir(scratch.path("lab/in")).unwrap().count(), 2);
}

#[test]
fn a_project_moves_alone_or_with_its_audio() {
    let scratch = class();
    scratch.run(&IMPORT);
    let finds_audio = |folder| {
        let project = open(&scratch, folder);
        project
            .corpus()
            .unwrap()
            .utterances
            .iter()
            .all(|it| project.path(&it.recording.as_ref().unwrap().path).is_file())
    };
    for (from, to, project) in [("lab", "moved", "moved/p"), ("moved/p", "alone", "alone")] {
        std::fs::rename(scratch.path(from), scratch.path(to)).unwrap();
        assert!(finds_audio(project));
        assert!(scratch.run(&["import", "--project", project]).stdout.contains("up to date"));
    }
    std::fs::remove_dir_all(scratch.path("moved")).unwrap();
    assert!(scratch.exits(1, &["import", "--project", "alone"]).stderr.contains("no longer there"));
    assert_eq!(open(&scratch, "alone").corpus().unwrap().utterances.len(), 2);
}

#[test]
fn guesses_are_listed_as_a_lexicon_and_options_are_remembered() {
    let scratch = class();
    assert!(scratch.run(&IMPORT).stdout.contains("1 reading guessed"));
    scratch.write("mine.tsv", scratch.read("lab/p/guessed-readings.tsv").replace("chang2", "zhang3"));
    scratch.run(&["import", "--project", "lab/p", "--lexicon", "mine.tsv"]);
    std::fs::remove_file(scratch.path("mine.tsv")).unwrap();
    scratch.run(&["import", "--project", "lab/p"]);
    let project = open(&scratch, "lab/p");
    assert_eq!(unlabelled("mandarin", &project.corpus().unwrap().utterances[1]), "长(zh ang)");
    assert_eq!(project.pack().reading(&project.read_prompt("长").unwrap().units[0]), "zhang3");
    scratch.run(&["import", "--project", "lab/p", "--simulate-errors", "0.2"]);
    assert!(scratch.run(&["import", "--project", "lab/p"]).stdout.contains("2 errors are simulated"));
    assert!(scratch.run(&["import", "--project", "lab/p", "--simulate-errors", "0"]).stdout.contains("none labelled"));
}

#[test]
fn names_do_not_depend_on_the_order_of_imports() {
    let scratch = class();
    scratch.run(&IMPORT);
    scratch.write("more/cy/a.wav", wav(0.1));
    scratch.write("more/cy/a.txt", "好");
    scratch.run(&["import", "more", "--add", "--project", "lab/p"]);
    assert_eq!(names(&open(&scratch, "lab/p").corpus().unwrap().utterances), "ann/ann_a bo/b cy/cy_a");
}
