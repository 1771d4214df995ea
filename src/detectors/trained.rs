//! All fitted detectors together, as they are stored and applied.

use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::model::first_by_rank;
use super::training::MIN_ERRORS;
use super::{
    ALL, DecisionRule, Forest, Input, Loan, Predictions, Rivals, Settings, TrainedDetector, Training, TreeKind,
    format_1,
};
use crate::error::Fault;
use crate::evaluation::LI_FRR;
use crate::phonology::{Pack, PhoneId};
use crate::progress::Progress;
use crate::segments::schema::{Pooling, Score};
use crate::segments::training::MIN_LABELLED;
use crate::segments::{Rows, Segments};
use crate::{Error, Result};

/// Store it with [`crate::storage`].
#[derive(Clone, Serialize, Deserialize)]
// The derived code becomes two plain functions, so that reading can be followed by a migration.
#[serde(remote = "Self")]
pub struct Trained {
    /// In the order of [`ALL`].
    pub models: Vec<TrainedDetector>,
    /// The detectors whose inputs are absent, each with the reason.
    pub left_out: Vec<(String, String)>,
    /// Where the data was too little for the usual method, and what was done.
    pub notes: Vec<String>,
    pub pooling: Pooling,
    /// Empty unless the segments offer more than one pooling.
    pub poolings: Vec<PoolingTrial>,
    /// For each phone of the pack.
    pub rivals: Vec<Rivals>,
    pub settings: Settings,
    /// The pack's phones and attributes, by whose places the models refer to them.
    inventory: Vec<String>,
    #[serde(default)]
    pub(super) rule: DecisionRule,
    /// The score columns of the training segments. Format 1 did not record them.
    #[serde(default)]
    score_columns: Option<Vec<String>>,
    /// The stamp of the acoustic model whose scores they read. Format 1 did not record it.
    #[serde(default)]
    pub acoustics: Option<u64>,
    /// Some of the errors that they learned from were simulated.
    #[serde(default)]
    pub is_simulated: bool,
    #[serde(default)]
    pub loan: Option<Loan>,
}

/// How the knowledge-guided trees do under one pooling, cross-validated on training speakers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PoolingTrial {
    pub pooling: Pooling,
    pub auc: Option<f64>,
    /// The share of errors let through at Li's operating point.
    pub missed: Option<f64>,
}

impl Trained {
    /// The predictions for training rows come from models that did not see their speakers.
    pub fn fit(mut training: Training, progress: &dyn Progress) -> Result<(Self, Predictions)> {
        let pack = training.input.pack;
        let wanted = ALL.iter().filter(|detector| training.settings.wants(detector.name()));
        let (mut detectors, mut left_out) = (Vec::new(), Vec::new());
        for detector in wanted {
            match detector.lacks(&training) {
                Some(reason) => left_out.push((detector.name().to_owned(), reason)),
                None => detectors.push(detector),
            }
        }
        if detectors.is_empty() {
            let reasons = left_out.iter().map(|(_, reason)| reason).unique().join("; ");
            return Err(Error::InsufficientData(Fault::new(format!("no detector can be trained: {reasons}"))));
        }
        let (offered, phones) = (poolings_to_try(&training), pack.phones.len() as u64);
        progress.start("Training detectors", phones * (offered.len() + detectors.len()) as u64);

        let poolings: Vec<_> =
            offered.into_iter().map(|it| PoolingTrial::run(&training, it, progress)).try_collect()?;
        let best = poolings.iter().reduce(|best, next| if next.auc > best.auc { next } else { best });
        if let Some(best) = best.filter(|_| training.settings.pooling.is_none() && training.has_enough_errors()) {
            training.pooling = best.pooling;
        }

        let (mut models, mut predictions) = (Vec::new(), Predictions::new(training.input.segments)?);
        for detector in detectors {
            let bounded = BoundedProgress { progress, left: phones.into() };
            let fit = detector.fit(&training, &predictions, &bounded)?;
            bounded.advance(phones)?;
            let (name, (unborrowed, unborrowed_threshold)) = (detector.name(), fit.unborrowed.unzip());
            predictions.add(&training.input, name, fit.scores, unborrowed)?;
            models.push(TrainedDetector {
                name,
                threshold: fit.threshold,
                unborrowed_threshold,
                fitted: fit.model.into(),
            });
        }
        let score_columns = training.input.segments.score_names().filter(|name| is_read_by_detectors(name));
        let trained = Self {
            rule: DecisionRule::choose(&models, &training, &predictions),
            score_columns: Some(score_columns.map(String::from).collect()),
            models,
            left_out,
            notes: notes(&training),
            pooling: training.pooling,
            poolings,
            rivals: pack.phone_ids().map(|phone| Rivals::new(&training, phone)).collect(),
            inventory: inventory(pack),
            settings: training.settings,
            acoustics: None,
            is_simulated: training.input.rows.simulated.iter().any(Option::is_some),
            loan: None,
        };
        Ok((trained, predictions))
    }

    /// Fails unless the pack has the phones and attributes that the models refer to.
    pub fn check_pack(&self, pack: &Pack) -> Result<()> {
        if self.inventory != inventory(pack) {
            return Err(Error::ModelMismatch(
                Fault::new("the detectors were trained with another language pack").fix("run `articula train`"),
            ));
        }
        Ok(())
    }

    /// Fails if the segments lack a score column that the detectors were trained with.
    pub fn score(&self, pack: &Pack, segments: &Segments) -> Result<Predictions> {
        self.check_pack(pack)?;
        let segments = self.with_training_columns(segments)?;
        let input = Input::new(pack, &segments, Rows::new(&segments, pack)?);
        let mut predictions = Predictions::new(&segments)?;
        for model in &self.models {
            predictions.add(&input, model.name, model.fitted.score(&input, &predictions)?, None)?;
        }
        Ok(predictions)
    }

    /// Drops the score columns that training did not have: a model that learned without one would misread it.
    fn with_training_columns(&self, segments: &Segments) -> Result<Segments> {
        let Some(columns) = &self.score_columns else { return Ok(segments.clone()) };
        if let Some(missing) = columns.iter().find(|column| segments.scores(column).is_none()) {
            return Err(Error::MissingColumn(missing.clone()));
        }
        let is_unknown = |name: &&str| is_read_by_detectors(name) && !columns.iter().any(|column| column == name);
        let mut unknown = segments.score_names().filter(is_unknown).peekable();
        if unknown.peek().is_none() {
            return Ok(segments.clone());
        }
        Ok(Segments::new(segments.frame().drop_many(unknown), segments.priors().clone()))
    }

    /// The rule that gives learners their verdicts.
    pub fn rule(&self) -> DecisionRule {
        self.rule.clone()
    }

    /// The trees that explain the rule's verdicts, and those of any detector that has none of its own.
    pub fn adviser(&self) -> Option<&TrainedDetector> {
        first_by_rank(&self.models, |it| it.advice_rank)
    }

    pub fn model(&self, detector: &str) -> Option<&TrainedDetector> {
        self.models.iter().find(|model| model.name == detector)
    }

    /// Whether any tree tests a phonetic measure. No other detector reads those.
    pub fn reads_measures(&self) -> bool {
        let trees = self.models.iter().filter_map(|model| model.fitted.forest()).flat_map(|forest| &forest.trees);
        trees
            .flat_map(|tree| &tree.nodes)
            .filter_map(|node| node.split.as_ref())
            .any(|it| it.feature.measure().is_some())
    }

    /// `None` unless the detector is trained and has C4.5 trees.
    pub fn forest(&self, detector: &str) -> Option<&Forest> {
        self.model(detector)?.fitted.forest()
    }
}

fn inventory(pack: &Pack) -> Vec<String> {
    pack.phones.iter().map(|it| it.name.clone()).chain(pack.attributes.iter().map(|it| it.name.clone())).collect()
}

/// Whether a detector may depend on the score column. Tones are judged apart, and only training speakers have mergers.
/// Only trees read measures and the listener's attributes, and they take a missing value as it comes.
fn is_read_by_detectors(column: &str) -> bool {
    matches!(Score::parse(column), Some(Score::Attribute(..) | Score::Phone(_) | Score::Variant(_) | Score::Cue(_)))
}

/// The poolings that there is a choice between.
fn poolings_to_try(training: &Training) -> Vec<Pooling> {
    let offered = Pooling::ALL.into_iter().filter(|&pooling| training.input.columns.has_pooling(pooling)).collect_vec();
    if offered.len() > 1 { offered } else { Vec::new() }
}

impl PoolingTrial {
    /// The trees that are tried. They have the fewest features, and so are the quickest.
    pub const TREES: TreeKind = TreeKind::KnowledgeGuided;

    fn run(training: &Training, pooling: Pooling, progress: &dyn Progress) -> Result<Self> {
        let roc = training.roc(&Self::TREES.trial(training, pooling, progress)?);
        Ok(Self { pooling, auc: roc.auc(), missed: roc.missed_at(LI_FRR) })
    }
}

fn notes(training: &Training) -> Vec<String> {
    let pack = training.input.pack;
    let presumed: Vec<PhoneId> = pack.phone_ids().filter(|&phone| training.pool.is_presumed(phone)).collect();
    let mut notes = Vec::new();
    if !presumed.is_empty() {
        let count = presumed.len();
        notes.push(format!(
            "Unlabelled training segments are taken as correct for the phones that have fewer than {MIN_LABELLED} correct labels ({count} of {}).",
            pack.phones.len()
        ));
    }
    if !training.has_enough_errors() {
        notes.push(format!(
            "The training speakers have fewer than {MIN_ERRORS} labelled errors, so the detectors learn from borrowed ones, and all but the trees flag a fixed share of correct phones."
        ));
    }
    if !training.folds().is_by_speaker() {
        notes.push("There is one training speaker, so folds are by utterance and flatter the detectors.".into());
    }
    notes
}

/// One detector's part of the progress, which it cannot overrun.
struct BoundedProgress<'a> {
    progress: &'a dyn Progress,
    left: AtomicU64,
}

impl Progress for BoundedProgress<'_> {
    fn start(&self, _step: &str, _total: u64) {}

    fn advance(&self, units: u64) -> Result<()> {
        let left = self.left.update(Ordering::Relaxed, Ordering::Relaxed, |left| left.saturating_sub(units));
        self.progress.advance(units.min(left))
    }

    fn note(&self, text: &str) {
        self.progress.note(text);
    }
}

impl Serialize for Trained {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Trained {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut trained = Self::deserialize(deserializer)?;
        format_1::migrate_detectors(&mut trained);
        Ok(trained)
    }
}
