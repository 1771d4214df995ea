//! An edit belongs to a sound and a speaker. It follows them, and never lands on other sound.

use articula::internals::audio::sound;
use articula::internals::corpus::{Label, Span};
use articula::internals::project::Change;
use itertools::Itertools;

use super::copy;
use super::school::{School, prompt_of, sound_of};
use crate::report::records;

const WRONG: Change = Change::Label(Some(Label::Incorrect));

/// The second phone of ann's first take is labelled.
fn labelled() -> School {
    let school = School::new();
    school.ok("import week1 --project p --language mandarin");
    school.edit("p", "mei", "ann_01", 1, WRONG);
    school
}

#[test]
fn a_returning_learner_is_one_speaker_with_all_her_edits() {
    let school = labelled();
    school.record("week2/ann/01", 8);
    school.record("week2/di/01", 9);
    school.ok("import week2 --add --project p");
    let rows = school.export("p").0;
    let of_ann = rows.iter().filter(|row| row["speaker"].contains("ann"));
    assert_eq!(
        of_ann.map(|row| format!("{} {}", row["speaker"], row["split"])).counts(),
        [("ann train".into(), 18)].into()
    );
    let edited = school.filled("p", "label");
    assert!(matches!(&edited[..], [only] if only.contains("week1") && only.ends_with("01 1 incorrect")), "{edited:?}");
}

#[test]
fn edits_follow_a_renamed_file_and_a_renamed_speaker() {
    let school = labelled();
    school.rename_take("week1/ann/01", "week1/ann/first");
    school.rename_take("week1/ann/02", "week1/ann/01");
    school.rename("week1/ann", "week1/anna");
    assert!(!school.ok("import --project p").stderr.contains("not applied"));
    assert_eq!(school.filled("p", "label"), ["first 1 incorrect"]);
}

#[test]
fn edits_and_their_boundaries_follow_a_start_that_moves() {
    let school = School::empty();
    school.write("in/long.wav", sound::wav(&[sound_of(0), sound_of(4)].concat()));
    let import = |start: f64| {
        let prompt = prompt_of(0);
        school.write(
            "in/rows.csv",
            format!("audio,speaker,text,start,end\nlong.wav,ann,{prompt},0,0.8\nlong.wav,ann,{prompt},{start},1.6"),
        );
        school.ok("import in --project p --language mandarin");
    };
    import(0.8);
    school.edit("p", "mei", "long_0000080", 1, WRONG);
    school.edit("p", "mei", "long_0000080", 1, Change::Span(Some(Span { start: 0.2, end: 0.3 })));
    import(0.83);
    assert_eq!(
        [school.filled("p", "label"), school.filled("p", "start")],
        [["long_0000083 1 incorrect"], ["long_0000083 1 0.17"]]
    );
}

#[test]
fn every_command_counts_the_edits_that_a_new_lexicon_leaves_without_a_phone() {
    let school = School::with_project();
    school.write("week1/ann/01.txt", "沙 sa1 ma1");
    school.ok("import --project p");
    [0, 1, 2].into_iter().for_each(|position| school.edit("p", "mei", "ann_01", position, WRONG));
    school.edit("p", "mei", "ann_01", 0, Change::Note("hissed".into()));
    school.write("words.txt", "沙 sa1");
    for command in ["import --lexicon words.txt", "score", "train", "report", "export --format ctm --out a.ctm"] {
        let message = school.ok(&format!("{command} --project p")).stderr;
        assert!(message.contains("1 edit is not applied") && message.contains("ann_01"), "{command}: {message}");
    }
    assert_eq!(school.filled("p", "label"), ["ann_01 1 incorrect", "ann_01 2 incorrect"]);
    assert_eq!(school.filled("p", "note"), ["ann_01 0 hissed"]);
}

#[test]
fn edits_wait_for_their_sound_unless_the_user_vouches_for_another() {
    let school = labelled();
    school.ok("export --project p --format csv --out old.csv");
    for (number, expected) in [(4, &[][..]), (0, &["ann_01 1 incorrect"])] {
        school.record("week1/ann/01", number);
        assert_eq!(school.ok("import --project p").stderr.contains("1 edit is not applied"), expected.is_empty());
        assert_eq!(school.filled("p", "label"), expected);
    }
    school.write("week1/ann/01.wav", sound::wav(&sound_of(0).iter().map(|sample| 2.0 * sample).collect_vec()));
    school.ok("import --project p");
    school.write("old.csv", school.read("old.csv").replace(",incorrect,", ",unsure,"));
    assert!(school.fails("import old.csv --project p").contains("its recording has changed"));
    school.ok("import --project p --same-takes");
    assert_eq!(school.filled("p", "label"), ["ann_01 1 incorrect"]);
}

#[test]
fn another_learners_take_of_the_same_name_gets_no_edit_by_import_or_merge() {
    let school = School::empty();
    for (learner, number) in [("ann", 0), ("zed", 4)] {
        school.record(&format!("{learner}-class/{learner}/01"), number);
        school.ok(&format!("import {learner}-class --project {learner} --language mandarin"));
    }
    school.edit("ann", "mei", "01", 1, WRONG);
    assert!(school.fails("merge ann --project zed").contains("none of the edited recordings"));
    assert!(school.ok("import zed-class --project ann").stderr.contains("1 edit is not applied"));
    assert_eq!([school.filled("zed", "label"), school.filled("ann", "label")], [[""; 0]; 2]);
}

#[test]
fn a_working_spreadsheet_that_comes_back_again_undoes_no_correction() {
    let school = labelled();
    school.ok("export --project p --format csv --out work.csv");
    let exported = school.read("work.csv");
    let come_back = |label: &str| {
        school.write("work.csv", exported.replace(",incorrect,", &format!(",{label},")));
        school.ok("import work.csv --project p");
        school.filled("p", "label")
    };
    assert_eq!(come_back("unsure"), ["ann_01 1 unsure"]);
    school.edit("p", "mei", "ann_01", 1, WRONG);
    assert_eq!(come_back("unsure"), ["ann_01 1 incorrect"]);
    assert_eq!(come_back("correct"), ["ann_01 1 correct"], "a new edit of the same cell is taken");

    school.edit("p", "mei", "ann_01", 1, WRONG);
    school.ok("export --project p --format csv --out work.csv");
    school.write("work.csv", school.read("work.csv").replace(",incorrect,", ",unsure,"));
    school.ok("import work.csv --project p");
    assert_eq!(school.filled("p", "label"), ["ann_01 1 unsure"], "and so is the old edit, made in a new export");
}

#[test]
fn a_returned_textgrid_that_cannot_be_read_is_named() {
    let school = labelled();
    school.ok("export --project p --format textgrid --out grids");
    let grid = school.read("grids/bo_01.TextGrid");
    let chronological = "\"Praat chronological TextGrid text file\"\n0 0.8 ! Time domain.\n1 ! Number of tiers.\n";
    for text in [&grid[..grid.len() / 3], &grid[..grid.len() - 40], chronological] {
        school.write(
            "grids/bo_01.TextGrid",
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect_vec(),
        );
        for source in ["grids", "grids/bo_01.TextGrid"] {
            assert!(school.fails(&format!("import {source} --project p")).contains("bo_01.TextGrid"), "{source}");
        }
    }
    assert_eq!(school.filled("p", "label"), ["ann_01 1 incorrect"]);
}

#[test]
fn a_sync_services_copy_of_the_journal_is_named_until_it_is_merged() {
    let school = labelled();
    copy(&school.path("p"), &school.path("laptop"));
    school.edit("laptop", "lu", "bo_01", 0, WRONG);
    let conflicted = "p/journal (conflicted copy).jsonl";
    school.rename("laptop/journal.jsonl", conflicted);
    assert!(school.export("p").1.contains(&format!("articula merge \"{conflicted}\" --project \"p\"")));
    school.run(&["merge", conflicted, "--project", "p"]);
    assert!(!school.export("p").1.contains("merge"));
    assert_eq!(records(&school.path("rows.csv")).iter().filter(|row| row["label"] == "incorrect").count(), 2);
}

#[test]
fn heard_phones_and_tones_that_differ_are_conflicts_until_someone_settles_them() {
    let school = labelled();
    copy(&school.path("p"), &school.path("q"));
    for (project, by, heard, tone) in [("p", "mei", "s", 2), ("q", "lu", "x", 4)] {
        school.edit(project, by, "ann_01", 0, Change::Heard(Some(heard.into())));
        school.edit(project, by, "ann_01", 3, Change::Tone(Some(tone)));
        school.edit(project, by, "bo_01", 0, Change::Heard(Some("s".into())));
    }
    assert!(school.ok("merge q --project p").stdout.contains("conflicts: 2 "));
    assert_eq!((school.filled("p", "heard"), school.filled("p", "heard_tone")), (vec!["bo_01 0 s".into()], vec![]));
    school.edit("p", "mei", "ann_01", 0, Change::Heard(Some("x".into())));
    assert!(school.ok("merge q --project p").stdout.contains("conflicts: 1 "));
}
