//! The project folder on disk and its edit journal.

mod amendment;
mod edited;
mod entry;
mod folder;
mod history;
mod journal;
mod lock;
mod prompt;
mod reading;

pub use amendment::{Amendment, Opinion};
pub use edited::Shapes;
pub use entry::{Change, Edit, Entry, annotator};
pub use folder::{Project, Step, files};
pub use history::History;
pub use journal::Journal;
pub use lock::Lock;
pub use reading::Reading;
