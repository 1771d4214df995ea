//! Correcting labels, boundaries and prompts, alone or with others.

mod merge;

pub use merge::{Merged, merge};
