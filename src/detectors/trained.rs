//! All fitted detectors together, as they are stored and applied.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::training::MIN_ERRORS;
use super::{ALL, DecisionRule, Fitted, Forest, Input, Predictions, Rivals, Settings, Training, TreeKind, named};
use crate::error::Fault;
use crate::evaluation::LI_FRR;
use crate::phonology::{Pack, PhoneId};
use crate::progress::Progress;
use crate::segments::schema::Pooling;
use crate::segments::training::MIN_LABELLED;
use crate::segments::{Rows, Segments};
use crate::{Error, Result};

/// Store it with [`crate::storage`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Trained {
    /// In the order of [`ALL`].
    pub models: Vec<Model>,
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
}

#[derive(Clone)]
pub struct Model {
    pub name: &'static str,
    /// A higher score is flagged, whatever the phone.
    pub threshold: f32,
    /// The threshold for [`Predictions::unborrowed`].
    pub unborrowed_threshold: Option<f32>,
    pub fitted: Arc<dyn Fitted>,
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
        let mut offered: Vec<Pooling> = Pooling::ALL.into();
        offered.retain(|&pooling| training.input.columns.has_pooling(pooling));
        if offered.len() < 2 {
            offered.clear();
        }
        let phones = pack.phones.len() as u64;
        progress.start("Training detectors", phones * (offered.len() + detectors.len()) as u64);

        let trial = |pooling| {
            let roc = training.roc(&TreeKind::KnowledgeGuided.trial(&training, pooling, progress)?);
            Ok(PoolingTrial { pooling, auc: roc.auc(), missed: roc.missed_at(LI_FRR) })
        };
        let poolings = offered.into_iter().map(trial).collect::<Result<Vec<_>>>()?;
        let best = poolings.iter().reduce(|best, next| if next.auc > best.auc { next } else { best });
        if let Some(best) = best.filter(|_| training.settings.pooling.is_none() && training.has_enough_errors()) {
            training.pooling = best.pooling;
        }

        let silent = silent_rows(&training.input);
        let (mut models, mut predictions) = (Vec::new(), Predictions::new(training.input.segments)?);
        for detector in detectors {
            let share = BoundedProgress { progress, left: phones.into() };
            let fit = detector.fit(&training, &predictions, &share)?;
            share.advance(phones)?;
            let (name, (unborrowed, unborrowed_threshold)) = (detector.name(), fit.unborrowed.unzip());
            predictions.add(name, fit.scores, unborrowed, &silent)?;
            models.push(Model { name, threshold: fit.threshold, unborrowed_threshold, fitted: fit.model.into() });
        }
        let trained = Self {
            models,
            left_out,
            notes: notes(&training),
            pooling: training.pooling,
            poolings,
            rivals: pack.phone_ids().map(|phone| Rivals::new(&training, phone)).collect(),
            inventory: inventory(pack),
            settings: training.settings,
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

    pub fn score(&self, pack: &Pack, segments: &Segments) -> Result<Predictions> {
        self.check_pack(pack)?;
        let input = Input::new(pack, segments, Rows::new(segments, pack)?);
        let (silent, mut predictions) = (silent_rows(&input), Predictions::new(segments)?);
        for model in &self.models {
            predictions.add(model.name, model.fitted.score(&input, &predictions)?, None, &silent)?;
        }
        Ok(predictions)
    }

    pub fn rule(&self) -> DecisionRule {
        DecisionRule::choose(&self.models)
    }

    pub fn model(&self, detector: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.name == detector)
    }

    /// The trees of `kg-tree`, `dd-tree` or `combined-tree`.
    pub fn forest(&self, detector: &str) -> Option<&Forest> {
        self.model(detector)?.fitted.forest()
    }
}

fn inventory(pack: &Pack) -> Vec<String> {
    pack.phones.iter().map(|it| it.name.clone()).chain(pack.attributes.iter().map(|it| it.name.clone())).collect()
}

fn silent_rows(input: &Input) -> Vec<usize> {
    (0..input.rows.len()).filter(|&row| input.columns.is_silent(row)).collect()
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

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fitted = ByteBuf::from(self.fitted.save().map_err(S::Error::custom)?);
        (self.name, self.threshold, self.unborrowed_threshold, fitted).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, threshold, unborrowed_threshold, fitted) = <(String, _, _, ByteBuf)>::deserialize(deserializer)?;
        let detector = named(&name).ok_or_else(|| D::Error::custom(format!("there is no detector \"{name}\"")))?;
        let fitted = detector.load(&fitted).map_err(D::Error::custom)?.into();
        Ok(Self { name: detector.name(), threshold, unborrowed_threshold, fitted })
    }
}
