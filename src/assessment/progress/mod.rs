//! Progress over the weeks, of one learner or of a class, claimed only where it exceeds chance.
//!
//! The unit is a learner's week, since its tokens share a recording and its recordings share a day and a microphone.
//! Every sound is tested over all weeks. None is picked for a bad start, so none can regress to the mean. Half of
//! [`FALSE_CLAIM_RATE`] goes to the rating, and the sounds and tones share the other half.

mod trend;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use self::trend::{Point, Series, trend};
use super::{Count, Recording, Target};

/// Where nothing has changed, at most this share of pages claim that anything has.
pub const FALSE_CLAIM_RATE: f64 = 0.05;

/// One speaker's ratings vary by `RECORDING_VARIANCE + WORD_VARIANCE / words`. That covers the standard deviations of
/// 11 training speakers of speechocean762, which were 4 to 9 points for six words.
const RECORDING_VARIANCE: f64 = 9.0;
const WORD_VARIANCE: f64 = 324.0;
/// That belief counts as so many recordings beside the learner's own.
const PRIOR_RECORDINGS: f64 = 4.0;
// These are allowances, set by hand: no corpus here has a speaker on several days.
/// Of a rating, for a good or a bad day, and for an easy or a hard text.
const DAY_VARIANCE: f64 = 9.0;
const TEXT_VARIANCE: f64 = 4.0;
/// Of a sound's log odds, for the text.
const TEXT_LOG_ODDS_VARIANCE: f64 = 0.06;
/// Between the verdicts on two tokens of a sound in one recording, and on one day.
const RECORDING_CORRELATION: f64 = 0.15;
const DAY_CORRELATION: f64 = 0.02;
/// With fewer right or wrong tokens a sound cannot show a change, and would only make the test harder for the others.
const MIN_TOKENS: usize = 6;

/// What progress is told from: one assessed recording.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    /// The assignment's place in time.
    pub week: usize,
    pub rating: u8,
    pub words: Vec<String>,
    pub counts: BTreeMap<Target, Count>,
}

impl Sample {
    /// `None` for a recording that was not rated.
    pub fn new(week: usize, recording: &Recording) -> Option<Self> {
        let words = recording.words.iter().map(|word| word.written().plain().to_lowercase()).collect();
        Some(Self { week, rating: recording.ratings?.total, words, counts: recording.counts.clone() })
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Progress {
    /// Somebody has work in two weeks.
    pub is_comparable: bool,
    /// The points gained since the first week, where that exceeds chance.
    pub rating: Option<f64>,
    /// The clearest comes first.
    pub sounds: Vec<SoundChange>,
    pub texts_differ: bool,
}

/// A change that exceeds chance.
#[derive(Debug, Clone, PartialEq)]
pub struct SoundChange {
    pub target: Target,
    pub is_better: bool,
    /// The first and the last week in which it was attempted, and how it went.
    pub first: (usize, Count),
    pub last: (usize, Count),
}

type Weeks<'a> = BTreeMap<usize, Vec<&'a Sample>>;

impl Progress {
    /// From each learner's recordings. One learner is a class of one.
    pub fn of(learners: &[&[Sample]]) -> Self {
        let learners = learners.iter().map(|samples| by_week(samples)).filter(|weeks| weeks.len() > 1).collect_vec();
        let texts_differ = learners.iter().any(|weeks| {
            !weeks.values().map(|week| week.iter().flat_map(|it| &it.words).collect::<BTreeSet<_>>()).all_equal()
        });
        let text_share = f64::from(u8::from(texts_differ));
        let rating = trend(&learners.iter().map(ratings).collect_vec(), text_share * TEXT_VARIANCE);

        let samples = learners.iter().flat_map(|weeks| weeks.values().flatten());
        let targets: BTreeSet<&Target> = samples.flat_map(|it| it.counts.keys()).collect();
        let tested = targets.into_iter().filter_map(|target| sound_change(&learners, target, text_share)).collect_vec();
        let level = FALSE_CLAIM_RATE / 2.0 / tested.len() as f64;
        let clear = tested.into_iter().filter(|it| it.0 < level).sorted_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            is_comparable: !learners.is_empty(),
            rating: rating.filter(|it| it.p_value < FALSE_CLAIM_RATE / 2.0).map(|it| it.change),
            sounds: clear.map(|it| it.1).filter(SoundChange::shows_in_counts).collect(),
            texts_differ,
        }
    }
}

impl SoundChange {
    /// A claim is given with its counts, which must not contradict it.
    fn shows_in_counts(&self) -> bool {
        let gain = share_right(self.last.1) - share_right(self.first.1);
        if self.is_better { gain > 0.0 } else { gain < 0.0 }
    }
}

fn by_week(samples: &[Sample]) -> Weeks<'_> {
    samples.iter().into_group_map_by(|it| it.week).into_iter().collect()
}

fn share_right(count: Count) -> f64 {
    count.right as f64 / count.all as f64
}

fn total(counts: impl Iterator<Item = Count>) -> Count {
    counts.fold(Count::default(), Count::plus)
}

fn ratings(weeks: &Weeks) -> Series {
    let mean =
        |week: &[&Sample], of: &dyn Fn(&Sample) -> f64| week.iter().map(|it| of(it)).sum::<f64>() / week.len() as f64;
    let rating = |sample: &Sample| f64::from(sample.rating);
    let expected = |sample: &Sample| RECORDING_VARIANCE + WORD_VARIANCE / sample.words.len().max(1) as f64;
    // How much more or less this learner's recordings vary than is expected.
    let (mut squares, mut freedom) = (PRIOR_RECORDINGS, PRIOR_RECORDINGS);
    for week in weeks.values() {
        let centre = mean(week, &rating);
        squares += week.iter().map(|it| (rating(it) - centre).powi(2)).sum::<f64>() / mean(week, &expected);
        freedom += (week.len() - 1) as f64;
    }
    let point = |(&week, samples): (&usize, &Vec<&Sample>)| {
        let variance = squares / freedom * mean(samples, &expected) / samples.len() as f64 + DAY_VARIANCE;
        Point { week, value: mean(samples, &rating), weight: 1.0 / variance }
    };
    Series { points: weeks.iter().map(point).collect(), scale: 1.0 }
}

/// The change with its p-value. `None` where there is too little to test.
fn sound_change(learners: &[Weeks], target: &Target, text_share: f64) -> Option<(f64, SoundChange)> {
    let variance = |count: Count| share_right(count) * (1.0 - share_right(count));
    let (mut series, mut by_week) = (Vec::new(), BTreeMap::<usize, Count>::new());
    for weeks in learners {
        let counts = |samples: &[&Sample]| samples.iter().filter_map(|it| it.counts.get(target).copied()).collect_vec();
        let mut weeks = weeks.iter().map(|(&week, samples)| (week, counts(samples))).collect_vec();
        weeks.retain(|(_, counts)| !counts.is_empty());
        if weeks.len() < 2 {
            continue;
        }
        let mut point = |(week, counts): &(usize, Vec<Count>)| {
            let own = total(counts.iter().copied());
            by_week.entry(*week).and_modify(|all| *all = all.plus(own)).or_insert(own);
            let pairs = counts.iter().map(|it| it.all * (it.all - 1)).sum::<usize>() as f64;
            let inflation =
                (own.all as f64 + RECORDING_CORRELATION * pairs) / (own.all as f64).powi(2) + DAY_CORRELATION;
            Point { week: *week, value: share_right(own), weight: 1.0 / inflation }
        };
        let scale = variance(total(weeks.iter().flat_map(|(_, counts)| counts.iter().copied())));
        series.push(Series { points: weeks.iter().map(&mut point).collect(), scale });
    }
    let all = total(by_week.values().copied());
    if all.right.min(all.all - all.right) < MIN_TOKENS {
        return None;
    }
    let trend = trend(&series, text_share * TEXT_LOG_ODDS_VARIANCE * variance(all).powi(2))?;
    let (first, last) = (by_week.pop_first()?, by_week.pop_last()?);
    Some((trend.p_value, SoundChange { target: target.clone(), is_better: trend.change > 0.0, first, last }))
}
