//! The record of what people edited.

pub mod amendment;
pub mod entry;
pub mod file;
pub mod history;
pub mod merge;
pub mod prompt;
pub mod reading;
