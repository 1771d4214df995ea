//! Tests through the library and the real binary, in one executable to keep linking short.

mod analyst;
mod architecture;
mod audio;
mod corrections;
mod detectors;
mod durability;
mod export;
mod export_columns;
mod feedback;
mod figures;
mod homework;
mod import;
mod links;
mod pipeline;
mod report;
mod serving;
mod shards;
mod support;
mod trees;
mod workbench;
