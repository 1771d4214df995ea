//! What to tell a learner: ranked advice for a phone, an assessed utterance, and a class's summary.

mod advice;
mod assessment;
mod diagnosis;
mod evidence;
mod practice;
mod terminal;
#[cfg(test)]
mod tests;

pub use advice::{Feedback, Lapse, advise};
pub use assessment::{AssessedPhone, AssessedTone, Assessment, Insertion, Verdict};
pub use diagnosis::{Diagnosis, commonest_advice};
pub use evidence::{Evidence, advising_forest, advising_model};
pub use practice::{Learner, Practice, Target, learners};
pub use terminal::{render, render_class};
