//! Features for every 20 ms of sound.
