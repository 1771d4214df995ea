//! A project's class work is what `assess` gives, until the teacher corrects it.

use articula::internals::assessment::{Assessment, Recording, Subject, Verdict};
use articula::internals::corpus::Label;
use articula::internals::editing::Review;
use articula::internals::progress::Silent;
use articula::internals::project::{Change, Edit, PhoneSequence, Project, Step};
use itertools::Itertools;
use serde_json::Value;

use crate::report::records;
use crate::support::{Scratch, shared};
use crate::workbench::fixture::Plan;

/// A project `p` of `class.tsv`: the accented speaker's first recordings, as two weeks of three learners.
pub fn class(recordings: usize) -> Option<(Scratch, Project)> {
    let (scratch, corpus) = (Scratch::new(), shared("corpora/mandarin-accented")?);
    let mut table = "speaker\tassignment\taudio\ttext\n".to_owned();
    let source = std::fs::read_to_string(corpus.join("utterances.tsv")).unwrap();
    for (number, line) in source.lines().skip(1).take(recordings).enumerate() {
        let (cells, audio) = (line.split('\t').collect_vec(), format!("sound/{number:02}.ogg"));
        scratch.write(&audio, std::fs::read(corpus.join(cells[2])).unwrap());
        let (learner, week) = (["ann", "bo", "cy"][number % 3], 1 + 2 * number / recordings);
        table += &format!("{learner}\tweek{week}\t{audio}\t{}\n", cells[3]);
    }
    scratch.write("class.tsv", table);
    let said = scratch.run(&["run", "class.tsv", "--project", "p", "--language", "mandarin"]).stdout;
    assert!(said.contains("to review, in the work of 3 learners") && said.contains("press F"), "{said}");
    let project = Project::open(scratch.path("p")).unwrap();
    Some((scratch, project))
}

pub fn assessed(project: &Project) -> Vec<Assessment> {
    project.class_work(&Silent).unwrap().submissions.into_iter().map(|it| it.assessment).collect()
}

fn as_json(assessments: &[Assessment]) -> Vec<Value> {
    assessments.iter().map(|it| serde_json::from_str(&serde_json::to_string(it).unwrap()).unwrap()).collect()
}

fn by_assess(scratch: &Scratch, source: &str, language: &str) -> Vec<Value> {
    let lines = scratch.run(&["assess", source, "--language", language, "--json"]).stdout;
    let mut results: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    results[0].as_object_mut().unwrap().retain(|key, _| key != "remarks" && key != "missing");
    results
}

fn edit(project: &Project, changes: impl IntoIterator<Item = (usize, usize, Change)>) {
    let corpus = project.corpus().unwrap();
    let edit = |(index, position, change): (usize, usize, Change)| {
        let utterance = &corpus.utterances[index];
        Edit::new(utterance, &PhoneSequence::of_prompt(project.pack(), &utterance.prompt), position, change)
    };
    project.journal().unwrap().append("mei", changes.into_iter().map(edit).collect()).unwrap();
}

/// Dismisses an assignment's findings and doubts one by one. None lowers a mark, and together they raise each.
fn dismiss_all(project: &Project, assignment: Option<&str>) -> Vec<Subject> {
    let (mut corpus, mut journal) = (project.edited().unwrap(), project.journal().unwrap());
    let mut review = Review::load(&corpus, assignment, &Silent).unwrap();
    review.list_doubts(true);
    let listed = review.findings.clone();
    for &finding in listed.iter().rev() {
        let mark = review.marks(finding.learner)[1];
        journal.append("mei", review.edits(&corpus, finding, false).unwrap()).unwrap();
        corpus.update(&journal);
        review.follow(&corpus);
        assert!(review.marks(finding.learner)[1] >= mark);
    }
    assert!(review.next_open(0).is_none());
    assert!((0..review.learners()).map(|learner| review.marks(learner)).all(|[was, is]| is > was));
    listed.into_iter().map(|finding| finding.subject).collect()
}

/// The utterance and position of each phone that is a finding.
fn wrong_phones(assessments: &[Assessment]) -> Vec<(usize, usize)> {
    let wrong = |it: &Assessment| it.phones.iter().positions(|phone| phone.verdict == Verdict::Incorrect).collect_vec();
    let accepted = assessments.iter().enumerate().filter(|(_, it)| it.accepted);
    accepted.flat_map(|(index, it)| wrong(it).into_iter().map(move |position| (index, position))).collect()
}

#[test]
fn without_edits_it_is_what_assess_gives_and_it_outlasts_the_recordings() {
    let Some((scratch, project)) = class(12) else { return };
    let (expected, work) = (by_assess(&scratch, "class.tsv", "mandarin"), assessed(&project));
    assert!(wrong_phones(&work).len() > 5);
    assert!(as_json(&work) == expected);

    // The first week's results do not wait for the second's recordings.
    scratch.write("early.tsv", scratch.read("class.tsv").lines().take(8).join("\n"));
    assert!(by_assess(&scratch, "early.tsv", "mandarin")[..6] == expected[..6]);
    scratch.run(&["export", "--project", "p", "--format", "csv", "--out", "phones.csv"]);
    let exported =
        records(&scratch.path("phones.csv")).into_iter().map(|row| (row["verdict"].clone(), row["doubtful"] == "true"));
    let phones = work.iter().flat_map(|it| &it.phones);
    assert_eq!(exported.collect_vec(), phones.map(|it| (it.verdict.name().to_owned(), it.doubtful)).collect_vec());

    std::fs::remove_dir_all(scratch.path("sound")).unwrap();
    assert!(assessed(&project) == work);
    std::fs::remove_dir_all(scratch.path("p/assessed")).unwrap();
    let recalled = assessed(&project);
    assert_eq!(wrong_phones(&recalled), wrong_phones(&work));
    let total = |it: &Assessment| it.ratings.unwrap().total;
    assert!(recalled.iter().zip(&work).all(|(a, b)| total(a).abs_diff(total(b)) <= 2));

    let export = ["export", "--project", "p", "--format", "gradebook", "--out", "marks.csv"];
    let said = scratch.run(&[&export[..], &["--speaker", "bo", "--assignment", "week2"]].concat()).stderr;
    assert!(said.contains("Without sound") && records(&scratch.path("marks.csv")).len() == 1, "{said}");
    assert!(scratch.exits(1, &[&export[..], &["--assignment", "w9"]].concat()).stderr.contains("week1, week2"));
}

#[test]
fn each_kind_of_correction_reaches_its_recording() {
    let Some((_scratch, project)) = class(6) else { return };
    let before = assessed(&project);
    // 我知道你不习惯
    let passed = |name: &str| before[0].phones.iter().position(|it| it.phone == name && it.score < 0.3).unwrap();
    let (wrong, d, n) = (wrong_phones(&before), passed("d"), passed("n"));
    let (other, unsure) = *wrong.iter().find(|(index, _)| *index > 0).unwrap();
    let incorrect = Change::Label(Some(Label::Incorrect));
    edit(
        &project,
        [
            (0, d, incorrect.clone()),
            (0, d, Change::Heard(Some("t".into()))),
            (0, n, incorrect),
            (0, n, Change::Tone(Some(1))),
            (0, n + 1, Change::InsertedAfter(Some("e".into()))),
            (other, unsure, Change::Label(Some(Label::Unsure))),
        ],
    );
    let after = assessed(&project);
    let (was, is) = (&before[0], &after[0]);
    assert_eq!((is.phones[d].verdict, is.phones[d].heard.as_str()), (Verdict::Incorrect, "t"));
    assert!(is.phones[d].feedback[0].attribute.contains("aspirated"), "{:?}", is.phones[d].feedback);
    assert!(is.phones[n].verdict == Verdict::Incorrect && !is.phones[n].feedback.is_empty());
    assert!(is.tones[3].verdict == Verdict::Incorrect && is.tones[3].heard == 1 && is.tones[3].advice.is_some());
    assert_eq!((is.insertions[0].unit, is.insertions[0].heard.as_str()), (3, "e"));
    assert!(is.units[2].rating < was.units[2].rating && is.ratings.unwrap().total < was.ratings.unwrap().total);
    assert_eq!((after[other].phones[unsure].verdict, after[other].phones[unsure].doubtful), (Verdict::Correct, true));

    assert!(dismiss_all(&project, Some("week1")).contains(&Subject::Added(3)));
    let dismissed = assessed(&project);
    assert!(Recording::new(project.pack(), &dismissed[0]).findings.is_empty() && dismissed[3..] == before[3..]);

    let utterance = &project.corpus().unwrap().utterances[2];
    project.journal().unwrap().append("mei", vec![Edit::prompt(utterance, "双拼楼房有什么")]).unwrap();
    let reworded = &assessed(&project)[2];
    assert!(reworded.units[3].text == "房" && reworded.phones.iter().any(|it| it.phone == "f" && it.heard != "f"));
}

#[test]
fn english_keeps_its_readings_and_stress_and_no_dismissal_lowers_a_learned_rating() {
    let Some(corpus) = shared("corpora/speechocean762") else { return };
    let (scratch, prompts) = (Scratch::new(), std::fs::read_to_string(corpus.join("test/text")).unwrap());
    for (name, prompt) in prompts.lines().skip(6).take(7).map(|line| line.split_once('\t').unwrap()) {
        let sound = std::fs::read(corpus.join(format!("WAVE/SPEAKER0003/{name}.ogg"))).unwrap();
        scratch.write(&format!("class/ann/{name}.ogg"), sound);
        scratch.write(&format!("class/ann/{name}.txt"), prompt);
    }
    scratch.run(&["import", "class", "--project", "p", "--language", "english"]);
    let project = Project::open(scratch.path("p")).unwrap();
    let before = assessed(&project);
    assert!(as_json(&before) == by_assess(&scratch, "class", "english"));

    let dismissed = dismiss_all(&project, None);
    assert!(dismissed.len() > 5 && dismissed.iter().any(|it| matches!(it, Subject::Stress(_))), "{dismissed:?}");
    for (was, is) in before.iter().zip(assessed(&project)) {
        assert!(is.units.iter().zip(&was.units).all(|(is, was)| is.rating >= was.rating));
        let recording = Recording::new(project.pack(), &is);
        assert!(recording.findings.is_empty() && recording.doubts.is_none(), "{recording:?}");
    }
}

#[test]
fn training_on_one_learners_dismissals_changes_nobody_elses_work() {
    let folder = tempfile::tempdir().unwrap();
    let project = Plan { utterances: 100, audible: 0, ..Plan::default() }.make(folder.path());
    let before = assessed(&project);
    let own = wrong_phones(&before).into_iter().filter(|&(index, _)| before[index].speaker == "s00").collect_vec();
    assert!(own.len() > 2);
    edit(&project, own.iter().map(|&(index, position)| (index, position, Change::Label(Some(Label::Correct)))));
    let scores = || std::fs::read(project.path("predictions.parquet")).unwrap();
    let untrained = scores();
    project.ensure(Step::Train).unwrap();
    assert_ne!(scores(), untrained);

    let after = assessed(&project);
    assert!(before.iter().zip(&after).all(|(was, is)| was.speaker == "s00" || was == is));
    for (index, position) in own {
        let (was, is) = (&before[index], &after[index]);
        let phone = &is.phones[position];
        assert!(phone.verdict == Verdict::Correct && !phone.doubtful && phone.feedback.is_empty());
        assert!(is.units[phone.unit].rating > was.units[phone.unit].rating);
        assert!(is.ratings.unwrap().total > was.ratings.unwrap().total);
    }
}
