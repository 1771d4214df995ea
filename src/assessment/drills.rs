//! Short lines that practise what a recording got wrong.

use itertools::Itertools;

use super::{AssessedUnit, Assessment, Recording, Target, Verdict};
use crate::phonology::{NEUTRAL_TONE, Pack, SoundName, Tone, Vocabulary};

// These numbers were set by hand, to keep the list and each line short.
const MAX_FINDINGS: usize = 3;
const PAIRS_PER_SOUND: usize = 2;
const WORDS_PER_LINE: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct Drill {
    /// What it practises: `sh and s`, `tone 3 + tone 4`.
    pub title: String,
    pub prompt: String,
}

/// Those for the most important finding come first.
pub fn drills(pack: &Pack, vocabulary: &Vocabulary, assessment: &Assessment) -> Vec<Drill> {
    let source = Source { pack, vocabulary, assessment };
    let findings = Recording::new(pack, assessment).findings;
    let each = findings.iter().map(|finding| match &finding.target {
        Target::Sound(name) => source.for_sound(name).unwrap_or_default(),
        Target::Tone(tone) => source.for_tone(*tone).unwrap_or_default(),
        Target::Pitch => Vec::from_iter(source.for_all_tones()),
        target @ (Target::Stress | Target::Extra(_)) => Vec::from_iter(source.words_alone(target)),
    });
    each.filter(|own| !own.is_empty()).take(MAX_FINDINGS).flatten().unique_by(|it| it.prompt.clone()).collect()
}

struct Source<'a> {
    pack: &'a Pack,
    vocabulary: &'a Vocabulary,
    assessment: &'a Assessment,
}

impl Source<'_> {
    /// The asked sound against the heard one. Where it was like no other, learners' usual confusions stand in.
    fn for_sound(&self, name: &SoundName) -> Option<Vec<Drill>> {
        let Self { pack, vocabulary, assessment } = *self;
        let wrong = assessment.phones.iter().filter(|it| it.verdict == Verdict::Incorrect);
        let named = wrong.filter_map(|it| Some((it, pack.phone_spelled(&it.phone)?)));
        let own = named.filter(|&(_, phone)| pack.sound_name(phone) == *name);
        let (worst, target) = own.max_by(|a, b| a.0.score.total_cmp(&b.0.score))?;
        let like = &assessment.units[worst.unit].written;
        let rivals = match pack.phone_spelled(&worst.heard) {
            Some(heard) if pack.same_sound(heard, target) => pack.confusions(target),
            heard => Vec::from_iter(heard),
        };
        for rival in rivals {
            let title = format!("{} and {}", name.symbol, pack.sound_name(rival).symbol);
            let pairs = vocabulary.minimal_pairs(pack, target, rival, like).into_iter().take(PAIRS_PER_SOUND);
            if pairs.len() > 0 {
                return Some(pairs.map(|prompt| Drill { title: title.clone(), prompt }).collect());
            }
        }
        let prompt = vocabulary.words_with(pack, target, like, WORDS_PER_LINE)?;
        Some(vec![Drill { title: format!("words with {}", name.symbol), prompt }])
    }

    /// The asked tone against the heard one, and then beside the neighbour that it had.
    fn for_tone(&self, tone: Tone) -> Option<Vec<Drill>> {
        let Self { pack, vocabulary, assessment } = *self;
        let wrong = assessment.tones.iter().filter(|it| it.verdict == Verdict::Incorrect && it.tone == tone);
        let worst = wrong.max_by(|a, b| a.score.total_cmp(&b.score))?;
        let title = |tones: [Tone; 2], link: &str| tones.map(|it| Target::Tone(it).label()).join(link);
        let contrast = [tone, worst.heard];
        let contrast = (vocabulary.tone_contrast(pack, &contrast, &assessment.units[worst.unit].written.phones))
            .filter(|_| worst.heard != tone)
            .map(|prompt| Drill { title: title(contrast, " and "), prompt });

        let tone_of = |unit: usize| Some(assessment.tones.iter().find(|it| it.unit == unit)?.tone);
        let (before, after) = (worst.unit.checked_sub(1).and_then(tone_of), tone_of(worst.unit + 1));
        let own = [after.map(|it| [tone, it]), before.map(|it| [it, tone])].into_iter().flatten();
        let any = pack.tones.iter().flat_map(|it| [[tone, it.number], [it.number, tone]]);
        let pair = own.chain(any).find_map(|tones| {
            Some(Drill { title: title(tones, " + "), prompt: vocabulary.tone_pair(tones, WORDS_PER_LINE)? })
        });
        Some(contrast.into_iter().chain(pair).collect())
    }

    fn for_all_tones(&self) -> Option<Drill> {
        let tones = self.pack.tones.iter().map(|it| it.number).filter(|&it| it != NEUTRAL_TONE).collect_vec();
        Some(Drill { title: "all tones".into(), prompt: self.vocabulary.tone_contrast(self.pack, &tones, &[])? })
    }

    /// The words with a wrong stress or an added sound, on their own.
    fn words_alone(&self, target: &Target) -> Option<Drill> {
        let Assessment { units, insertions, .. } = self.assessment;
        let is_wrong = |&(index, unit): &(usize, &AssessedUnit)| match target {
            Target::Stress => unit.stress.as_ref().is_some_and(|it| it.verdict == Verdict::Incorrect),
            _ => insertions.iter().any(|it| it.unit == index),
        };
        let mut words = units.iter().enumerate().filter(is_wrong).map(|it| &it.1.text).unique().take(WORDS_PER_LINE);
        let (title, prompt) = (target.label(), words.join(", "));
        (!prompt.is_empty()).then_some(Drill { title, prompt })
    }
}
