//! Edits outlast new imports, changed prompts and merges.

use articula::internals::corpus::{Annotation, Label};
use articula::internals::editing::EditSession;
use articula::internals::phonology::Lexicon;
use articula::internals::project::{Project, files};
use articula::internals::segments::schema::{Column, Score};
use articula::internals::segments::{Rows, Segments};
use articula::internals::storage;
use articula::internals::tui::Options;

use super::fixture::Plan;
use super::screen::{Screen, options};
use crate::support::{Scratch, shared};

fn silent(utterances: usize) -> Plan {
    Plan { utterances, audible: 0, detectors: &[], ..Plan::default() }
}

/// The first utterance's phones, with `?` on those marked unsure. The corpus and the segments must agree.
fn first_utterance(project: &Project) -> String {
    let (corpus, rows) =
        (project.corpus().unwrap(), Rows::new(&project.segment_table().unwrap(), project.pack()).unwrap());
    let utterance = &corpus.utterances[0];
    let phones: Vec<_> =
        utterance.prompt.phones().zip(&utterance.annotations).map(|((_, phone), it)| (phone, it.label)).collect();
    assert_eq!(phones, rows.utterances[0].clone().map(|row| (rows.phone[row], rows.label[row])).collect::<Vec<_>>());
    let name = |&(phone, label)| {
        project.pack().phone(phone).name.clone() + if label == Some(Label::Unsure) { "?" } else { "" }
    };
    phones.iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn labels_follow_their_phones_through_a_fixed_prompt_and_back() {
    let scratch = Scratch::new();
    let project = silent(3).make(&scratch.path("class"));
    let (stored, fingerprint) = (project.segment_table().unwrap(), project.edited().unwrap().fingerprint());
    let mut screen = Screen::open(&project, (80, 24));
    screen.press("jjmjjjjm");
    assert_eq!(first_utterance(&project), "zh e sh? iii uo d e sh? u");
    screen.press("E\x15☃\r").shows("Prompt of u000").press("\x15那不是我的猪\r").shows("keeps its old scores");
    assert_eq!(first_utterance(&project), "n a b u sh? iii uo d e zh u");
    let (edited, column) = (project.segment_table().unwrap(), Score::Phone("sh").name());
    assert_eq!(edited.scores(&column).unwrap()[4], stored.scores(&column).unwrap()[2]);
    assert!(edited.scores(&column).unwrap()[0].is_nan(), "a new phone has no score until it is scored");
    assert_eq!(edited.scores(&column).unwrap()[11..], stored.scores(&column).unwrap()[9..]);
    screen.shows("那").press("gmu").press("u").shows("Undid the prompt");
    assert_eq!(first_utterance(&project), "zh e sh? iii uo d e sh? u");
    screen.press("uu");
    assert!(project.segment_table().unwrap().frame().equals_missing(stored.frame()));
    assert_eq!(project.edited().unwrap().fingerprint(), fingerprint);
}

#[test]
fn an_edit_finds_its_phone_when_the_source_gains_a_word() {
    let scratch = Scratch::new();
    let project = silent(3).make(&scratch.path("class"));
    EditSession::open(&project, "ana").unwrap().label(7, Some(Label::Unsure)).unwrap();
    let mut corpus = project.imported().unwrap();
    corpus.utterances[0].prompt = project.pack().read_prompt("这是我的新书", &Lexicon::default()).unwrap();
    corpus.utterances[0].annotations = vec![Annotation::default(); 11];
    corpus.utterances.reverse();
    storage::save(&project.path(files::CORPUS), &corpus).unwrap();
    let annotations = &project.corpus().unwrap().utterances[2].annotations;
    assert_eq!((0..11).filter(|&position| annotations[position].label.is_some()).collect::<Vec<_>>(), [9]);

    scratch.write("class/journal.jsonl", scratch.read("class/journal.jsonl").replace("u000", "gone"));
    Screen::open(&project, (80, 24)).shows("1 edit is not applied");
}

#[test]
fn real_speech_is_rescored_after_an_edit_and_keeps_it_through_import_and_realignment() {
    let Some(corpus) = shared("corpora/mandarin-native") else { return };
    let scratch = Scratch::new();
    let table = std::fs::read_to_string(corpus.join("utterances.tsv")).unwrap();
    let lines = table.lines().filter(|line| !line.starts_with("words")).step_by(250);
    let lines: Vec<_> = lines.map(|line| line.replace("\taudio/", &format!("\t{}/audio/", corpus.display()))).collect();
    let score = |lines: &[String], front_end| {
        scratch.write("source/utterances.tsv", lines.join("\n"));
        scratch.run(&["import", "source", "--project", "class", "--language", "mandarin"]);
        scratch.run(&["score", "--project", "class", "--front-end", front_end]);
        Project::open(scratch.path("class")).unwrap()
    };
    let project = score(&lines[..lines.len() - 1], "mfcc");
    let (before, stored) = (project.segment_table().unwrap(), std::fs::read(project.path(files::SEGMENTS)).unwrap());
    let ends = |segments: &Segments, row| segments.f32(Column::End).unwrap().get(row).unwrap();
    let own = Score::Phone(before.text(Column::Phone).unwrap().get(1).unwrap()).name();

    let mut screen = Screen::open(&project, (80, 24));
    screen.press("jb\tHH\r").lacks("rescored").press("m");
    let moved = project.segment_table().unwrap();
    assert!(ends(&moved, 1) < ends(&before, 1) - 0.015);
    let [old, new] = [&before, &moved].map(|segments| segments.scores(&own).unwrap());
    assert!(new[1].is_finite() && new[1] != old[1] && new.last() == old.last());
    screen.press("E好\r");
    let fixed = project.segment_table().unwrap();
    assert_eq!((fixed.len(), ends(&fixed, 1)), (before.len() + 2, ends(&moved, 1)));
    assert!(project.is_current(articula::Step::Score).unwrap());
    assert!(std::fs::read(project.path(files::SEGMENTS)).unwrap() == stored);

    let labels = first_utterance(&project);
    let project = score(&lines, "plp");
    assert!(labels.ends_with("h ao") && labels.contains('?'));
    assert_eq!((first_utterance(&project), ends(&project.segment_table().unwrap(), 1)), (labels, ends(&moved, 1)));
    assert!(project.is_current(articula::Step::Score).unwrap());
}

#[cfg(unix)]
#[test]
fn an_edit_that_cannot_be_written_is_not_shown() {
    let scratch = Scratch::new();
    let project = silent(1).make(&scratch.path("class"));
    let mut screen = Screen::open(&project, (80, 24));
    std::os::unix::fs::symlink("gone/journal", project.path(files::JOURNAL)).unwrap();
    screen.press("m").shows("journal.jsonl").lacks("unsure*").shows("1 of 9");
    std::fs::remove_file(project.path(files::JOURNAL)).unwrap();
    screen.press("m").shows("unsure*");
}

/// A limit on file size cuts a write short just as a full disk does.
#[cfg(unix)]
#[test]
fn a_merge_that_runs_out_of_room_is_finished_by_the_next() {
    let scratch = Scratch::new();
    let [ours, theirs] = ["ours", "theirs"].map(|name| silent(2).make(&scratch.path(name)));
    let mut bo = EditSession::open(&theirs, "bo").unwrap();
    (0..12).for_each(|row| bo.label(row, Some(Label::Unsure)).unwrap());
    let script = "trap '' XFSZ; ulimit -f 2; exec \"$0\" merge theirs --project ours";
    let mut cramped = std::process::Command::new("sh");
    let output = cramped.args(["-c", script, crate::support::BINARY]).current_dir(scratch.path("")).output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8(output.stderr).unwrap().contains("journal.jsonl"));
    assert!((1..12).contains(&ours.journal().unwrap().len()));
    scratch.run(&["merge", "theirs", "--project", "ours"]);
    assert_eq!(scratch.read("ours/journal.jsonl"), scratch.read("theirs/journal.jsonl"));
}

#[test]
fn a_merge_of_an_unedited_project_says_so() {
    let scratch = Scratch::new();
    let [ours, theirs] = ["ours", "theirs"].map(|name| silent(2).make(&scratch.path(name)));
    let refusal = articula::internals::project::journal::merge::merge(&ours, theirs.root()).unwrap_err();
    assert!(refusal.to_string().contains("nobody has edited this project"), "{refusal}");
}

#[test]
fn a_merge_gives_cohens_kappa_and_a_queue_of_conflicts() {
    use Label::{Correct, Incorrect};
    let scratch = Scratch::new();
    let [ours, theirs] = ["ours", "theirs"].map(|name| silent(6).make(&scratch.path(name)));
    // 70% agree where chance gives 50%, so kappa is 0.4.
    let table = [(Correct, Correct, 20), (Correct, Incorrect, 5), (Incorrect, Correct, 10), (Incorrect, Incorrect, 15)];
    let (mut ana, mut bo) = (EditSession::open(&ours, "ana").unwrap(), EditSession::open(&theirs, "bo").unwrap());
    for (row, (hers, his)) in table.into_iter().flat_map(|(hers, his, count)| vec![(hers, his); count]).enumerate() {
        ana.label(row, Some(hers)).unwrap();
        bo.label(row, Some(his)).unwrap();
    }
    bo.note(55, "hard to hear").unwrap();
    let before = scratch.read("theirs/journal.jsonl");
    let printed = scratch.run(&["merge", "theirs", "--project", "ours"]).stdout;
    let expected = "new journal entries: 51\nsegments labelled by both: 50\nagreement: 70.0%\nCohen's kappa: 0.400\nconflicts: 15 ";
    assert!(printed.starts_with(expected), "{printed}");
    assert_eq!(scratch.read("theirs/journal.jsonl"), before);
    let unsure = || {
        Rows::new(&ours.segment_table().unwrap(), ours.pack())
            .unwrap()
            .label
            .iter()
            .filter(|it| **it == Some(Label::Unsure))
            .count()
    };
    assert_eq!(unsure(), 15);

    let mut screen = Screen::open(&ours, (80, 24));
    screen.press("rc\r").shows("Conflicts 1 of 15").shows("ana correct").shows("bo incorrect").press("xx");
    let again = scratch.run(&["merge", "theirs/journal.jsonl", "--project", "ours"]).stdout;
    assert!(again.contains("entries: 0\n") && again.contains("kappa: 0.400\nconflicts: 13 "), "{again}");
    assert_eq!(unsure(), 13);

    scratch.write("other.jsonl", before.replace("\"u0", "\"x0"));
    assert!(scratch.exits(1, &["merge", "other.jsonl", "--project", "ours"]).stderr.contains("none of the edited"));
    scratch.write("notes.txt", "not a journal\n");
    assert!(scratch.exits(1, &["merge", "notes.txt", "--project", "ours"]).stderr.contains("notes.txt:1: "));
}

#[test]
fn a_heard_phone_moves_on_so_that_the_next_key_cannot_erase_it() {
    let scratch = Scratch::new();
    let project = silent(3).make(&scratch.path("class"));
    let first = || {
        let annotation = &project.corpus().unwrap().utterances[0].annotations[0];
        (annotation.label, annotation.heard)
    };
    let mut screen = Screen::open(&project, (80, 24));
    screen.press("Hz\r").shows("is incorrect, heard as z").shows("2 of 29").press("c").shows("3 of 29");
    assert_eq!(first(), (Some(Label::Incorrect), project.pack().phone_named("z")));
    screen.press("gc").shows("no longer heard as z").press("gHzh\r").shows("is correct").shows("2 of 29");

    // These give no label, so they stay, and the label that follows leaves them as they are.
    screen.press("t2\roslow\r").shows("2 of 29").press("ck").shows("heard tone 2").shows("note slow");
    let entries = project.journal().unwrap().len();
    screen.press("o\rE\r");
    assert_eq!(project.journal().unwrap().len(), entries, "looking at a note or a prompt is no edit");
}

#[test]
fn heard_phones_and_tones_that_differ_are_conflicts_until_someone_sets_them() {
    let scratch = Scratch::new();
    let [ours, theirs] = ["ours", "theirs"].map(|name| silent(3).make(&scratch.path(name)));
    Screen::open(&ours, (80, 24)).press("Hz\rjjt2\r");
    let mut bo = Screen::first(&theirs, Options { annotator: "bo".into(), ..options() }, (80, 24));
    bo.press("Hj\rjjt3\r");
    scratch.run(&["merge", "theirs", "--project", "ours"]);

    let mut screen = Screen::open(&ours, (80, 24));
    screen.press("rc\r").shows("Conflicts 1 of 2").shows("conflict").shows("ana heard as z").shows("bo heard as j");
    screen.press("x").shows("Its heard phone is still").shows("ana heard tone 2").shows("bo heard tone 3");
    screen.press("l").shows("bo heard tone 3").press("t3\r").lacks("ana heard tone").shows("heard e, tone 3");
    screen.press("rc\r").shows("Conflicts 1 of 1").press("Hj\r").lacks("ana heard as z");
    screen.press("rc\r").shows("There are no conflicts");
    let utterance = &ours.corpus().unwrap().utterances[0];
    assert_eq!((utterance.annotations[0].heard, utterance.heard_tones[1]), (ours.pack().phone_named("j"), Some(3)));
}
