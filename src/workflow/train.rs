//! The training step.
