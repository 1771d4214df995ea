//! Pitch tracking.
