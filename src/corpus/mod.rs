//! Utterances, speakers and labels, whatever their source.

mod records;

pub use records::{Annotation, Corpus, Label, Recording, Simulated, Span, Speaker, Split, Utterance};
