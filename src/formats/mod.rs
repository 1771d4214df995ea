//! One file per outside format: its reader and its writer, between bytes and plain values. Nothing here opens a file.

pub mod arff;
pub mod audio;
pub mod ctm;
pub mod elan;
pub mod graphviz;
pub mod htk;
pub mod kaldi;
pub mod latex;
pub mod parquet;
pub mod qoa;
pub mod table;
pub mod text;
pub mod textgrid;
pub mod tiers;
