//! What the acoustic models and the detectors learn with. It knows nothing of speech.

pub mod calibration;
pub mod folds;
pub mod gemm;
pub mod mlp;
pub mod ridge;
pub mod rows;
pub mod statistics;
