//! A project: its folder, its journal of edits, the steps that fill it and the exports that leave it.

pub mod demo;
mod edited;
pub mod exchange;
pub mod journal;
pub mod pipeline;
mod store;

pub use edited::Shapes;
pub use journal::amendment::{PhoneEdits, Vote};
pub use journal::entry::{Change, Edit, Entry, annotator};
pub use journal::file::Journal;
pub use journal::history::History;
pub use journal::reading::PhoneSequence;
pub use store::folder::{Project, Step, files};
pub use store::lock::Lock;
