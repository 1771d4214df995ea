//! One row per prompt phone, in a polars frame.

pub mod build;
mod frame;
pub mod join;
pub mod measured;
mod rows;
pub mod schema;
pub mod scorer;
pub mod training;

pub use frame::{Priors, Provenance, Segments};
pub use rows::Rows;
