//! One detector measured on one sample.

use rayon::prelude::*;

use super::experiment::{DetectorScores, Experiment, Sample, TestSegment};
use super::figures::Curve;
use crate::Result;
use crate::corpus::Label;
use crate::evaluation::{Confusion, Estimate, LI_FRR, Moments, RocCurve, share};
use crate::phonology::PhoneId;
use crate::segments::schema::Column;

/// The shares of correct phones flagged in Xu's Table 2.
pub const XU_FRR: [f64; 3] = [0.05, 0.04, 0.03];

pub struct Metrics<'a> {
    pub detector: DetectorScores<'a>,
    pub segments: usize,
    /// The share of all segments, labelled or not.
    pub flagged: Option<f64>,
    /// At the detector's own threshold.
    pub counts: Confusion,
    pub auc: Estimate,
    /// At Li's operating point.
    pub missed: Estimate,
    /// At [`XU_FRR`].
    pub missed_xu: [Estimate; 3],
    pub far: Estimate,
    pub frr: Estimate,
    pub precision: Estimate,
    pub recall: Estimate,
    pub f1: Estimate,
    /// FRR and FAR along the curve.
    points: Vec<(f64, f64)>,
}

impl<'a> Metrics<'a> {
    pub fn new(detector: DetectorScores<'a>, sample: &Sample) -> Self {
        let scores = sample
            .labelled()
            .map(|(segment, is_error)| (detector.scores[segment.row].into(), is_error, segment.speaker));
        let roc = RocCurve::with_speakers(scores);
        let mut per_speaker = vec![Confusion::default(); sample.speakers];
        for (segment, is_error) in sample.labelled() {
            per_speaker[segment.speaker as usize].count(detector.flags(segment.row), is_error);
        }
        let bootstrap = &sample.bootstrap;
        let [missed, missed_xu @ ..] = bootstrap.missed_at(&roc, [LI_FRR, XU_FRR[0], XU_FRR[1], XU_FRR[2]]);
        let flagged = sample.segments.iter().filter(|segment| detector.flags(segment.row)).count();
        let step = if sample.speakers > 1 { 0.0005 } else { 0.01 };
        Self {
            detector,
            segments: sample.segments.len(),
            flagged: share(flagged as f64, sample.segments.len() as f64),
            counts: per_speaker.iter().copied().sum(),
            auc: bootstrap.auc(&roc),
            missed,
            missed_xu,
            far: bootstrap.rate(&per_speaker, Confusion::far),
            frr: bootstrap.rate(&per_speaker, Confusion::frr),
            precision: bootstrap.rate(&per_speaker, Confusion::precision),
            recall: bootstrap.rate(&per_speaker, Confusion::recall),
            f1: bootstrap.rate(&per_speaker, Confusion::f1),
            points: roc.curve(step).iter().filter_map(|point| point.counts.frr().zip(point.counts.far())).collect(),
        }
    }

    pub fn curve(&self) -> Curve {
        Curve {
            name: self.detector.name.to_owned(),
            colour: self.detector.colour(),
            dashed: false,
            points: self.points.clone(),
            operating: self.frr.value.zip(self.far.value),
        }
    }
}

/// Every detector measured on each of some groups of segments.
pub struct Breakdown<'a, Key>(pub Vec<(Key, Vec<Metrics<'a>>)>);

impl<'a, Key: Send> Breakdown<'a, Key> {
    pub fn new(
        detectors: &[DetectorScores<'a>],
        groups: Vec<(Key, Vec<TestSegment>)>,
        sample: impl Fn(Vec<TestSegment>) -> Sample + Sync,
    ) -> Self {
        Self(groups.into_par_iter().map(|(key, segments)| (key, measure(detectors, &sample(segments)))).collect())
    }

    /// All groups for the first detector, then for the next.
    pub fn by_detector(&self) -> impl Iterator<Item = (&Key, &Metrics<'a>)> {
        let detectors = self.0.first().map_or(0, |(_, metrics)| metrics.len());
        (0..detectors).flat_map(|index| self.0.iter().map(move |(key, metrics)| (key, &metrics[index])))
    }
}

pub fn measure<'a>(detectors: &[DetectorScores<'a>], sample: &Sample) -> Vec<Metrics<'a>> {
    detectors.par_iter().map(|&detector| Metrics::new(detector, sample)).collect()
}

/// What several sections draw on.
pub struct Evaluation<'a> {
    pub experiment: &'a Experiment<'a>,
    pub detectors: Vec<DetectorScores<'a>>,
    pub test: Sample,
    pub overall: Vec<Metrics<'a>>,
    pub phones: Breakdown<'a, PhoneId>,
    /// Each test segment's label as imported.
    pub source_labels: Vec<Option<Label>>,
    /// How many of those differ from the current ones.
    pub edited: usize,
}

impl<'a> Evaluation<'a> {
    pub fn new(experiment: &'a Experiment<'a>) -> Result<Self> {
        let (detectors, test) = (experiment.detectors(), experiment.test());
        let phones = Breakdown::new(&detectors, test.grouped(|row| Some(experiment.rows.phone[row])), Sample::plain);
        let words = experiment.segments.text(Column::SourceLabel)?;
        let source_labels: Vec<_> =
            test.segments.iter().map(|segment| words.get(segment.row).and_then(Label::named)).collect();
        let edited = test
            .segments
            .iter()
            .zip(&source_labels)
            .filter(|(segment, label)| experiment.rows.label[segment.row] != **label)
            .count();
        Ok(Self { experiment, overall: measure(&detectors, &test), phones, source_labels, edited, detectors, test })
    }

    pub fn of(&self, detector: &str) -> Option<&Metrics<'a>> {
        self.overall.iter().find(|metrics| metrics.detector.name == detector)
    }

    /// Whether the test labels hold both errors and correct phones.
    pub fn can_compare(&self) -> bool {
        self.overall.iter().any(|metrics| metrics.auc.value.is_some())
    }

    /// A table or figure may be copied out of the page, so each one says where the errors are simulated.
    pub fn caption(&self, text: &str) -> String {
        if self.experiment.is_simulated() { format!("{text} Simulated errors.") } else { text.to_owned() }
    }

    /// AUC over the pairs of an error and a correct phone in the same utterance.
    pub fn auc_within_utterances(&self, detector: DetectorScores) -> Estimate {
        let mut per_speaker = vec![[0.0; 2]; self.test.speakers];
        let mut rest = self.test.segments.as_slice();
        for rows in &self.experiment.rows.utterances {
            let segments;
            (segments, rest) = rest.split_at(rest.iter().take_while(|segment| segment.row < rows.end).count());
            if segments.iter().any(|segment| segment.is_error == Some(true)) {
                let scores = segments
                    .iter()
                    .filter_map(|segment| Some((detector.scores[segment.row].into(), segment.is_error?)));
                let (pairs, [won, all]) =
                    (RocCurve::new(scores).pairs(), &mut per_speaker[segments[0].speaker as usize]);
                (*won, *all) = (*won + pairs.won, *all + pairs.all);
            }
        }
        self.test.bootstrap.sums(per_speaker, |[won, all]| share(won, all))
    }

    /// Of the experts' mean grade with the predicted one, or else with the score turned round.
    pub fn grade_correlation(&self, detector: DetectorScores) -> Estimate {
        let mut per_speaker = vec![Moments::default(); self.test.speakers];
        for (TestSegment { row, speaker, .. }, _) in self.test.labelled() {
            let predicted = detector.grades.map_or(-detector.scores[row], |grades| grades[row]);
            per_speaker[speaker as usize].add(predicted.into(), self.experiment.rows.grade[row].into());
        }
        self.test.bootstrap.sums(per_speaker.iter().map(|it| it.0), |sums| Moments(sums).correlation())
    }
}
