//! Pages and plots.

pub mod document;
pub mod figures;
mod handout;
pub mod table;

pub use handout::handout;
