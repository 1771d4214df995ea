//! The long steps that the workbench starts, and taking in what they wrote.

use super::jobs::Lane;
use super::{Workbench, style, text};
use crate::editing::EditSession;
use crate::project::Step;
use crate::project::pipeline::report;
use crate::project::pipeline::score::rescore_edited;
use crate::{Error, Result};

/// Past this many segments, the old scores are let go before the new ones are read.
const LARGE: usize = 500_000;

impl Workbench {
    pub(super) fn reload(&mut self) {
        if self.view().table.len() > LARGE {
            self.session.view.scores = None;
        }
        let project = self.view().project.clone();
        self.jobs.run(
            Lane::Load,
            move |progress| {
                progress.start("Reading scores", 0);
                EditSession::reload(&project)
            },
            |it, newer| {
                let old = it.session.replace(newer)?;
                it.carry_list(&old)?;
                if let Some(notice) = it.view().notices.iter().find(|notice| !old.notices.contains(notice)) {
                    it.message = Some((notice.clone(), style::DOUBT));
                }
                // Freeing a large table takes longer than a key may wait.
                std::thread::spawn(move || drop(old));
                Ok(())
            },
        );
    }

    /// The rows are read again whatever becomes of the rescoring, since a fixed prompt has other phones.
    pub(super) fn rescore(&mut self) {
        let table = self.view().table.clone();
        self.jobs.run(
            Lane::Rescore,
            move |progress| {
                progress.start("Rescoring", 0);
                Ok(rescore_edited(table.corpus(), progress))
            },
            |it, outcome| {
                it.reload();
                if let Some(reason) = outcome?.first() {
                    it.message = Some((text::one_line(&Error::unavailable(reason)), style::DOUBT));
                } else if it.message.as_ref().is_some_and(|(message, _)| message == "Saved.") {
                    it.say("Saved, and scored again.")?;
                }
                Ok(())
            },
        );
    }

    pub(super) fn train(&mut self) -> Result<()> {
        self.keep_settings()?;
        let project = self.view().project.clone();
        self.jobs.run(
            Lane::Step,
            move |progress| {
                progress.start("Training", 0);
                project.ensure_with(Step::Train, progress).map(drop)
            },
            |it, ()| it.finish_step("The detectors are trained on the labels as they stand.".to_owned()),
        );
        Ok(())
    }

    fn finish_step(&mut self, message: String) -> Result<()> {
        if self.session.view.notice_newer_steps() {
            self.reload();
        }
        self.say(message)
    }

    pub(super) fn report(&mut self) -> Result<()> {
        let project = self.view().project.clone();
        let page = report::page(&project);
        self.jobs.run(
            Lane::Step,
            move |progress| {
                progress.start("Writing the report", 0);
                project.ensure_with(Step::Report, progress).map(drop)
            },
            move |it, ()| it.finish_step(format!("Wrote {}", page.display())),
        );
        Ok(())
    }
}
