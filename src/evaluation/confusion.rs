//! Verdicts counted against labels.

use serde::{Deserialize, Serialize};

use super::share;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confusion {
    /// Errors flagged.
    pub found: u64,
    /// Errors let through.
    pub missed: u64,
    /// Correct phones flagged.
    pub false_flags: u64,
    /// Correct phones let through.
    pub passed: u64,
}

impl Confusion {
    /// Counts `(flagged, is_error)` pairs.
    pub fn of(verdicts: impl IntoIterator<Item = (bool, bool)>) -> Self {
        let mut counts = Self::default();
        for (flagged, is_error) in verdicts {
            counts.count(flagged, is_error);
        }
        counts
    }

    pub fn count(&mut self, flagged: bool, is_error: bool) {
        *match (flagged, is_error) {
            (true, true) => &mut self.found,
            (false, true) => &mut self.missed,
            (true, false) => &mut self.false_flags,
            (false, false) => &mut self.passed,
        } += 1;
    }

    pub fn errors(self) -> u64 {
        self.found + self.missed
    }

    pub fn correct(self) -> u64 {
        self.false_flags + self.passed
    }

    pub fn flagged(self) -> u64 {
        self.found + self.false_flags
    }

    /// The share of errors let through.
    pub fn far(self) -> Option<f64> {
        share(self.missed as f64, self.errors() as f64)
    }

    /// The share of correct phones flagged.
    pub fn frr(self) -> Option<f64> {
        share(self.false_flags as f64, self.correct() as f64)
    }

    /// The share of flagged phones that are errors.
    pub fn precision(self) -> Option<f64> {
        share(self.found as f64, self.flagged() as f64)
    }

    /// The share of errors flagged.
    pub fn recall(self) -> Option<f64> {
        share(self.found as f64, self.errors() as f64)
    }

    /// Undefined without errors, since recall is.
    pub fn f1(self) -> Option<f64> {
        self.recall().and(share(2.0 * self.found as f64, (self.errors() + self.flagged()) as f64))
    }
}

impl std::ops::Add for Confusion {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            found: self.found + other.found,
            missed: self.missed + other.missed,
            false_flags: self.false_flags + other.false_flags,
            passed: self.passed + other.passed,
        }
    }
}

impl std::iter::Sum for Confusion {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| sum + part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_have_lis_meanings() {
        let counts = Confusion { found: 6, missed: 2, false_flags: 4, passed: 36 };
        assert_eq!(counts.far(), Some(0.25));
        assert_eq!(counts.frr(), Some(0.1));
        assert_eq!(counts.precision(), Some(0.6));
        assert_eq!(counts.recall(), Some(0.75));
        assert!((counts.f1().unwrap() - 2.0 * 0.6 * 0.75 / 1.35).abs() < 1e-12);
    }

    #[test]
    fn without_errors_only_the_false_flags_are_defined() {
        let counts = Confusion::of([(true, false), (false, false)]);
        assert_eq!([counts.far(), counts.recall(), counts.f1()], [None; 3]);
        assert_eq!(counts.frr(), Some(0.5));
    }
}
