//! An assessment in, what the learner reads out.

use itertools::Itertools;

use super::learners;
use crate::acoustics::notes::{Note, NoteKind};
use crate::assessment::stress::AssessedStress;
use crate::assessment::*;
use crate::detectors::TreePath;
use crate::phonology::{Lexicon, Pack, Unit};

/// A reading of a prompt, right until it is told otherwise.
struct Reading {
    pack: Pack,
    assessment: Assessment,
}

impl Reading {
    fn of(language: &str, text: &str) -> Self {
        let pack = Pack::load(language).unwrap();
        let prompt = pack.read_prompt(text, &Lexicon::default()).unwrap();
        let phone = |(unit, phone)| {
            let name = pack.phone(phone).spelled.clone();
            AssessedPhone {
                unit,
                phone: name.clone(),
                start: 0.0,
                end: 0.0,
                score: 0.0,
                verdict: Verdict::Correct,
                doubtful: false,
                log_odds: 0.0,
                heard: name,
                feedback: Vec::new(),
                omitted: false,
            }
        };
        let tone = |(unit, written): (usize, &Unit)| {
            let (&tone, verdict) = (written.tones.first()?, Verdict::Correct);
            Some(AssessedTone {
                unit,
                tone,
                heard: tone,
                score: 0.0,
                verdict,
                doubtful: false,
                log_odds: 0.0,
                advice: None,
            })
        };
        let unit = |it: &Unit| AssessedUnit { text: it.text.clone(), written: it.clone(), ..AssessedUnit::default() };
        let assessment = Assessment {
            utterance: "a01".into(),
            accepted: true,
            units: prompt.units.iter().map(unit).collect(),
            phones: prompt.phones().map(phone).collect(),
            tones: prompt.units.iter().enumerate().filter_map(tone).collect(),
            ..Assessment::default()
        };
        Self { pack, assessment }
    }

    fn phone(&mut self, unit: usize, name: &str) -> &mut AssessedPhone {
        self.assessment.phones.iter_mut().find(|it| it.unit == unit && it.phone == name).unwrap()
    }

    /// Each phone of that name in the units is surely said as `heard`.
    fn says(mut self, units: &[usize], name: &str, heard: &str) -> Self {
        let path = TreePath { steps: Vec::new(), leaf: 0, attributes: Vec::new() };
        let (target, rival) = (self.pack.phone_named(name).unwrap(), self.pack.phone_named(heard));
        let mut feedback = advise(&self.pack, target, rival.filter(|&it| it != target), &path);
        feedback.push(feedback[0].clone());
        feedback.iter_mut().zip(1..).for_each(|(it, rank)| it.advice = format!("Movement {rank}."));
        for &unit in units {
            let phone = self.phone(unit, name);
            (phone.verdict, phone.score, phone.omitted) = (Verdict::Incorrect, 0.9, heard == "sil");
            (phone.heard, phone.feedback) = (heard.into(), feedback.clone());
        }
        self
    }

    fn says_tone(mut self, unit: usize, heard: u8) -> Self {
        let tone = &mut self.assessment.tones[unit];
        (tone.heard, tone.verdict, tone.score, tone.advice) =
            (heard, Verdict::Incorrect, 0.8, Some("Stay high.".into()));
        self
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn shown(&self) -> String {
        render(&self.pack, &self.assessment)
    }
}

#[test]
fn mandarin_gets_textbook_pinyin_one_movement_and_no_figures() {
    let reading = Reading::of("mandarin", "这是六本绿书").says(&[0], "zh", "z").says(&[2], "iou", "uei");
    let reading = reading.says(&[4], "v", "v").says_tone(5, 4).with(|it| it.phone(3, "en").doubtful = true);
    let expected = "\
a01: «这» 是 «六» 本 «绿» «书»
  9 of 12 sounds and 5 of 6 tones right.
  1. iu
     In 六 l«iù», it sounded like ui.
     Movement 1.
  2. zh
     In 这 «zh»è, it sounded like z.
     Movement 1.
  3. ü
     In 绿 l«ǜ», it was not quite right.
     Movement 1.
  4. tone 1
     In 书 shū, it sounded like tone 4.
     Stay high.
  Worth a second listen: 本 b«ěn».";
    assert_eq!(reading.shown(), expected);
}

#[test]
fn english_gets_marked_letters_key_words_and_its_habits_named() {
    let reading = Reading::of("english", "three and three with a thin banana").says(&[0, 2, 5], "TH", "S");
    let reading = reading.says(&[1], "D", "sil").says(&[6], "AH", "AA").with(|it| {
        let stress =
            AssessedStress { rating: 40, verdict: Verdict::Incorrect, expected: Some(1), ..Default::default() };
        it.assessment.units[6].stress = Some(stress);
        it.assessment.insertions.push(Insertion { unit: 3, heard: "AH".into(), start: 0.0, end: 0.0 });
    });
    let expected = "\
a01: «th»ree an«d» «th»ree «with» a «th»in b«ana»na
  17 of 22 sounds right, 1 word wrongly stressed, 1 sound added.
  1. /θ/ as in “thin” (a habit: 3 of 3 times)
     In “«th»ree” (twice) and “«th»in”, it sounded like /s/ as in “see”.
     Movement 1.
  2. /d/ as in “day”
     In “an«d»”, it was missing.
     Take the time to make this sound.
  3. word stress
     In “ba«na»na”, the stress belongs on the marked syllable, but fell on another.
     Make the second syllable of “banana” longer and stronger.
  4. /ə/ as in “the”
     In “b«a»nana”, it sounded like /ɑ/ as in “father”.
     Movement 1.
  5. extra /ə/ as in “the”
     It was added after “with”.
     Go straight on to the next sound.";
    assert_eq!(reading.shown(), expected);
}

#[test]
fn reading_slips_are_told_once_in_order_and_are_no_sounds_to_practise() {
    let reading = Reading::of("mandarin", "我家有四口人，他们都是很好的老师和朋友").says(&[3], "s", "sil").with(|it| {
        let units = &mut it.assessment.units;
        [3, 4].into_iter().chain(7..17).for_each(|unit| units[unit].status = UnitStatus::Skipped);
        units[..2].iter_mut().for_each(|unit| unit.status = UnitStatus::Repeated);
    });
    let expected = [
        "  You repeated “我家”; the last time counts.",
        "  You skipped “四口”.",
        "  You skipped “们都是 … 师和朋”.",
        "  9 of 9 sounds and 6 of 6 tones right.",
    ];
    assert_eq!(reading.shown().lines().skip(1).collect_vec(), expected);
}

#[test]
fn a_learner_is_not_blamed_for_a_recording_that_was_cut_short() {
    let reading = Reading::of("english", "we call it").with(|it| {
        it.assessment.units[2].status = UnitStatus::Skipped;
        it.assessment.notes.push(Note { kind: NoteKind::CutShort, text: "It stops early.".into() });
    });
    assert!(reading.shown().contains("\n  It stops early.\n  The recording lacks “it”.\n"), "{}", reading.shown());
}

#[test]
fn flat_pitch_is_said_once() {
    let reading = Reading::of("mandarin", "这是我的书").says_tone(0, 1).says_tone(1, 1).with(|it| {
        it.assessment.tones[2].doubtful = true;
        it.assessment.notes.push(Note { kind: NoteKind::FlatPitch, text: "Your pitch hardly moved.".into() });
    });
    let expected =
        "a01: 这 是 我 的 书\n  9 of 9 sounds and 3 of 5 tones right.\n  1. tones\n     Your pitch hardly moved.";
    assert_eq!(reading.shown(), expected);
}

#[test]
fn ratings_take_one_line() {
    let reading = Reading::of("english", "we call it").with(|it| {
        it.assessment.ratings = Some(Ratings { total: 86, accuracy: 84, fluency: 91, prosody: 80, completeness: 100 });
        it.assessment.units.iter_mut().zip([65, 58, 95]).for_each(|(unit, rating)| unit.rating = rating);
    });
    let expected = "  Rated 86 out of 100: accuracy 84, fluency 91, prosody 80. Lowest: call 58, we 65.";
    assert_eq!(reading.shown().lines().nth(1), Some(expected));
}

#[test]
fn a_summary_names_what_it_has_no_room_for_and_a_rejected_recording_counts_for_nothing() {
    let reading = Reading::of("mandarin", "这是书").says(&[0], "zh", "z").says(&[1, 2], "sh", "s").says(&[2], "u", "v");
    let Reading { pack, assessment } = reading.says_tone(2, 4);
    let by = |speaker: &str| Assessment { speaker: speaker.into(), ..assessment.clone() };
    let rejected = Assessment { accepted: false, reason: Some(crate::Rejection::Silence), ..by("Ana") };
    assert_eq!(render(&pack, &rejected), "a01: 这 是 书\n  Not assessed: the recording is silent");
    let summary = render_class(&learners(&pack, &[by("Al"), rejected, by("Al")]));
    let start = "Al: 4 of 12 sounds and 4 of 6 tones right\n  1. sh (a habit: 4 of 4 times)\n";
    assert!(summary.starts_with(start), "{summary}");
    assert!(
        summary.ends_with("For later: tone 1.\n\nAna: nothing could be assessed\n  To record again: a01"),
        "{summary}"
    );
}
