//! The steps that users ask for. The command line and the workbench call these and add no logic.

pub mod annotate;
pub mod assess;
pub mod demo;
pub mod export;
pub mod import;
pub mod ready_made;
pub mod report;
pub mod review;
pub mod score;
pub mod shards;
pub mod table_tree;
pub mod train;
