//! One file per kind of source.

pub mod folders;
mod kaldi;
mod ompal;
mod tables;
