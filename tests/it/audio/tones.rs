//! Tones through `assess` and the pretrained model, on a speaker whom it has not heard.

use std::process::Command;

use articula::{Assessment, Assessor, Audio, NoteKind, Verdict};
use itertools::Itertools;
use serde_json::Value;

use crate::support::{Scratch, shared, skip};

const SENTENCE: &str = "samples/ompal/wav/SPEAKER01001/00100108.wav";

#[test]
fn the_heard_tone_follows_the_sound_and_the_verdict_the_prompt() {
    let Some(audio) = shared(SENTENCE) else { return };
    let scratch = Scratch::new();
    let assess = |text: &str, flags: &[&str]| {
        let arguments = ["assess", audio.to_str().unwrap(), "--language", "mandarin", "--text", text];
        scratch.run(&[&arguments, flags].concat()).stdout
    };
    let tones = |text: &str, field: &str| -> Vec<Value> {
        let line: Value = serde_json::from_str(&assess(text, &["--json"])).unwrap();
        line["tones"].as_array().unwrap().iter().map(|tone| tone[field].clone()).collect()
    };
    let (said, changed) = ("ta1 men5 dou1 fei1 chang2 mang2", "ta1 men5 dou1 fei3 chang2 mang4");
    let heard = tones(changed, "heard");
    assert_eq!(heard, tones(said, "heard"));
    // Careful speakers give 们 either the neutral or a rising tone, so only the syllables after it are fixed.
    assert_eq!(heard[2..], [1, 1, 2, 2]);
    assert_eq!(tones(said, "verdict")[2..], ["correct"; 4]);
    assert_eq!(tones(changed, "verdict")[2..], ["correct", "incorrect", "correct", "incorrect"]);
    assert!(assess(changed, &[]).contains("Your pitch rose."));
}

/// The pretrained model's assessment of a native sentence, which Praat has flattened with the script's `arguments`.
fn flattened(prompt: &str, arguments: [&str; 3]) -> Option<Assessment> {
    let scratch = Scratch::new();
    let audio = scratch.write("speech.wav", std::fs::read(shared(SENTENCE)?).unwrap());
    let script = scratch.write("flatten.praat", include_str!("../../fixtures/flatten.praat"));
    let Ok(status) = Command::new("praat").arg("--run").arg(script).args(arguments).status() else {
        skip("praat is not installed");
        return None;
    };
    assert!(status.success());
    Some(Assessor::pretrained("mandarin").unwrap().assess(&Audio::read(audio).unwrap(), prompt).unwrap())
}

fn is_noted_as_flat(assessment: &Assessment) -> bool {
    assessment.notes.iter().any(|note| note.kind == NoteKind::FlatPitch)
}

#[test]
fn a_sentence_on_one_pitch_has_only_first_tones() {
    for arguments in [["0", "0", "0"], ["4", "0.1", "1.5"]] {
        let Some(flat) = flattened("他们都非常忙", arguments) else { return };
        let wrong = flat.tones.iter().filter(|tone| tone.verdict == Verdict::Incorrect).collect_vec();
        assert_eq!(wrong.iter().map(|tone| (tone.unit, tone.heard)).collect_vec(), [(4, 1), (5, 1)]);
        assert!(wrong[0].advice.as_ref().unwrap().starts_with("Your pitch stayed level."));
        assert!(is_noted_as_flat(&flat));
    }
    let Some(level) = flattened("ta1 men1 dou1 fei1 chang1 mang1", ["0", "0", "0"]) else { return };
    assert!(level.tones.iter().all(|tone| tone.verdict == Verdict::Correct) && !is_noted_as_flat(&level));
    assert!(!is_noted_as_flat(&flattened("他们都非常忙", ["0", "1", "0"]).unwrap()));
}
