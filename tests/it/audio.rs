//! Sound files and front ends, against other programs' output.

mod encoder;
mod files;
mod pitch;
mod tones;
