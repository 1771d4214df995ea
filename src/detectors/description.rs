//! What a detector says of itself. The rule and the report read this, so that neither lists detectors by name.

use std::fmt;

use super::Detector;

#[derive(Default)]
pub struct Description {
    /// What it judges by, as one sentence without its full stop.
    pub method: String,
    /// Where the method is defined.
    pub citation: Option<Citation>,
    /// What a paper measured for this very method.
    pub published: Option<Published>,
    /// Whether it learns from other phones' correct segments as errors.
    pub borrows: bool,
    /// The plain method that the others have to beat.
    pub is_baseline: bool,
    /// The report gives its paired difference from each of these. They are fixed before any result is seen.
    pub compared_with: Vec<&'static dyn Detector>,
    /// What makes such a comparison uneven.
    pub caveat: Option<String>,
    /// The trained detector with the lowest rank gives the verdict. One without a rank does so only as a last resort.
    pub verdict_rank: Option<u8>,
    /// The trained trees with the lowest rank give the advice.
    pub advice_rank: Option<u8>,
}

/// A place in one of the two papers, such as `Eq. 1`.
#[derive(Debug, Clone, Copy)]
pub enum Citation {
    Li(&'static str),
    Xu(&'static str),
}

/// A method's row or column in its paper's Table 2.
#[derive(Debug, Clone, Copy)]
pub enum Published {
    /// Each is a mean over the 21 initials of Mandarin.
    Li { far: f64, frr: f64, diagnostic_accuracy: f64 },
    /// The share of errors missed at each of [`crate::evaluation::XU_FRR`].
    Xu { missed: [f64; 3] },
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.citation {
            Some(Citation::Li(place)) => write!(f, "{} (Li, {place}).", self.method),
            Some(Citation::Xu(place)) => write!(f, "{} (Xu, {place}).", self.method),
            None => write!(f, "{}.", self.method),
        }
    }
}
