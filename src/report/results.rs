//! One detector measured on one sample.

use rayon::prelude::*;

use super::figures::Curve;
use super::study::{Experiment, Sample, Scored, Token};
use crate::Result;
use crate::corpus::Label;
use crate::evaluation::{Confusion, Estimate, LI_FRR, Moments, RocCurve, share};
use crate::phonology::PhoneId;
use crate::segments::schema::Column;

/// The shares of correct phones flagged in Xu's Table 2.
pub const XU_FRR: [f64; 3] = [0.05, 0.04, 0.03];

pub struct Results<'a> {
    pub detector: Scored<'a>,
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

impl<'a> Results<'a> {
    pub fn new(detector: Scored<'a>, sample: &Sample) -> Self {
        let scores =
            sample.labelled().map(|(token, is_error)| (detector.scores[token.row].into(), is_error, token.speaker));
        let ranking = RocCurve::with_speakers(scores);
        let mut per_speaker = vec![Confusion::default(); sample.speakers];
        for (token, is_error) in sample.labelled() {
            per_speaker[token.speaker as usize].count(detector.flags(token.row), is_error);
        }
        let resampling = &sample.resampling;
        let [missed, missed_xu @ ..] = resampling.missed_at(&ranking, [LI_FRR, XU_FRR[0], XU_FRR[1], XU_FRR[2]]);
        let flagged = sample.tokens.iter().filter(|token| detector.flags(token.row)).count();
        let step = if sample.speakers > 1 { 0.0005 } else { 0.01 };
        Self {
            detector,
            segments: sample.tokens.len(),
            flagged: share(flagged as f64, sample.tokens.len() as f64),
            counts: per_speaker.iter().copied().sum(),
            auc: resampling.auc(&ranking),
            missed,
            missed_xu,
            far: resampling.rate(&per_speaker, Confusion::far),
            frr: resampling.rate(&per_speaker, Confusion::frr),
            precision: resampling.rate(&per_speaker, Confusion::precision),
            recall: resampling.rate(&per_speaker, Confusion::recall),
            f1: resampling.rate(&per_speaker, Confusion::f1),
            points: ranking.curve(step).iter().filter_map(|point| point.counts.frr().zip(point.counts.far())).collect(),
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
pub struct Breakdown<'a, Key>(pub Vec<(Key, Vec<Results<'a>>)>);

impl<'a, Key: Send> Breakdown<'a, Key> {
    pub fn new(
        detectors: &[Scored<'a>],
        groups: Vec<(Key, Vec<Token>)>,
        sample: impl Fn(Vec<Token>) -> Sample + Sync,
    ) -> Self {
        Self(groups.into_par_iter().map(|(key, tokens)| (key, measure(detectors, &sample(tokens)))).collect())
    }

    /// All groups for the first detector, then for the next.
    pub fn by_detector(&self) -> impl Iterator<Item = (&Key, &Results<'a>)> {
        let detectors = self.0.first().map_or(0, |(_, results)| results.len());
        (0..detectors).flat_map(|index| self.0.iter().map(move |(key, results)| (key, &results[index])))
    }
}

pub fn measure<'a>(detectors: &[Scored<'a>], sample: &Sample) -> Vec<Results<'a>> {
    detectors.par_iter().map(|&detector| Results::new(detector, sample)).collect()
}

/// What several sections draw on.
pub struct Findings<'a> {
    pub study: &'a Experiment<'a>,
    pub detectors: Vec<Scored<'a>>,
    pub test: Sample,
    pub overall: Vec<Results<'a>>,
    pub phones: Breakdown<'a, PhoneId>,
    /// Each test segment's label as imported.
    pub source_labels: Vec<Option<Label>>,
    /// How many of those differ from the current ones.
    pub edited: usize,
}

impl<'a> Findings<'a> {
    pub fn new(study: &'a Experiment<'a>) -> Result<Self> {
        let (detectors, test) = (study.detectors(), study.test());
        let phones = Breakdown::new(&detectors, test.grouped(|row| Some(study.rows.phone[row])), Sample::plain);
        let words = study.segments.text(Column::SourceLabel)?;
        let source_labels: Vec<_> =
            test.tokens.iter().map(|token| words.get(token.row).and_then(Label::named)).collect();
        let edited = test
            .tokens
            .iter()
            .zip(&source_labels)
            .filter(|(token, label)| study.rows.label[token.row] != **label)
            .count();
        Ok(Self { study, overall: measure(&detectors, &test), phones, source_labels, edited, detectors, test })
    }

    pub fn of(&self, detector: &str) -> Option<&Results<'a>> {
        self.overall.iter().find(|results| results.detector.name == detector)
    }

    /// Whether the test labels hold both errors and correct phones.
    pub fn can_compare(&self) -> bool {
        self.overall.iter().any(|results| results.auc.value.is_some())
    }

    /// A table or figure may be copied out of the page, so each one says where the errors are simulated.
    pub fn caption(&self, text: &str) -> String {
        if self.study.is_simulated() { format!("{text} Simulated errors.") } else { text.to_owned() }
    }

    /// AUC over the pairs of an error and a correct phone in the same utterance.
    pub fn auc_within_utterances(&self, detector: Scored) -> Estimate {
        let mut per_speaker = vec![[0.0; 2]; self.test.speakers];
        let mut rest = self.test.tokens.as_slice();
        for rows in &self.study.rows.utterances {
            let tokens;
            (tokens, rest) = rest.split_at(rest.iter().take_while(|token| token.row < rows.end).count());
            if tokens.iter().any(|token| token.is_error == Some(true)) {
                let scores =
                    tokens.iter().filter_map(|token| Some((detector.scores[token.row].into(), token.is_error?)));
                let (pairs, [won, all]) = (RocCurve::new(scores).pairs(), &mut per_speaker[tokens[0].speaker as usize]);
                (*won, *all) = (*won + pairs.won, *all + pairs.all);
            }
        }
        self.test.resampling.sums(per_speaker, |[won, all]| share(won, all))
    }

    /// Of the experts' mean grade with the predicted one, or else with the score turned round.
    pub fn grade_correlation(&self, detector: Scored) -> Estimate {
        let mut per_speaker = vec![Moments::default(); self.test.speakers];
        for (Token { row, speaker, .. }, _) in self.test.labelled() {
            let predicted = detector.grades.map_or(-detector.scores[row], |grades| grades[row]);
            per_speaker[speaker as usize].add(predicted.into(), self.study.rows.grade[row].into());
        }
        self.test.resampling.sums(per_speaker.iter().map(|it| it.0), |sums| Moments(sums).correlation())
    }
}
