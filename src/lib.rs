//! Finds the phones a language learner mispronounced and says which movement of the mouth to change.
//!
//! Start at [`workflow`], which holds the steps that the commands and the workbench call.
//! `docs/architecture.md` maps the other modules.

pub mod acoustics;
pub mod assessment;
pub mod audio;
pub mod c45;
pub mod cli;
pub mod corpus;
pub mod detectors;
pub mod editing;
pub mod error;
pub mod evaluation;
pub mod formats;
pub mod frontend;
pub mod learning;
pub mod phonology;
pub mod progress;
pub mod project;
pub mod report;
pub mod segments;
pub mod storage;
pub mod table_tree;
pub mod tui;

pub use error::{Error, Result};
