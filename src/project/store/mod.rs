//! The project folder on disk.

pub mod folder;
pub mod lock;
pub mod recordings;
pub mod stamps;
