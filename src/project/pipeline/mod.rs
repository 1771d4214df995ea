//! The steps from sources to report.

pub mod import;
pub mod report;
pub mod rescore;
pub mod score;
pub mod shards;
pub mod train;
