//! The detectors' scores against the papers' equations and a logistic regression, both worked out here.

use articula::internals::detectors::{Settings, Thresholds};
use articula::internals::phonology::{Pack, PhoneId};
use articula::internals::segments::schema::Score;
use articula::internals::segments::{Priors, Rows, Segments};

use super::{USUAL, first_test_row, fit, only, pack, segments};

/// The usual segments, with unequal priors and a model of mispronounced zh.
struct Acoustics {
    pack: Pack,
    segments: Segments,
    phones: Vec<PhoneId>,
    is_error: Vec<bool>,
}

impl Acoustics {
    fn new() -> Self {
        let (pack, mut random) = (pack(), fastrand::Rng::with_seed(3));
        let (mut segments, is_error) = segments(&pack, USUAL);
        let variant: Vec<f32> = (0..segments.len()).map(|_| -8.0 * random.f32()).collect();
        segments.set_column(polars::prelude::Column::new(Score::Variant("zh").name().into(), variant)).unwrap();
        let priors: Priors = segments.score_names().map(|name| (name.to_owned(), -3.0 - 2.0 * random.f32())).collect();
        let segments = Segments::new(segments.frame().clone(), priors);
        Self { phones: Rows::new(&segments, &pack).unwrap().phone, pack, segments, is_error }
    }

    fn posterior(&self, model: Score, row: usize) -> f64 {
        f64::from(self.segments.score(model).unwrap()[row]).exp()
    }

    /// By Bayes' rule, up to a factor that all models share.
    fn likelihood(&self, model: Score, row: usize) -> f64 {
        self.posterior(model, row) / f64::from(self.segments.priors()[&model.name()]).exp()
    }

    fn model(&self, phone: PhoneId) -> Score<'_> {
        Score::Phone(&self.pack.phone(phone).name)
    }

    fn target(&self, row: usize) -> Score<'_> {
        self.model(self.phones[row])
    }

    fn other_phones(&self, row: usize) -> Vec<Score<'_>> {
        self.pack.phone_ids().filter(|&phone| phone != self.phones[row]).map(|phone| self.model(phone)).collect()
    }

    /// Xu's "typical mispronounced models".
    fn confusions(&self, row: usize) -> Vec<Score<'_>> {
        let variant = (self.target(row) == Score::Phone("zh")).then_some(Score::Variant("zh"));
        self.pack.confusions(self.phones[row]).into_iter().map(|phone| self.model(phone)).chain(variant).collect()
    }

    /// Xu's Eq. 1 and 2: log(Prob(o | q) / max over the models of Prob(o | q_j)).
    fn log_ratio(&self, models: &[Score], row: usize) -> f64 {
        let best = models.iter().map(|&model| self.likelihood(model, row)).fold(0.0, f64::max);
        (self.likelihood(self.target(row), row) / best).ln()
    }

    /// The goodness of the row by a detector's formula: higher is better.
    fn goodness(&self, detector: &str, row: usize) -> f64 {
        match detector {
            "gop" => self.posterior(self.target(row), row).ln(),
            "lpp" => self.log_ratio(&self.other_phones(row), row),
            "rlpp" => self.log_ratio(&[self.confusions(row), vec![self.target(row)]].concat(), row),
            "rlpp-open" => self.log_ratio(&self.confusions(row), row).min(self.goodness("lpp", row) + 1.0),
            _ => unreachable!("{detector} has no formula"),
        }
    }

    /// What calibration is given, with the row's label.
    fn observation(&self, detector: &str, row: usize) -> (f64, bool) {
        let goodness = self.goodness(detector, row);
        (-goodness.signum() * (1.0 + goodness.abs()).ln(), self.is_error[row])
    }
}

/// Where a convex function is lowest between -20 and 20, by ternary search.
fn minimum(function: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (-20.0, 20.0);
    while high - low > 1e-5 {
        let third = (high - low) / 3.0;
        if function(low + third) < function(high - third) { high -= third } else { low += third }
    }
    low
}

/// The slope and offset with the lowest log loss under a Gaussian prior, found without derivatives.
fn logistic_regression(observations: &[(f64, bool)], prior: [f64; 2], precision: [f64; 2]) -> [f64; 2] {
    let loss = |slope: f64, offset: f64| {
        let of_row =
            |&(x, is_error): &(f64, bool)| ((slope * x + offset) * if is_error { -1.0 } else { 1.0 }).exp().ln_1p();
        let penalty = precision[0] * (slope - prior[0]).powi(2) + precision[1] * (offset - prior[1]).powi(2);
        observations.iter().map(of_row).sum::<f64>() + penalty / 2.0
    };
    let best_offset = |slope| minimum(|offset| loss(slope, offset));
    let slope = minimum(|slope| loss(slope, best_offset(slope)));
    [slope, best_offset(slope)]
}

fn common_scaler(acoustics: &Acoustics, detector: &str) -> [f64; 2] {
    let training: Vec<_> = (0..first_test_row(USUAL)).map(|row| acoustics.observation(detector, row)).collect();
    logistic_regression(&training, [1.0, -2.0], [1.0, 0.1])
}

/// The test rows but the last, which has no sound.
fn test_rows(acoustics: &Acoustics) -> std::ops::Range<usize> {
    first_test_row(USUAL)..acoustics.segments.len() - 1
}

#[track_caller]
fn assert_calibrated(score: f32, (x, _): (f64, bool), [slope, offset]: [f64; 2], context: &str) {
    let expected = 1.0 / (1.0 + (-slope * x - offset).exp());
    assert!((f64::from(score) - expected).abs() < 1e-3, "{context}: {score} against {expected}");
}

#[test]
fn gop_lpp_and_rlpp_follow_the_papers_equations() {
    let acoustics = Acoustics::new();
    for detector in ["gop", "lpp", "rlpp", "rlpp-open"] {
        let settings = Settings { thresholds: Thresholds::Uniform, ..only(detector) };
        let (trained, predictions) = fit(&acoustics.pack, &acoustics.segments, settings);
        assert!(trained.rivals.iter().all(|rivals| rivals.mined.is_empty()), "the pack must list every confusion");
        let (scores, scaler) = (predictions.scores(detector).unwrap(), common_scaler(&acoustics, detector));
        for row in test_rows(&acoustics) {
            assert_calibrated(scores[row], acoustics.observation(detector, row), scaler, detector);
        }
    }
}

#[test]
fn each_phones_calibration_is_drawn_towards_the_common_one() {
    let acoustics = Acoustics::new();
    let (_, predictions) = fit(&acoustics.pack, &acoustics.segments, only("gop"));
    let common = common_scaler(&acoustics, "gop");
    for name in ["zh", "a", "f"] {
        let is_own = |row: &usize| acoustics.target(*row) == Score::Phone(name);
        let own: Vec<_> =
            (0..first_test_row(USUAL)).filter(is_own).map(|row| acoustics.observation("gop", row)).collect();
        let scaler = logistic_regression(&own, common, [50.0, 10.0]);
        for row in test_rows(&acoustics).filter(is_own) {
            assert_calibrated(predictions.scores("gop").unwrap()[row], acoustics.observation("gop", row), scaler, name);
        }
    }
}
