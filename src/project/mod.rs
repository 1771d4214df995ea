//! The project folder on disk and its edit journal.

mod folder;

pub use folder::{Project, Step, files};
