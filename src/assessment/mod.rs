//! What to tell a learner: ranked advice for a phone, an assessed utterance, and a class's summary.

mod advice;
mod advisor;
mod assessor;
mod class;
mod class_work;
mod corrections;
mod diagnosis;
mod drafter;
mod drills;
mod input;
mod judge;
mod models;
mod opinions;
mod practice;
pub mod progress;
mod ratings;
mod result;
mod retake;
mod settle;
mod stored_scores;
mod stored_tones;
mod stress;
mod terminal;
#[cfg(test)]
mod tests;
mod tones;
mod units;

pub use advice::{Feedback, advise};
pub use advisor::{Advisor, advising_forest};
pub use assessor::{Assessor, AssessorOptions};
pub use class::JsonLine;
pub use class_work::{ClassWork, Mark, MarkStatus, Submission};
pub use corrections::{Corrections, Subject};
pub use diagnosis::{Diagnosis, commonest_advice};
pub use drafter::{Draft, Drafter};
pub use drills::{Drill, drills};
pub use input::Audio;
pub use judge::{Judge, NOTHING};
pub use models::Models;
pub use practice::{
    Band, Count, Finding, Learner, Mouths, Recording, Slip, SyllablePitch, Tally, Target, Text, Topic, Word, learners,
    level_at, melody, topics,
};
pub use ratings::{Rated, Rater, Ratings, ScoredCorpus, reads_cue};
pub use result::{AssessedPhone, AssessedTone, Assessment, Insertion, Verdict};
pub use retake::{Change, Comparison, Standing, WordStanding, WordState};
pub use stored_tones::{JudgedTone, StoredTones};
pub use terminal::{render, render_class, render_missing};
pub use units::{AssessedUnit, UnitStatus};
