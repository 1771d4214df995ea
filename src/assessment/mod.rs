//! What to tell a learner: ranked advice for a phone, an assessed utterance, and a class's summary.

mod advice;
pub mod assessor;
mod diagnosis;
mod evidence;
mod judge;
mod practice;
pub mod pretrained;
mod result;
mod terminal;
#[cfg(test)]
mod tests;

pub use advice::{Feedback, Lapse, advise};
pub use assessor::{Assessor, Models};
pub use diagnosis::{Diagnosis, commonest_advice};
pub use evidence::{Evidence, advising_forest, advising_model};
pub use judge::{Judge, verdict_model};
pub use practice::{Learner, Practice, Target, learners};
pub use result::{AssessedPhone, AssessedTone, Assessment, Insertion, Verdict};
pub use terminal::{render, render_class};
