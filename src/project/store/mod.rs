//! The project folder on disk.

mod decoded;
pub mod folder;
pub mod recordings;
pub mod stamps;
