//! Sound files and front ends, against other programs' output.

mod channels;
mod containers;
mod encoder;
mod files;
mod long;
mod pitch;
mod tones;
