//! `assess` with the pretrained models, on real speech that they were not trained on. The encoder is downloaded once.

use std::path::Path;

use articula::internals::audio::sound;
use articula::{Assessor, Audio, Verdict};
use serde_json::Value;

use crate::support::{Scratch, shared};

const NATIVE: &str = "samples/ompal/wav/SPEAKER01001/00100102.wav";
const NATIVE_PROMPT: &str = "我家有四口人";

fn assess(audio: &Path, prompt: &str, language: &str) -> Value {
    let arguments = ["assess", audio.to_str().unwrap(), "--text", prompt, "--language", language, "--json"];
    serde_json::from_str(&Scratch::new().run(&arguments).stdout).unwrap()
}

fn wrong<'a>(assessed: &'a Value, list: &str) -> Vec<&'a Value> {
    assessed[list].as_array().unwrap().iter().filter(|it| it["verdict"] == "incorrect").collect()
}

fn wrong_in<'a>(assessed: &'a Value, list: &str, unit: u64) -> Vec<&'a Value> {
    wrong(assessed, list).into_iter().filter(|it| it["unit"] == unit).collect()
}

#[test]
fn names_the_heard_phone_the_movement_and_the_tone() {
    let Some(audio) = shared(NATIVE) else { return };
    let right = assess(&audio, NATIVE_PROMPT, "mandarin");
    assert_eq!(right["accepted"], true);
    assert!(wrong(&right, "phones").len() <= 1, "{right}");

    // The speaker says 家 jia1, 四 si4 and 口 kou3.
    let changed = assess(&audio, "wo3 jia4 you3 shi4 gou3 ren2", "mandarin");
    for (unit, phone, heard, attribute) in [(3, "sh", "s", "retroflex"), (4, "g", "k", "aspirated")] {
        let found = wrong_in(&changed, "phones", unit)[0];
        assert_eq!((&found["phone"], &found["heard"]), (&phone.into(), &heard.into()), "{changed}");
        assert!(found["feedback"][0]["attribute"].as_str().unwrap().ends_with(attribute), "{found}");
    }
    assert_eq!(wrong_in(&changed, "tones", 1)[0]["heard"], 1);
}

#[test]
fn ratings_fall_with_what_was_wrong_whatever_the_strictness() {
    let Some(audio) = shared(NATIVE) else { return };
    let rating = |value: &Value| value.as_u64().unwrap();
    let right = assess(&audio, NATIVE_PROMPT, "mandarin");
    assert!(rating(&right["ratings"]["total"]) >= 85 && right["ratings"]["completeness"] == 100, "{right}");

    let prompt = "wo3 jia4 you3 shi4 gou3 ren2";
    let changed = assess(&audio, prompt, "mandarin");
    assert!(rating(&changed["units"][3]["rating"]) <= 60 && rating(&changed["units"][5]["rating"]) >= 80, "{changed}");
    assert!(rating(&changed["ratings"]["total"]) + 10 <= rating(&right["ratings"]["total"]), "{changed}");
    let options = articula::AssessorOptions::default().strictness(articula::Strictness::Lenient);
    let lenient = articula::Assessor::with_pack(articula::Pack::load("mandarin").unwrap(), options).unwrap();
    let assessed = lenient.assess(&articula::Audio::read(&audio).unwrap(), prompt).unwrap();
    assert_eq!(serde_json::to_value(assessed.ratings).unwrap(), changed["ratings"]);

    let other = assess(&audio, "今天晚上想去看电影", "mandarin");
    assert!(other["ratings"].is_null() && other["units"][0]["rating"] == 0, "{other}");
}

#[test]
fn finds_the_vowel_of_qi_in_si() {
    let Some(chart) = shared("corpora/mandarin-syllables/audio/chart") else { return };
    let assessor = Assessor::pretrained("mandarin").unwrap();
    let judge =
        |samples: &[f32], prompt| assessor.assess(&Audio::new(samples, 16_000), prompt).unwrap().phones.remove(1);
    let halves = |syllable| {
        let mut initial = sound::load(&chart.join(format!("chart_{syllable}.ogg")), None).unwrap().samples;
        let vowel = initial.split_off((judge(&initial, syllable).start * 16_000.0) as usize);
        (initial, vowel)
    };
    let ((s, apical), (_, i)) = (halves("si4"), halves("qi4"));
    assert_eq!(judge(&[&s[..], &apical].concat(), "si4").verdict, Verdict::Correct);
    let spliced = judge(&[s, i].concat(), "si4");
    assert_eq!((spliced.verdict, spliced.feedback[0].attribute.as_str()), (Verdict::Incorrect, "apical"));
}

#[test]
fn strictness_moves_the_line_and_nothing_else() {
    let Some(learners) = shared("corpora/mandarin-learners") else { return };
    let judged = |strictness| {
        let arguments =
            ["assess", learners.to_str().unwrap(), "--language", "mandarin", "--json", "--strictness", strictness];
        let lines: Vec<Value> =
            Scratch::new().run(&arguments).stdout.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
        let tokens = lines.iter().flat_map(|it| ["phones", "tones"].map(|list| it[list].as_array().unwrap())).flatten();
        let certainty = |it: &Value| (it["verdict"] == "incorrect", it["doubtful"] == true);
        (tokens.map(certainty).collect::<Vec<_>>(), lines.iter().map(|it| it["ratings"].clone()).collect::<Vec<_>>())
    };
    let [lenient, normal, strict] = ["lenient", "normal", "strict"].map(judged);
    assert!(lenient.1 == normal.1 && normal.1 == strict.1);
    let sure = |tokens: &[(bool, bool)]| tokens.iter().filter(|it| it.0).count();
    assert!(0 < sure(&lenient.0) && sure(&lenient.0) < sure(&normal.0) && sure(&normal.0) < sure(&strict.0));
    for (lenient, normal, strict) in itertools::izip!(lenient.0, normal.0, strict.0) {
        assert!(lenient.0 <= normal.0 && normal.0 <= strict.0 && !(normal.0 && normal.1));
        assert_eq!([lenient.0 || lenient.1, strict.0 || strict.1], [normal.0 || normal.1; 2]);
    }
}

#[test]
fn a_class_gets_the_same_verdicts_from_assess_as_from_its_project() {
    let Some(learners) = shared("corpora/mandarin-learners") else { return };
    let (scratch, source) = (Scratch::new(), learners.to_str().unwrap());
    scratch.run(&["run", source, "--project", "p", "--language", "mandarin"]);
    let printed = scratch.run(&["assess", source, "--project", "p", "--json"]).stdout;
    let assessed: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    scratch.run(&["export", "--project", "p", "--format", "csv", "--out", "all.csv"]);
    let reported = crate::report::records(&scratch.path("all.csv"));
    // A project knows nothing of the notes, which keep a learner's obscured phones out of their habits.
    let has_note = |speaker: &str| {
        assessed.iter().any(|it| {
            it["speaker"] == speaker && it["notes"][0].as_object().is_some_and(|note| note["kind"] != "extra-speech")
        })
    };
    let compared: Vec<_> = reported.iter().filter(|row| !has_note(&row["speaker"])).collect();
    assert!(compared.len() > 50 && compared.iter().any(|row| row["verdict"] == "incorrect"));
    for row in compared {
        let utterance = assessed.iter().find(|it| it["utterance"] == *row["utterance"]).unwrap();
        let phone = &utterance["phones"][row["position"].parse::<usize>().unwrap()];
        assert_eq!(phone["verdict"], *row["verdict"], "{phone} against {row:?}");
    }
}

#[test]
fn tells_an_omitted_syllable_and_an_added_one() {
    let Some(audio) = shared(NATIVE) else { return };
    let longer = assess(&audio, "我家有四口人出", "mandarin");
    assert_eq!(longer["accepted"], true, "{longer}");
    assert!(
        wrong_in(&longer, "phones", 6).iter().map(|it| &it["omitted"]).eq([true, true].map(Value::from).iter()),
        "{longer}"
    );
    let shorter = assess(&audio, "我家有口人", "mandarin");
    assert_eq!(shorter["notes"][0]["kind"], "extra-speech", "{shorter}");
    assert!(shorter["insertions"].is_null(), "{shorter}");
}

#[test]
fn rejects_what_is_not_the_prompt_and_passes_no_unspoken_phone() {
    let Some(audio) = shared(NATIVE) else { return };
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let silence = scratch.write("silence.wav", sound::wav(&[0.0; 32_000]));
    let noise = scratch.write("noise.wav", sound::wav(&[0; 32_000].map(|_| 0.2 * (random.f32() - 0.5))));
    let swell = |index: u16| (f32::from(index) / 1700.0).sin().powi(2) * (random.f32() - 0.5);
    let gusts = scratch.write("gusts.wav", sound::wav(&(0..48_000).map(swell).collect::<Vec<_>>()));
    let cases = [
        (&silence, NATIVE_PROMPT, "silent"),
        (&noise, NATIVE_PROMPT, "noise"),
        (&gusts, "是", "noise"),
        (&audio, "今天天气非常好", "does not match"),
    ];
    for (audio, prompt, reason) in cases {
        let assessed = assess(audio, prompt, "mandarin");
        assert!(assessed["accepted"] == false && assessed["reason"].as_str().unwrap().contains(reason), "{assessed}");
        assert_eq!(wrong(&assessed, "phones").len(), assessed["phones"].as_array().unwrap().len());
    }
    let half = assess(&audio, "我家有四口人，他们都非常忙", "mandarin");
    assert!(half["reason"].as_str().unwrap().contains("part of the prompt"), "{half}");
    assert!((7..12).all(|unit| wrong_in(&half, "phones", unit).len() == 2), "{half}");
}

#[test]
fn finds_a_fluent_english_speakers_slip_and_rejects_another_sentence() {
    let Some(audio) = shared("samples/audio/s16_48k_speech.wav") else { return };
    let right = assess(&audio, "Bobby ripped the ledger.", "english");
    assert!(right["accepted"] == true && wrong(&right, "phones").len() <= 2, "{right}");
    let slip = assess(&audio, "Poppy ripped the ledger.", "english");
    assert!(wrong_in(&slip, "phones", 0).iter().any(|it| it["phone"] == "P" && it["heard"] == "B"), "{slip}");
    assert_eq!(assess(&audio, "Kick my shoes outside.", "english")["accepted"], false);
}

#[test]
fn a_class_gets_a_summary_a_handout_and_a_project_despite_a_broken_file() {
    let Some(audio) = shared(NATIVE) else { return };
    let scratch = Scratch::new();
    let sound = std::fs::read(audio).unwrap();
    for (learner, sound, prompt) in
        [("ana", &sound[..], "wo3 jia1 you3 shi4 kou3 ren2"), ("bo", &sound, NATIVE_PROMPT), ("cy", b"junk", "你好")]
    {
        scratch.write(&format!("class/{learner}/take.wav"), sound);
        scratch.write(&format!("class/{learner}/take.txt"), prompt);
    }
    let printed = scratch.run(&["assess", "class", "--language", "mandarin", "--handout", "page.html"]);
    let summary = printed.stdout.split("What to practise first").nth(1).unwrap();
    assert!(summary.contains("ana") && summary.contains("Curl the tip"), "{summary}");
    assert!((printed.stdout + &printed.stderr).contains("cy/take.wav"));
    assert!(scratch.read("page.html").contains("Curl the tip"));

    let made = scratch.run(&["run", "class", "--project", "p", "--language", "mandarin"]);
    assert!(made.stderr.contains("pretrained acoustic model"), "{}", made.stderr);
}

#[test]
fn an_unreadable_recording_is_a_fault_that_names_it() {
    let scratch = Scratch::new();
    scratch.write("take.wav", "not a recording");
    let message = scratch.exits(1, &["assess", "take.wav", "--text", "你好", "--language", "mandarin"]).stderr;
    assert!(message.contains("take.wav"), "{message}");
    scratch.exits(2, &["assess", "take.wav", "--text", "你好"]);
}
