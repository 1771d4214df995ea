//! The measures that phoneticians report.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Measure {
    /// Voice onset time, in seconds. The others are in hertz.
    Vot,
    /// Spectral centre of gravity.
    Cog,
    F0,
    F1,
    F2,
    F3,
}

impl Measure {
    pub const ALL: [Self; 6] = [Self::Vot, Self::Cog, Self::F0, Self::F1, Self::F2, Self::F3];

    /// In columns and filters.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// In trees and on axes.
    pub fn title(self) -> &'static str {
        ["VOT", "CoG", "F0", "F1", "F2", "F3"][self as usize]
    }

    /// The unit that people read and type it in, and how many of those a stored one is.
    pub fn shown_unit(self) -> (&'static str, f32) {
        if self == Self::Vot { ("ms", 1e3) } else { ("Hz", 1.0) }
    }

    /// A stored value as people read it: `38 ms`.
    pub fn show(self, value: f32) -> String {
        let (unit, factor) = self.shown_unit();
        format!("{:.0} {unit}", value * factor)
    }
}

/// One phone's value of each measure that it has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Measures([Option<f32>; Measure::ALL.len()]);

impl Measures {
    pub fn get(&self, measure: Measure) -> Option<f32> {
        self.0[measure as usize]
    }

    pub fn set(&mut self, measure: Measure, value: Option<f32>) {
        self.0[measure as usize] = value.filter(|it| it.is_finite());
    }
}
