//! One file per outside format: bytes in, plain values out. Nothing here opens a file.

pub mod arff;
pub mod audio;
pub mod ctm;
pub mod elan;
pub mod htk;
pub mod kaldi;
pub mod parquet;
pub mod table;
pub mod text;
pub mod textgrid;
pub mod tiers;
pub mod write;
