use fastrand::Rng;

use super::dataset::{PitchDataset, ToneDataset};
use super::*;
use crate::audio::pitch::Track;
use crate::frontend::features::Features;
use crate::learning::mlp::gradient_check::assert_gradients_match;
use crate::phonology::PhoneId;
use crate::progress::Silent;

const INVENTORY: Inventory = Inventory { tones: 3, phones: 3 };

/// Level, rising and falling syllables in a voice of its own height.
struct Speech {
    features: Features,
    syllables: Vec<Syllable>,
    tones: Vec<usize>,
}

impl Speech {
    /// Each syllable is given as its phone and its tone.
    fn new(text: &[(u16, usize)], random: &mut Rng) -> Self {
        let (base, frames) = (90.0 + 200.0 * random.f32(), random.usize(14..20));
        let (mut hertz, mut syllables) = (Vec::new(), Vec::new());
        for (index, &(phone, tone)) in text.iter().enumerate() {
            let octaves = |at: usize| [0.0, 0.5, -0.5][tone] * (at as f32 / (2 * frames) as f32 - 0.5);
            hertz.extend((0..2 * frames).map(|at| base * (octaves(at) + 0.03 * random.f32()).exp2()));
            let start = index * frames;
            syllables.push(Syllable { phones: vec![PhoneId(phone)], start, rime: start..start + frames });
        }
        let pitch = Track { clarity: vec![0.9; hertz.len()], level: vec![0.0; hertz.len()], hertz };
        Self {
            features: Features { pitch, ..Features::default() },
            syllables,
            tones: text.iter().map(|it| it.1).collect(),
        }
    }

    fn in_fold(&self, fold: usize) -> ToneUtterance<'_> {
        let tones = self.tones.iter().map(|&tone| vec![tone]).collect();
        let dips = vec![false; self.tones.len()];
        ToneUtterance { speaker: "", fold, features: &self.features, syllables: self.syllables.clone(), tones, dips }
    }
}

/// Utterances in which each syllable mostly has one tone.
fn corpus(utterances: usize, random: &mut Rng) -> Vec<Speech> {
    let syllable = |random: &mut Rng| {
        let phone = random.u16(..3);
        (phone, if random.f32() < 0.15 { random.usize(..3) } else { phone.into() })
    };
    (0..utterances).map(|_| Speech::new(&[(); 6].map(|()| syllable(random)), random)).collect()
}

#[test]
fn the_tone_follows_the_pitch_against_the_prior() {
    let mut random = Rng::with_seed(1);
    let corpus = corpus(60, &mut random);
    let utterances = corpus.iter().map(|speech| speech.in_fold(0)).collect_vec();
    let classifier = ToneClassifier::train(INVENTORY, &utterances.iter().collect_vec(), false, 0, &Silent).unwrap();
    for text in [&[(0, 2), (1, 0), (2, 1), (0, 0), (1, 2)][..], &[(2, 1)], &[]] {
        let speech = Speech::new(text, &mut random);
        let logits = classifier.logits(&speech.features, &speech.syllables);
        let posteriors = logits.iter().map(|it| Fusion::uncalibrated().posteriors(it));
        let likeliest = posteriors.filter_map(|row| row.into_iter().position_max_by(f32::total_cmp));
        assert_eq!(likeliest.collect_vec(), speech.tones);
    }
}

#[test]
fn a_syllables_usual_tone_is_no_evidence_for_it() {
    let mut random = Rng::with_seed(1);
    let corpus = corpus(60, &mut random);
    let utterances = corpus.iter().map(|speech| speech.in_fold(0)).collect_vec();
    let classifier = ToneClassifier::train(INVENTORY, &utterances.iter().collect_vec(), false, 0, &Silent).unwrap();
    let mut speech = Speech::new(&[(1, 0), (2, 0)], &mut random);
    speech.syllables.iter_mut().for_each(|it| it.rime.end = it.start + 3);
    let mut logits = classifier.logits(&speech.features, &speech.syllables).remove(0);
    assert_eq!(logits.likeliest(&[1.0 / 3.0; 3]), 1);
    let with_habit = Fusion::uncalibrated().posteriors(&logits);
    logits.habit.fill(0.0);
    assert_eq!(Fusion::uncalibrated().posteriors(&logits), with_habit);
}

#[test]
fn one_pitch_is_flat_but_a_single_fall_among_level_tones_is_not() {
    let are_flat = |tones: &[usize]| {
        let speech = Speech::new(&tones.iter().map(|&tone| (0, tone)).collect_vec(), &mut Rng::with_seed(1));
        let movements = movement::movements(&speech.features.pitch, &speech.syllables);
        (0..tones.len()).map(|at| flatness::log_odds(&movements, at) > SURE_LOG_ODDS).collect_vec()
    };
    assert_eq!(are_flat(&[0]), [true]);
    assert_eq!(are_flat(&[1, 0, 2]), [false; 3]);
    assert_eq!(are_flat(&[0, 0, 2, 0, 0]), [true, true, false, true, true]);
    assert_eq!(flatness::log_odds(&[None], 0), f32::NEG_INFINITY);
}

#[test]
fn only_held_out_speakers_can_earn_a_model_its_confidence() {
    let corpus = corpus(36, &mut Rng::with_seed(1));
    let confidence = |speakers: usize| {
        let utterances = corpus.iter().enumerate().map(|(at, speech)| speech.in_fold(at % speakers)).collect_vec();
        ToneModel::train(INVENTORY, &utterances, speakers, false, 0, &Silent)
            .unwrap()
            .unwrap()
            .fusion
            .inverse_temperature
    };
    let (alone, tested) = (confidence(1), confidence(2));
    assert!(0.0 < alone && alone < 1.0 && tested > 1.0, "{alone} for one speaker and {tested} for two");
}

#[test]
fn gradients_equal_finite_differences_of_the_loss_over_all_right_tones() {
    let speech = Speech::new(&[(0, 0), (0, 1), (1, 2), (0, 0), (2, 1)], &mut Rng::with_seed(1));
    let mut utterance = speech.in_fold(0);
    utterance.tones[1] = vec![1, 2];
    let utterances = [&utterance];
    let dataset = ToneDataset::new(INVENTORY, &utterances, 0);
    assert_gradients_match(&PitchDataset(&dataset), |example, logits| {
        let (syllable, right) = (&utterance.syllables[example % 5], &utterance.tones[example % 5]);
        let prior = dataset.prior.log_ratios(&syllable.phones, Some(right[0]));
        let weight = |tone: usize| (logits[tone] + f64::from(prior[tone])).exp();
        let credit = weight(right[0]) + right.get(1).map_or(0.0, |&other| 0.2 * weight(other));
        -(credit / (0..3).map(weight).sum::<f64>()).ln()
    });
}
