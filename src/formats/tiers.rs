//! Labels on a time line, as TextGrid, ELAN, CTM and HTK files all hold them.

/// One kind of label over one recording.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tier {
    /// Need not be unique, and is empty where the format has none.
    pub name: String,
    /// Where the format says who speaks.
    pub speaker: Option<String>,
    /// Its labels mark moments, so each ends where it starts.
    pub has_points: bool,
    /// As in the file: there may be gaps, and an end may lie before its start.
    pub intervals: Vec<Interval>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Interval {
    /// In seconds.
    pub start: f64,
    pub end: f64,
    pub text: String,
    pub line: usize,
}

/// The tiers of one of the recordings that a file labels.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labelled {
    /// As the file names it; empty where it names none.
    pub recording: String,
    pub tiers: Vec<Tier>,
}

impl Interval {
    pub fn middle(&self) -> f64 {
        self.start.midpoint(self.end)
    }
}
