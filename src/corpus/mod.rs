//! Utterances, speakers and labels, whatever their source.

mod archive;
mod assemble;
mod class;
mod columns;
mod compared_scores;
mod edit_distance;
mod file_type;
mod files;
mod heard;
mod homework;
mod inventory;
mod leftovers;
mod lesson;
mod manifest;
mod naming;
mod options;
mod own_columns;
mod paths;
mod person_name;
mod posteriors;
mod ratings;
mod recording_index;
mod records;
mod role;
mod roster;
mod said;
mod schedule;
mod scores;
mod simulate;
mod sources;
mod speaker_table;
mod speakers;
mod splits;
mod words;

pub use crate::audio::Span;
pub use crate::error::Remark;
pub use archive::{is_archive, unpack};
pub use assemble::{ScoreSource, SourceData, read};
pub use class::{Class, Enrolled, Unusable};
pub use compared_scores::ComparedScores;
pub use edit_distance::pair_phones;
pub use files::read_lexicon;
pub use inventory::{SHEET_LIST, documents_under};
pub use lesson::Lesson;
pub use options::{NamedRoster, Options};
pub use paths::moved_along;
pub use posteriors::Posteriors;
pub use ratings::{Aspect, ExpertRatings, learnable_aspects};
pub use records::{
    ASSIGNMENT, Annotation, BEST_GRADE, Corpus, DEFAULT_ERROR_GRADE, ErrorKind, Fields, Label, Recording, Simulated,
    Speaker, Split, UNNAMED_PHONE, Utterance,
};
pub use role::{Quality, Role, Token};
pub use roster::read_roster;
pub use schedule::in_order_of_time;
pub use scores::{ScoreName, Scores, StatedStatus};
pub use simulate::{MAX_SIMULATED_RATE, simulate_errors};
pub use words::error_named;
