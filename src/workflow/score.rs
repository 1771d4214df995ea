//! The scoring step.
