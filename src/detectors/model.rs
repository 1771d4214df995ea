//! One fitted detector with its threshold, and how it is stored.

use std::sync::Arc;

use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::{Description, Fitted, named};

#[derive(Clone)]
pub struct TrainedDetector {
    /// The name of a detector in [`super::ALL`].
    pub name: &'static str,
    /// A higher score is flagged, whatever the phone.
    pub threshold: f32,
    /// The threshold for [`super::Predictions::unborrowed`].
    pub unborrowed_threshold: Option<f32>,
    pub fitted: Arc<dyn Fitted>,
}

impl TrainedDetector {
    pub fn description(&self) -> Description {
        named(self.name).map(|detector| detector.description()).unwrap_or_default()
    }
}

/// The model with the lowest rank, among those that have one.
pub(super) fn first_by_rank(
    models: &[TrainedDetector],
    rank: impl Fn(Description) -> Option<u8>,
) -> Option<&TrainedDetector> {
    let ranked = models.iter().filter_map(|model| Some((rank(model.description())?, model)));
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, model)| model)
}

impl Serialize for TrainedDetector {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fitted = ByteBuf::from(self.fitted.save().map_err(S::Error::custom)?);
        (self.name, self.threshold, self.unborrowed_threshold, fitted).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for TrainedDetector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, threshold, unborrowed_threshold, fitted) = <(String, _, _, ByteBuf)>::deserialize(deserializer)?;
        let detector = named(&name).ok_or_else(|| D::Error::custom(format!("there is no detector \"{name}\"")))?;
        let fitted = detector.load(&fitted).map_err(D::Error::custom)?.into();
        Ok(Self { name: detector.name(), threshold, unborrowed_threshold, fitted })
    }
}
