//! Recordings as 16 kHz mono samples.
