//! J48's options, and the check that they must pass.

use linfa::{Error, ParamGuard};

/// Options that have passed the check.
#[derive(Debug, Clone, PartialEq)]
pub struct C45ValidParams {
    pub(super) confidence: Option<f32>,
    pub(super) min_leaf: f64,
    pub(super) raising: bool,
    pub(super) collapsing: bool,
    pub(super) binary: bool,
    pub(super) mdl_correction: bool,
}

/// The options of a [`C45Tree`](super::C45Tree), starting from J48's defaults. Fitting checks them.
///
/// ```
/// use articula::C45Params;
/// use linfa::ParamGuard;
///
/// // J48's -C 0.1 -M 5
/// assert!(C45Params::default().confidence(Some(0.1)).min_leaf(5).check().is_ok());
/// assert!(C45Params::default().confidence(Some(0.9)).check().is_err());
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct C45Params(C45ValidParams);

impl Default for C45Params {
    fn default() -> Self {
        Self(C45ValidParams {
            confidence: Some(0.25),
            min_leaf: 2.0,
            raising: true,
            collapsing: true,
            binary: false,
            mdl_correction: true,
        })
    }
}

impl C45Params {
    /// Lower values prune harder (`-C`), and `None` does not prune (`-U`).
    pub fn confidence(mut self, confidence: Option<f32>) -> Self {
        self.0.confidence = confidence;
        self
    }

    /// The weight that at least two branches of a test must have (`-M`).
    pub fn min_leaf(mut self, weight: u32) -> Self {
        self.0.min_leaf = weight.into();
        self
    }

    /// Whether pruning may put a node's heaviest branch in its place (off with `-S`).
    pub fn raising(mut self, raising: bool) -> Self {
        self.0.raising = raising;
        self
    }

    /// Whether subtrees that do not lower the training error are removed (off with `-O`).
    pub fn collapsing(mut self, collapsing: bool) -> Self {
        self.0.collapsing = collapsing;
        self
    }

    /// Whether a nominal test sets one value against the rest (`-B`).
    pub fn binary(mut self, binary: bool) -> Self {
        self.0.binary = binary;
        self
    }

    /// Whether a numeric test pays for the choice among its cuts (off with `-J`).
    pub fn mdl_correction(mut self, correcting: bool) -> Self {
        self.0.mdl_correction = correcting;
        self
    }
}

impl ParamGuard for C45Params {
    type Checked = C45ValidParams;
    type Error = Error;

    fn check_ref(&self) -> Result<&C45ValidParams, Error> {
        // Below this range, 1 - C is 1 in the 32 bits that J48 gives it.
        if let Some(confidence) = self.0.confidence.filter(|confidence| !(1e-7..=0.5).contains(confidence)) {
            return Err(Error::Parameters(format!("confidence {confidence}: it must be from 0.0000001 to 0.5")));
        }
        if self.0.min_leaf < 1.0 {
            return Err(Error::Parameters("least weight of a leaf: it must be 1 or more".into()));
        }
        Ok(&self.0)
    }

    fn check(self) -> Result<C45ValidParams, Error> {
        self.check_ref()?;
        Ok(self.0)
    }
}
