//! A project's recordings as `assess` judges them, with the journal's corrections.
//!
//! No model that judges them has learned from the journal. So a correction changes its own learner's results for that
//! assignment and nothing else, whatever is trained later. Labels that came with the source are no corrections.

mod corrections;
mod hearing;

use itertools::Itertools;

use super::{EditedCorpus, Project, Step};
use crate::Result;
use crate::assessment::{Assessment, ClassWork, Draft, Drafter, Submission};
use crate::corpus::Utterance;
use crate::progress::Progress;
use hearing::Hearing;

/// Accepts the work of a learner for an assignment.
pub type Selection<'a> = &'a dyn Fn(&str, &str) -> bool;

/// A class's work before any correction.
pub struct ClassDrafts {
    pub drafter: Drafter,
    pub homework: Vec<Homework>,
}

/// What one learner handed in for one assignment. Their habits are weighed over it.
pub struct Homework {
    /// The utterances, by their index in the corpus.
    pub indices: Vec<usize>,
    /// These two have an entry for each utterance.
    pub drafts: Vec<Draft>,
    /// Without their assessments.
    blanks: Vec<Submission>,
}

impl Homework {
    pub fn submissions(&self, assessments: Vec<Assessment>) -> Vec<Submission> {
        let pairs = assessments.into_iter().zip(self.blanks.iter().cloned());
        pairs.map(|(assessment, blank)| Submission { assessment, ..blank }).collect()
    }
}

#[doc(hidden)]
impl Project {
    /// All of the project's work, with the teacher's corrections.
    pub fn class_work(&self, progress: &dyn Progress) -> Result<ClassWork> {
        self.selected_class_work(&|_, _| true, progress)
    }

    pub fn selected_class_work(&self, is_wanted: Selection, progress: &dyn Progress) -> Result<ClassWork> {
        self.ensure_with(Step::Score, progress)?;
        let (corpus, mut class) = (self.edited()?, self.unassessed_work()?);
        let ClassDrafts { drafter, homework } = corpus.drafts(is_wanted, progress)?;
        let mut assessed = Vec::new();
        for mut homework in homework {
            let drafts = std::mem::take(&mut homework.drafts).into_iter().zip(&homework.indices);
            let drafts = drafts.map(|(draft, &index)| draft.corrected(self.pack(), &corpus.corrections(index)));
            assessed
                .extend(homework.indices.iter().copied().zip(homework.submissions(drafter.settle(drafts.collect()))));
        }
        class.submissions.retain(|it| is_wanted(&it.assessment.speaker, &it.assessment.assignment));
        class.submissions.splice(..0, assessed.into_iter().sorted_by_key(|(index, _)| *index).map(|(_, it)| it));
        Ok(class)
    }
}

impl EditedCorpus {
    /// Who has handed in what, with nothing assessed.
    pub fn class_outline(&self) -> Result<ClassWork> {
        let mut class = self.project().unassessed_work()?;
        let named = |it: &Utterance| {
            let (utterance, speaker, assignment) = (it.id.clone(), it.speaker.clone(), it.assignment().to_owned());
            Submission::new(Assessment { utterance, speaker, assignment, ..Assessment::default() }, it)
        };
        class.submissions.splice(..0, self.imported().utterances.iter().map(named));
        Ok(class)
    }

    /// With the prompts and boundaries as they are now. It runs no step.
    pub fn drafts(&self, is_wanted: Selection, progress: &dyn Progress) -> Result<ClassDrafts> {
        let owner = |index: usize| (self.source(index).speaker.as_str(), self.source(index).assignment());
        let all = (0..self.imported().utterances.len()).filter(|&index| !self.utterance(index).annotations.is_empty());
        let all = all.into_group_map_by(|&index| owner(index));
        hearing::forget_others(self.project(), all.keys().copied());
        let wanted = all.into_iter().filter(|((speaker, assignment), _)| is_wanted(speaker, assignment));
        let wanted = wanted.sorted().map(|(_, indices)| indices).collect_vec();
        Hearing::new(self, progress)?.draft(&wanted, progress)
    }
}
