//! Utterances, speakers and labels, whatever their source.

mod assemble;
mod columns;
mod draft;
mod grades;
mod heard;
mod inventory;
mod kaldi;
mod kinds;
mod ompal;
mod pairing;
mod paths;
mod posteriors;
mod records;
mod role;
mod scores;
mod segment_table;
mod simulate;
mod sources;
mod tables;
mod timed;
mod utterance_table;

pub use crate::audio::Span;
pub use assemble::{Options, ScoreSource, SourceData, read};
pub use draft::read_lexicon;
pub use paths::moved_along;
pub use posteriors::Posteriors;
pub use records::{Annotation, BEST_GRADE, Corpus, Label, Recording, Simulated, Speaker, Split, Utterance};
pub use role::{Quality, Role, Token};
pub use scores::{ScoreName, Scores};
pub use simulate::{MAX_SIMULATED_RATE, simulate_errors};
