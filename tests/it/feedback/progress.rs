use articula::internals::assessment::progress::{FALSE_CLAIM_RATE, Progress, Sample};
use articula::internals::assessment::{Count, Recording, Target};
use articula::{Assessor, Audio};
use fastrand::Rng;
use itertools::Itertools;

use crate::support::shared;

/// A simulated class. Learners differ, and so do their days, their recordings and the weeks' texts.
#[derive(Debug, Clone, Copy)]
struct Course {
    learners: usize,
    weeks: usize,
    recordings: usize,
    /// From the first week to the last: in points of the rating, and in log odds of the first sound.
    gain: (f64, f64),
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

impl Course {
    const SOUNDS: u8 = 12;

    fn learner(self, texts: &[Vec<f64>], rng: &mut Rng) -> Vec<Sample> {
        let skill = normal(rng);
        let usual =
            (0..Self::SOUNDS).map(|sound| if sound == 0 { 0.0 } else { 1.5 + skill + normal(rng) }).collect_vec();
        let mut samples = Vec::new();
        // The weaker half of a class drops out, which flatters its mean.
        let weeks = if self.learners > 1 && skill < 0.0 { self.weeks.div_ceil(2) } else { self.weeks };
        for (week, text) in texts.iter().enumerate().take(weeks) {
            let (time, day) = (week as f64 / (self.weeks - 1) as f64 - 0.5, normal(rng));
            for _ in 0..self.recordings {
                let take = normal(rng);
                let rating = 65.0 + 10.0 * skill + self.gain.0 * time + 3.0 * day + 2.0 * text[0] + 7.0 * take;
                let count = |sound: u8| {
                    let gain = if sound == 0 { self.gain.1 * time } else { 0.0 };
                    let luck = 0.25 * (day + text[usize::from(sound) + 1]) + 0.4 * take + 0.7 * normal(rng);
                    let (odds, all) = ((usual[usize::from(sound)] + gain + luck).exp(), rng.usize(1..6));
                    (
                        Target::Tone(sound),
                        Count { right: (0..all).filter(|_| rng.f64() < odds / (1.0 + odds)).count(), all },
                    )
                };
                let counts = (0..Self::SOUNDS).map(count).collect();
                samples.push(Sample {
                    week,
                    rating: rating.clamp(0.0, 100.0) as u8,
                    words: vec![week.to_string(); 8],
                    counts,
                });
            }
        }
        samples
    }

    /// The share of runs whose progress `is_so`.
    fn share(self, runs: usize, is_so: impl Fn(&Progress) -> bool) -> f64 {
        let mut rng = Rng::with_seed(13);
        let mut run = || {
            let texts = (0..self.weeks).map(|_| (0..=Self::SOUNDS).map(|_| normal(&mut rng)).collect()).collect_vec();
            let class = (0..self.learners).map(|_| self.learner(&texts, &mut rng)).collect_vec();
            Progress::of(&class.iter().map(Vec::as_slice).collect_vec())
        };
        let share = (0..runs).filter(|_| is_so(&run())).count() as f64 / runs as f64;
        println!("{self:?}: {share:.3}");
        share
    }
}

fn claims(progress: &Progress) -> bool {
    progress.rating.is_some() || !progress.sounds.is_empty()
}

#[test]
fn without_a_real_change_few_simulated_pages_claim_one() {
    for (learners, weeks, recordings) in
        [(1, 2, 1), (1, 2, 10), (1, 4, 5), (1, 10, 1), (1, 8, 5), (6, 3, 3), (20, 4, 2)]
    {
        let course = Course { learners, weeks, recordings, gain: (0.0, 0.0) };
        assert!(course.share(if learners == 1 { 1000 } else { 400 }, claims) <= FALSE_CLAIM_RATE, "{course:?}");
    }
}

#[test]
fn a_simulated_change_is_found_and_has_the_right_direction() {
    let has_risen = |it: &Progress| it.rating.is_some_and(|change| change > 0.0);
    let is_first = |is_better| {
        move |it: &Progress| it.sounds.iter().any(|it| it.target == Target::Tone(0) && it.is_better == is_better)
    };
    let learner = Course { learners: 1, weeks: 6, recordings: 5, gain: (20.0, 4.0) };
    let class = Course { learners: 20, weeks: 6, recordings: 3, gain: (12.0, 2.0) };
    for course in [learner, class] {
        assert!(course.share(400, has_risen) > 0.7 && course.share(400, is_first(true)) > 0.5, "{course:?}");
    }
    assert!(Course { gain: (0.0, -4.0), ..learner }.share(400, is_first(false)) > 0.5);
}

#[test]
fn one_speakers_real_recordings_dealt_into_weeks_show_no_progress() {
    let Some(folder) = shared("corpora/mandarin-accented") else { return };
    let (assessor, table) =
        (Assessor::pretrained("mandarin").unwrap(), std::fs::read_to_string(folder.join("utterances.tsv")).unwrap());
    let sample = |line: &str| {
        let row = line.split('\t').collect_vec();
        let assessment = assessor.assess(&Audio::read(folder.join(row[2])).unwrap(), row[3]).unwrap();
        Sample::new(0, &Recording::new(assessor.pack(), &assessment))
    };
    let (mut samples, mut rng) = (table.lines().skip(1).take(48).filter_map(sample).collect_vec(), Rng::with_seed(13));
    let deals = [(2, 1), (2, 20), (4, 10), (8, 1), (8, 5)].repeat(200);
    let is_claimed = |&&(weeks, each): &&(usize, usize)| {
        rng.shuffle(&mut samples);
        samples.iter_mut().enumerate().for_each(|(at, sample)| sample.week = at / each);
        claims(&Progress::of(&[&samples[..weeks * each]]))
    };
    let claimed = deals.iter().filter(is_claimed).count();
    println!("{claimed} of {} deals claim a change", deals.len());
    assert!(claimed as f64 <= FALSE_CLAIM_RATE * deals.len() as f64);
}
