//! `run` on made-up speech, whose phones and their times are known exactly.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use articula::internals::audio::sound;
use articula::internals::project::Project;
use articula::internals::segments::schema::Column;
use itertools::Itertools;

use crate::report::records;
use crate::support::Scratch;

const INITIALS: [&str; 4] = ["sh", "s", "m", "l"];
const FINALS: [&str; 3] = ["a", "u", "an"];
const SPEAKERS: usize = 9;
const UTTERANCES: usize = 8 * SPEAKERS;
const PAUSE: f32 = 0.2;

struct Spoken {
    prompt: Vec<[&'static str; 2]>,
    said: Vec<[&'static str; 2]>,
    /// Where each phone ends, in seconds.
    ends: Vec<f32>,
}

/// Each phone is a pair of tones of its own, a little off from speaker to speaker. A third of the sh are said as s.
fn record(scratch: &Scratch, number: usize, seed: u64) -> Spoken {
    let mut random = fastrand::Rng::with_seed(seed);
    let prompt = (0..4).map(|_| [INITIALS[random.usize(..4)], FINALS[random.usize(..3)]]).collect_vec();
    let said =
        prompt.iter().map(|it| if it[0] == "sh" && random.u8(..3) == 0 { ["s", it[1]] } else { *it }).collect_vec();
    let mut samples = vec![0.0; (PAUSE * sound::RATE as f32) as usize];
    let mut ends = Vec::new();
    for phone in said.as_flattened() {
        let order = INITIALS.iter().chain(&FINALS).position(|it| it == phone).unwrap();
        let hertz = 300.0 * 1.4_f32.powi(order as i32) * (1.0 + 0.01 * (number % SPEAKERS) as f32);
        let tones = |time: f32| 0.2 * ((TAU * hertz * time).sin() + (TAU * 2.3 * hertz * time).sin());
        samples.extend((0..random.usize(1400..2800)).map(|index| tones(index as f32 / sound::RATE as f32)));
        ends.push(samples.len() as f32 / sound::RATE as f32);
    }
    samples.resize(samples.len() + 3200, 0.0);
    samples.iter_mut().for_each(|sample| *sample += 0.004 * (random.f32() - 0.5));
    scratch.write(&format!("source/{number}.wav"), sound::wav(&samples));
    Spoken { prompt, said, ends }
}

fn is_test(number: usize) -> bool {
    number % SPEAKERS >= 6
}

fn write_table(scratch: &Scratch, all: &[Spoken]) {
    let pinyin = |syllables: &[[&str; 2]]| syllables.iter().map(|it| it.concat() + "1").join(" ");
    let rows = all.iter().enumerate().map(|(number, it)| {
        let (speaker, split) = (number % SPEAKERS, if is_test(number) { "test" } else { "train" });
        format!("u{number:02}\ts{speaker}\t{number}.wav\t{}\t{}\t{split}\n", pinyin(&it.prompt), pinyin(&it.said))
    });
    scratch.write(
        "source/utterances.tsv",
        format!("utterance\tspeaker\taudio\tpinyin\theard\tsplit\n{}", rows.format("")),
    );
}

fn corpus() -> (Scratch, Vec<Spoken>) {
    let scratch = Scratch::new();
    let all = (0..UTTERANCES).map(|number| record(&scratch, number, number as u64)).collect_vec();
    write_table(&scratch, &all);
    (scratch, all)
}

fn run(scratch: &Scratch, project: &str, more: &[&str]) -> crate::support::Outcome {
    scratch.run(
        &[&["run", "source", "--project", project, "--language", "mandarin", "--front-end", "mfcc"], more].concat(),
    )
}

/// One column of predictions.csv, by utterance, position and detector.
fn column(scratch: &Scratch, project: &str, name: &str) -> BTreeMap<[String; 3], String> {
    let rows = records(&scratch.path(&format!("{project}/report/predictions.csv")));
    rows.iter()
        .map(|row| (["utterance", "position", "detector"].map(|key| row[key].clone()), row[name].clone()))
        .collect()
}

#[test]
fn finds_the_boundaries_and_the_errors_and_redoes_only_what_is_stale() {
    let (scratch, mut all) = corpus();
    run(&scratch, "p", &[]);

    let segments = Project::open(&scratch.path("p")).unwrap().segments().unwrap();
    let found = segments.f32(Column::End).unwrap().iter();
    let misses =
        found.zip_eq(all.iter().flat_map(|it| &it.ends)).map(|(found, end)| (found.unwrap() - end).abs()).collect_vec();
    let close = misses.iter().filter(|&&miss| miss <= 0.04).count();
    assert!(close * 10 >= misses.len() * 9, "{close} of {} boundaries lie within 40 ms", misses.len());

    let (labels, scores) = (column(&scratch, "p", "label"), column(&scratch, "p", "score"));
    assert_eq!(labels.len(), UTTERANCES / 3 * 8 * articula::internals::detectors::ALL.len());
    for detector in articula::internals::detectors::ALL.iter().map(|it| it.name()) {
        let own = scores.iter().filter(|(key, _)| key[2] == detector);
        let auc = articula::internals::evaluation::auc(
            own.map(|(key, score)| (score.parse().unwrap(), labels[key] == "incorrect")),
        );
        assert!(auc.unwrap() > 0.9, "{detector}: {auc:?}");
    }

    assert!(run(&scratch, "p", &[]).stdout.contains("Scores are up to date"));
    all[7] = record(&scratch, 7, 1000);
    scratch.write("source/8.wav", "not a recording");
    write_table(&scratch, &all);
    let again = run(&scratch, "p", &[]);
    assert!(again.stdout.contains("Scored 1 utterance and kept the scores of 70"), "{}", again.stdout);
    assert!(again.stderr.contains("8.wav") && !again.stderr.contains("Training the frame"), "{}", again.stderr);
}

#[test]
fn no_test_label_and_no_thread_count_changes_a_score() {
    let (scratch, mut all) = corpus();
    run(&scratch, "before", &["--threads", "1"]);
    for (_, spoken) in all.iter_mut().enumerate().filter(|(number, _)| is_test(*number)) {
        for (said, asked) in spoken.said.iter_mut().zip(&spoken.prompt) {
            *said = [if said[0] == asked[0] { "t" } else { asked[0] }, "ou"];
        }
    }
    write_table(&scratch, &all);
    run(&scratch, "after", &["--threads", "3"]);

    let [before, after] = ["before", "after"].map(|project| column(&scratch, project, "label"));
    assert!(before.iter().all(|(key, label)| after[key] != *label), "every test label was changed");
    for name in ["score", "verdict"] {
        assert!(column(&scratch, "before", name) == column(&scratch, "after", name), "a {name} changed");
    }
}

#[test]
fn a_recording_scores_the_same_alone_as_in_its_project() {
    let (scratch, all) = corpus();
    run(&scratch, "p", &[]);
    let prompt = all[7].prompt.iter().map(|it| it.concat() + "1").join(" ");
    let line = scratch.run(&["assess", "source/7.wav", "--text", &prompt, "--project", "p", "--json"]).stdout;
    let alone: serde_json::Value = serde_json::from_str(&line).unwrap();
    let scores = column(&scratch, "p", "score");
    assert_eq!(alone["phones"].as_array().unwrap().len(), 8);
    for (position, phone) in alone["phones"].as_array().unwrap().iter().enumerate() {
        let inside: f64 = scores[&["u07".into(), position.to_string(), "context".into()]].parse().unwrap();
        assert!((phone["score"].as_f64().unwrap() - inside).abs() < 1e-3, "{phone} against {inside}");
    }
    let message = scratch.exits(1, &["assess", "source", "--project", "p", "--language", "english"]).stderr;
    assert!(message.contains("mandarin, not english"), "{message}");
}
