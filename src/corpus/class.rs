//! What the sources tell of a class besides its utterances: who should hand in, and what could not be used.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Class {
    /// What work without an assignment is called: its source's name.
    pub title: String,
    /// In the order of time.
    pub assignments: Vec<String>,
    pub roster: Vec<Enrolled>,
    pub unusable: Vec<Unusable>,
    /// A message for each file that belongs to no learner.
    pub left_out: Vec<String>,
}

/// A learner on the roster.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Enrolled {
    /// No two are alike: namesakes have their id or address after it.
    pub name: String,
    pub id: String,
    pub email: String,
    /// The names that the roster has for the learner.
    pub names: Vec<String>,
    /// All else that a file may be named after: numbers, user names, the address.
    pub ids: Vec<String>,
}

/// A learner's work that gave no utterance.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unusable {
    pub name: String,
    pub speaker: String,
    pub assignment: String,
    pub reason: String,
    /// There is only a place for the work, such as an empty folder.
    pub is_absent: bool,
}
