//! Tones through `assess` and the pretrained model, on a speaker whom it has not heard.

use serde_json::Value;

use crate::support::{Scratch, shared};

#[test]
fn the_heard_tone_follows_the_sound_and_the_verdict_the_prompt() {
    let Some(audio) = shared("samples/ompal/wav/SPEAKER01001/00100108.wav") else { return };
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
