//! The report step.
