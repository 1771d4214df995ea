//! All that a class has handed in, assessed. Sheets and the gradebook are made from it, with or without a project.

use super::Assessment;
use crate::corpus::Recording;

#[derive(Debug, Clone, Default)]
pub struct ClassWork {
    pub submissions: Vec<Submission>,
    /// Everybody who should have handed work in, by the name that their submissions have. Empty without a roster.
    pub roster: Vec<String>,
    /// A message for each file that belongs to no learner.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Submission {
    pub assessment: Assessment,
    /// Its path opens from the working folder. The assessment's times count from the start of its span.
    pub recording: Option<Recording>,
}
