//! Utterances, speakers and labels, whatever their source.

mod assemble;
mod draft;
mod grades;
mod heard;
mod kaldi;
mod paths;
mod records;
mod simulate;
mod sources;
mod utterance_table;

pub use assemble::{Options, Reading, read};
pub use draft::read_lexicon;
pub use paths::moved_along;
pub use records::{Annotation, Corpus, Label, Recording, Simulated, Span, Speaker, Split, Utterance};
pub use simulate::{HIGHEST_RATE, simulate_errors};
