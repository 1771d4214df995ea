//! A project: its folder, its journal of edits, the steps that fill it and the exports that leave it.

mod assessor;
mod class_work;
mod compared;
pub mod demo;
mod edited;
pub mod exchange;
pub mod journal;
pub mod matching;
mod migration;
mod notices;
pub mod pipeline;
mod scores;
mod store;
mod wordings;

pub use class_work::{ClassDrafts, Homework};
pub use compared::ComparedStore;
pub use edited::EditedCorpus;
pub use journal::entry::{Change, Edit, Entry, annotator};
pub use journal::file::Journal;
pub use journal::history::History;
pub use journal::phone_edits::PhoneEdits;
pub use journal::place::PhoneSequence;
pub use scores::ScoreStore;
pub use store::folder::{Project, files};
pub use store::stamps::Step;
