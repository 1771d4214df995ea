//! The sizes past which input is refused. `docs/formats.md` lists them for users.

/// Alignment takes time and memory by the product of an utterance's frames and phones. Import and scoring share
/// both limits, so what is imported can be scored.
pub const MAX_UTTERANCE_SECONDS: f64 = 600.0;
pub const MAX_UTTERANCE_PHONES: usize = 10_000;
