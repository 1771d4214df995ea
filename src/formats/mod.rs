//! One file per outside format: bytes in, plain values out. Nothing here opens a file.

pub mod arff;
pub mod audio;
pub mod table;
pub mod text;
pub mod write;
