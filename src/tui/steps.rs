//! The long steps that the workbench starts, and taking in what they wrote.

use super::jobs::Lane;
use super::{Workbench, style, text};
use crate::Result;
use crate::editing::ProjectView;
use crate::project::Step;
use crate::project::pipeline::report;
use crate::project::pipeline::score::rescore_edited;

/// Past this many segments, the old scores are let go before the new ones are read.
const MAX_SEGMENTS_HELD_TWICE: usize = 500_000;

impl Workbench {
    pub(super) fn reload(&mut self) {
        if self.view().table.len() > MAX_SEGMENTS_HELD_TWICE {
            self.session.view.scores = None;
        }
        let reload = self.view().reloader();
        self.jobs.run(
            Lane::Load,
            move |progress| {
                progress.start("Reading scores", 0);
                reload()
            },
            Self::take_view,
        );
    }

    fn take_view(&mut self, newer: ProjectView) -> Result<()> {
        let old = self.session.replace(newer);
        let refreshed = self.session.refresh();
        if old.pack().source != self.view().pack().source {
            (self.trees, self.compare, self.popup) = Default::default();
        }
        self.announce_notices(&old.notices);
        self.carry_list(&old)?;
        // Freeing a large table takes longer than a key may wait.
        std::thread::spawn(move || drop(old));
        refreshed
    }

    fn announce_notices(&mut self, known: &[String]) {
        let new: Vec<_> = self.view().notices.iter().filter(|it| !known.contains(it)).map(text::one_line).collect();
        let message = match new.as_slice() {
            [] => return,
            [notice] => notice.clone(),
            all => format!("{} notices, which ! lists. {}", all.len(), all.join(" · ")),
        };
        self.message = Some((message, style::DOUBT));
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
                    it.message = Some((text::one_line(reason), style::DOUBT));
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
