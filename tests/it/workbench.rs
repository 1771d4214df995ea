//! The workbench: its screens, each person's task through the real binary, and edits that last.

mod agreement;
mod analyst;
mod annotator;
mod edits;
mod fields;
pub mod fixture;
mod labelling;
mod phonetician;
mod review;
pub mod screen;
mod simulated_annotator;
#[cfg(unix)]
mod terminal;
mod verdicts;
