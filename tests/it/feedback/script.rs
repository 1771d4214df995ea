use std::process::Command;

use articula::Pack;
use articula::internals::audio::sound;
use articula::internals::formats::qoa;
use articula::internals::report::{FEEDBACK_SCRIPT, FEEDBACK_STYLE, feedback};
use serde_json::{Value, json};

use super::said;
use crate::support::{Scratch, shared, skip};

const SPEECH: &str = "corpora/mandarin-accented/audio/SSB0139/SSB01390003.ogg";

/// How far the difference lies below the sound, at the best gain.
fn decibels(original: &[f32], copy: &[i16]) -> f64 {
    let sum =
        |term: fn(f64, f64) -> f64| original.iter().zip(copy).map(|(&a, &b)| term(a.into(), b.into())).sum::<f64>();
    -10.0 * (1.0 - sum(|a, b| a * b).powi(2) / sum(|a, _| a * a) / sum(|_, b| b * b)).log10()
}

#[test]
fn another_decoder_reads_the_embedded_sound() {
    let Some(path) = shared(SPEECH) else { return };
    let speech = sound::load(&path, None).unwrap().samples;
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: Vec<f32> = (0..12_345).map(|_| 2.0 * rng.f32() - 1.0).collect();
    for (samples, least) in [(&speech[..], 25.0), (&speech[20_000..25_121], 20.0), (&noise, 5.0)] {
        let whole: Vec<i16> = samples.iter().map(|sample| (sample * 32767.0) as i16).collect();
        let decoded = qoaudio::decode_all(&qoa::write(&whole, 16_000)[..]).unwrap().samples;
        println!("{:.1} dB", decibels(samples, &decoded));
        assert!(decoded.len() == samples.len() && decibels(samples, &decoded) > least);
    }
}

/// Uses the page as a learner does, and leaves what it saw in the title.
const LEARNER: &str = r#"
const played = [], seen = [];
window.Blob = class extends Blob { constructor(parts, options) { super(parts, options); played.push([...parts.at(-2)]); } };
const look = () => seen.push([...document.querySelectorAll(".fb-finding h3")].filter(it => it.checkVisibility()).map(it => it.firstChild.data.trim()).join());
const press = key => { document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })); look(); };
look();
document.querySelectorAll(".fb-word")[2].click();
look();
["ArrowLeft", "End", "ArrowRight", "s"].forEach(press);
document.querySelector(".fb-all").click();
look();
document.title = JSON.stringify({ played, seen });
"#;

/// What `script` leaves in the title of a page with the fragment.
fn in_browser(fragment: &str, script: &str) -> Option<Value> {
    let scratch = Scratch::new();
    let page = format!(
        "<meta charset=utf-8><style>{FEEDBACK_STYLE}</style><script>{FEEDBACK_SCRIPT}</script>{fragment}<script>{script}</script>"
    );
    let mut browser = Command::new("chromium");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    browser.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!("--user-data-dir={}", scratch.path("profile").display())).arg(scratch.write("page.html", page));
    let Ok(output) = browser.output() else {
        skip("chromium is not installed");
        return None;
    };
    let dom = String::from_utf8(output.stdout).unwrap();
    let title = dom.split_once("<title>").and_then(|it| it.1.split_once("</title>")).expect("the script ran").0;
    Some(serde_json::from_str(title).unwrap())
}

#[test]
fn in_a_browser_a_word_plays_its_own_sound_and_shows_its_own_finding() {
    let Some(path) = shared(SPEECH) else { return };
    let (pack, sound) = (Pack::load("english").unwrap(), sound::load(&path, None).unwrap());
    let fragment = feedback(&pack, &said(&pack, "a:F:P b:S:S c:L:R d:M:N e:Z:S"), Some(&sound)).unwrap();
    let Some(result) = in_browser(&fragment, LEARNER) else { return };
    assert_eq!(result["seen"], json!(["/f/,/l/,/m/", "/l/", "", "/z/", "/z/", "/z/", "/f/,/l/,/m/"]));
    let played: Vec<Vec<i16>> = serde_json::from_value(result["played"].clone()).unwrap();
    assert_eq!(played.len(), 2);
    for (clip, start) in played.iter().zip([16_000, 32_000]) {
        // A word has a margin of 20 ms, in which it fades.
        assert!(clip.len().abs_diff(8640) < 2 && decibels(&sound.samples[start..start + 8000], &clip[320..]) > 20.0);
    }
}

/// Chooses words all over a passage, and notes whether each is on screen with its advice.
const READER: &str = r#"
const isInSight = it => { const box = it.getBoundingClientRect(); return box.height > 0 && box.top > -1 && box.bottom < innerHeight + 1; };
const words = document.querySelectorAll(".fb-word");
document.title = JSON.stringify([0, 150, 40, 299].map(at => {
  words[at].scrollIntoView({ block: "end" });
  words[at].click();
  return [words[at], document.querySelector(".fb-view.fb-shown .fb-movement")].map(isInSight);
}));
"#;

#[test]
fn in_a_long_reading_the_advice_appears_beside_its_word() {
    let pack = Pack::load("english").unwrap();
    let fragment = feedback(&pack, &said(&pack, &["fine:F:P"; 300].join(" ")), None).unwrap();
    let Some(result) = in_browser(&fragment, READER) else { return };
    assert_eq!(result, json!([[true, true], [true, true], [true, true], [true, true]]));
}
