//! Reading slips and faults of the recording, made by cutting and mixing real speech.

use articula::internals::audio::sound;
use articula::{Assessment, Assessor, Audio, NoteKind, Rejection, UnitStatus};
use itertools::Itertools;

use crate::support::{self, shared};

const PROMPT: &str = "我家有四口人";

struct Native {
    assessor: Assessor,
    samples: Vec<f32>,
    plain: Assessment,
}

impl Native {
    fn new() -> Option<Self> {
        let samples = sound::load(&shared("samples/ompal/wav/SPEAKER01001/00100102.wav")?, None).unwrap().samples;
        let assessor = Assessor::pretrained("mandarin").unwrap();
        let plain = assessor.assess(&Audio::new(&samples, 16_000), PROMPT).unwrap();
        Some(Self { assessor, samples, plain })
    }

    fn assess(&self, parts: &[&[f32]]) -> Assessment {
        self.assessor.assess(&Audio::new(&parts.concat(), 16_000), PROMPT).unwrap()
    }

    /// The sample at which a unit starts.
    fn start(&self, unit: usize) -> usize {
        (self.plain.units[unit].start * 16_000.0) as usize
    }
}

fn notes(assessment: &Assessment) -> Vec<NoteKind> {
    assessment.notes.iter().map(|note| note.kind).collect()
}

fn units_that_are(status: UnitStatus, assessment: &Assessment) -> Vec<usize> {
    assessment.units.iter().positions(|unit| unit.status == status).collect()
}

#[test]
fn a_longer_lead_in_moves_the_times_and_no_score() {
    let Some(native) = Native::new() else { return };
    let scores = |it: &Assessment| it.phones.iter().map(|phone| phone.score).collect_vec();
    let room = native.samples[..800].repeat(8);
    let first = native.assess(&[&room, &native.samples]);
    for added in [80, 1234, 4000] {
        let later = native.assess(&[&room[..added], &room, &native.samples]);
        assert_eq!(scores(&later), scores(&first));
        assert!((later.units[2].start - first.units[2].start - added as f64 / 16_000.0).abs() < 0.002);
    }
}

#[test]
fn tells_a_second_reading_a_restart_and_a_skip() {
    let Some(native) = Native::new() else { return };
    let (all, pause) = (&native.samples[..], &native.samples[..800].repeat(4)[..]);
    let twice = native.assess(&[all, pause, all]);
    assert!(twice.accepted && twice.units[0].start * 16_000.0 > all.len() as f64, "{twice:?}");
    assert_eq!((notes(&twice), units_that_are(UnitStatus::Spoken, &twice).len()), (vec![NoteKind::ExtraSpeech], 6));

    let restarted = native.assess(&[&all[..native.start(2)], pause, all]);
    assert_eq!(units_that_are(UnitStatus::Repeated, &restarted), [0, 1]);
    assert!(restarted.accepted && restarted.notes.is_empty() && restarted.insertions.is_empty(), "{restarted:?}");

    let skipping = native.assess(&[&all[..native.start(3)], &all[native.start(5)..]]);
    assert_eq!((skipping.accepted, units_that_are(UnitStatus::Skipped, &skipping)), (true, vec![3, 4]));
}

#[test]
fn notes_each_fault_of_the_recording() {
    let Some(native) = Native::new() else { return };
    let (all, mut random) = (&native.samples, fastrand::Rng::with_seed(1));
    let peak = all.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
    let noisy = all.iter().map(|sample| sample + 0.25 * peak * (random.f32() - 0.5)).collect_vec();
    let clipped = all.iter().map(|sample| (10.0 * sample / peak).clamp(-0.5, 0.5)).collect_vec();
    let narrow = sound::from_samples(&sound::from_samples(all, 32_000).unwrap().samples, 8000).unwrap().samples;
    assert_eq!(notes(&native.plain), []);
    for (samples, kind) in [(noisy, NoteKind::Noise), (clipped, NoteKind::Clipping), (narrow, NoteKind::NarrowBand)] {
        assert_eq!(notes(&native.assess(&[&samples])), [kind]);
    }
    let mut file = sound::wav(all);
    file.truncate(2 * native.start(5));
    let cut = native.assessor.assess(&Audio::decode(file).unwrap(), PROMPT).unwrap();
    assert_eq!(notes(&cut), [NoteKind::CutShort]);
}

#[test]
fn a_clip_that_is_one_vowel_from_end_to_end_is_judged() {
    let Some(native) = Native::new() else { return };
    let vowel = &native.plain.phones[2];
    let middle = ((vowel.start + vowel.end) * 8000.0) as usize;
    let assess = |samples: &[f32]| native.assessor.assess(&Audio::new(samples, 16_000), "ya1").unwrap().reason;
    assert_eq!(assess(&native.samples[middle - 1100..middle + 1100]), None);
    let mut random = fastrand::Rng::with_seed(1);
    let burst = (0..8000).map(|at| (at as f32 / 2550.0).sin() * (random.f32() - 0.5)).collect_vec();
    assert_eq!(assess(&burst), Some(Rejection::Noise));
    let beep = (0..8000).map(|at| (at as f32 / 10.0).sin() / 2.0).collect_vec();
    assert_eq!(assess(&beep), Some(Rejection::Noise));
}

#[test]
fn a_syllable_that_is_level_or_creaks_is_judged() {
    let folder = std::path::Path::new("/usr/share/gcin-voice/ogg");
    if !folder.is_dir() {
        return support::skip("gcin-voice is not installed");
    }
    let assessor = Assessor::pretrained("mandarin").unwrap();
    for (clip, prompt) in [("ㄑㄧ/3.ogg", "qi1"), ("ㄇㄢ3/3.ogg", "man3"), ("ㄍㄡ4/3.ogg", "gou4")] {
        let assessed = assessor.assess(&Audio::read(folder.join(clip)).unwrap(), prompt).unwrap();
        assert_eq!(assessed.reason, None, "{prompt}");
    }
}

#[test]
fn a_learner_who_drops_the_r_of_her_is_told_to_curl_the_tongue() {
    let Some(path) = shared("corpora/english-accents/audio/arabic14/arabic14.ogg") else { return };
    let table = std::fs::read_to_string(shared("corpora/english-accents/utterances.tsv").unwrap()).unwrap();
    let prompt = table.lines().nth(1).unwrap().split('\t').nth(3).unwrap();
    let assessed = Assessor::pretrained("english").unwrap().assess(&Audio::read(path).unwrap(), prompt).unwrap();
    let dropped = assessed.phones.iter().filter(|it| it.phone == "ER" && it.heard == "AH");
    assert_eq!(dropped.map(|it| it.feedback[0].attribute.as_str()).dedup().collect_vec(), ["retroflex"]);
}
