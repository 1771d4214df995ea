use itertools::Itertools;
use ndarray::Array2;

use super::MiscueSearch;
use crate::acoustics::aligner::Aligner;
use crate::acoustics::band::Band;
use crate::acoustics::frame_scores::FrameScores;
use crate::acoustics::scores::UtteranceScores;
use crate::corpus::Utterance;
use crate::phonology::{Lexicon, Pack, Unit};

const PHONE_FRAMES: usize = 5;
const PROMPT: &str = "big fish swim deep";

/// Scores frames that plainly are the phones of `said`; `-` is silence.
fn scored(prompt: &str, said: &str) -> UtteranceScores {
    let pack = Pack::load("english").unwrap();
    let said = said.split(' ').map(|name| pack.phone_named(name).map(|phone| phone.index())).collect_vec();
    let posteriors = Array2::from_shape_fn((PHONE_FRAMES * said.len(), pack.phones.len()), |(frame, phone)| {
        if said[frame / PHONE_FRAMES] == Some(phone) { 0.996 } else { 1e-4 }
    });
    let frames = FrameScores::from_phone_posteriors(&pack, posteriors, 0.02);
    let units = pack.read_prompt(prompt, &Lexicon::default()).unwrap().units;
    UtteranceScores::of_frames(&pack, &Aligner::new(&pack), &Utterance::default(), &units, &frames, 0.0).0
}

/// `expected` gives, for each unit, the index in `said` at which it is judged: `+` marks a repeat and `-` a skip.
/// `extra` follows where there is extra speech, and `partial` where the reading is rejected.
#[track_caller]
fn check(said: &str, expected: &str) {
    let scores = scored(PROMPT, said);
    let units = scores.phones.chunk_by(|a, b| a.unit == b.unit).map(|phones| {
        let mark = if scores.repeats.iter().any(|it| it.0 == phones[0].unit) { "+" } else { "" };
        phones[0].times.map_or("-".into(), |times| format!("{mark}{:.0}", times.0 * 10.0))
    });
    let extra = (!scores.extra_speech.is_empty()).then(|| "extra".into());
    assert_eq!(units.chain(extra).chain(scores.rejection.as_ref().map(|_| "partial".into())).join(" "), expected);
}

#[test]
fn the_last_whole_reading_is_judged() {
    let whole = "B IH G F IH SH S W IH M D IY P";
    check(whole, "0 3 6 10");
    check(&format!("{whole} - {whole}"), "14 17 20 24 extra");
    check(&format!("{whole} - B IH G F IH SH"), "0 3 6 10 extra");
    check(&format!("{whole} - B IY G F IY SH S V IY M D IY P"), "14 17 20 24 extra");
    check(&format!("{whole} - B IH G F IH SH - F IH SH S W IH M D IY P"), "14 +21 24 28 extra");
}

#[test]
fn a_foreign_word_takes_its_own_frames_and_may_be_left_out() {
    let times = |said| {
        let scores = scored("big 鱼 swim", said);
        assert!(scores.extra_speech.is_empty() && scores.insertions.is_empty() && scores.rejection.is_none());
        scores.phones.iter().map(|phone| format!("{:.0}", phone.times.unwrap().1 * 10.0)).join(" ")
    };
    assert_eq!(times("B IH G Y UW S W IH M"), "1 2 3 6 7 8 9");
    assert_eq!(times("B IH G S W IH M"), "1 2 3 4 5 6 7");
}

#[test]
fn a_restart_or_a_repeated_word_is_judged_the_last_time() {
    check("B IH G F IH SH - B IH G F IH SH S W IH M D IY P", "+7 +10 13 17");
    check("B IH G F IH SH F IH SH S W IH M D IY P", "0 +6 9 13");
    check("B IH G F IH SH S W IH M D IY P - D IY P", "0 3 6 +14");
    check("B IH G F IH SH S W IH M - F IH SH - D IY P", "0 3 6 15 extra");
}

#[test]
fn a_skip_takes_no_frames_and_only_an_early_end_is_partial() {
    check("B IH G F IH SH D IY P", "0 3 - 6");
    // One short word may have been slurred, so it is judged.
    check("B IH G S W IH M D IY P", "0 2 4 7");
    check("B IH G - D IY P", "0 - - 4");
    check("B IH G F IH SH -", "0 3 - - partial");
}

#[test]
fn a_word_said_badly_is_neither_skipped_nor_passed_over() {
    check("B IH G - K AA T - S W IH M D IY P", "0 4 8 12");
    check("B IH G - S W IH M - S W IH M D IY P", "0 4 9 13");
    check("B IH G F AA AA AA AA SH S W IH M D IY P", "0 3 9 13");
}

#[test]
fn other_speech_is_passed_over() {
    check("B IH G F IH SH - AH AH AH - S W IH M D IY P", "0 3 11 15 extra");
    check("AA L OW AA R AY OW - B IH G F IH SH S W IH M D IY P", "8 11 14 18 extra");
}

#[test]
fn only_a_vowel_that_is_joined_to_a_consonant_is_an_insertion() {
    let inserted = |prompt, said| scored(prompt, said).insertions.iter().map(|it| it.units_before).collect_vec();
    assert_eq!(inserted("big fish", "B IH G AH F IH SH"), [1]);
    assert_eq!(inserted("big spoon", "B IH G - EH S P UW N"), [1]);
    for said in ["B IH G - AH - F IH SH", "B IH G HH F IH SH", "B IH G G F IH SH"] {
        assert_eq!(inserted("big fish", said), [0; 0], "{said}");
    }
}

#[test]
fn a_long_passage_is_aligned_in_pieces_that_leave_no_gap() {
    let scores = scored(&[PROMPT; 30].join(" "), &["B IH G F IH SH S W IH M D IY P -"; 30].join(" "));
    let durations = scores.phones.iter().map(|phone| phone.times.map_or(0.0, |times| times.1 - times.0));
    assert!(durations.into_iter().all(|seconds| (seconds - 0.1).abs() < 0.002));
    assert!(scores.repeats.is_empty() && scores.extra_speech.is_empty());
}

#[test]
fn a_long_reading_has_the_same_slips_within_its_band_as_in_a_full_search() {
    let (pack, mut random) = (Pack::load("english").unwrap(), fastrand::Rng::with_seed(1));
    let aligner = Aligner::new(&pack);
    let mut word = |_| Unit {
        phones: (0..4).map(|_| random.choice(pack.phone_ids().collect_vec()).unwrap()).collect(),
        ..Unit::default()
    };
    let mut units = (0..200).map(&mut word).collect_vec();
    // A refrain.
    units.extend_from_within(20..60);
    // In order, with a paragraph skipped, with one read twice, and begun late and broken off.
    for runs in [[0..100, 100..240], [0..30, 110..240], [0..150, 70..240], [42..120, 120..198]] {
        let phones = runs.into_iter().flatten().flat_map(|unit| &units[unit].phones).collect_vec();
        let likelihoods =
            Array2::from_shape_fn((PHONE_FRAMES * phones.len(), aligner.states.count()), |(frame, state)| {
                let is_said = aligner.states.of(*phones[frame / PHONE_FRAMES]).contains(&state);
                (if is_said { 0.0 } else { -5.0 }) - 4.0 * random.f32()
            });
        let band = Band::of(&aligner.states, &likelihoods, &units).unwrap();
        assert!(band.0.iter().map(|units| units.len()).sum::<usize>() < band.0.len() * units.len() / 3);
        let search =
            MiscueSearch { states: &aligner.states, likelihoods: &likelihoods, units: &units, is_vowel: &|_| false };
        assert_eq!(search.run_within(&[], Some(&band)), search.run_within(&[], None));
    }
}
