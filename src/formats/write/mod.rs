//! Writers for the formats that `export` and the report produce.

pub mod sheet;
