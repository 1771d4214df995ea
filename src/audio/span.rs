//! A stretch of a sound.

use serde::{Deserialize, Serialize};

/// Seconds from the start.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}
