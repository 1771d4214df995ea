//! Scoring on many machines.
