//! Changes to one tree's settings. They are tried at once, and reach the project only when kept.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::detectors::{Overrides, Settings};
use crate::error::Fault;
use crate::project::pipeline::train;
use crate::segments::training::{Borrowing, Donors};
use crate::tui::Workbench;
use crate::tui::popup::ticked;
use crate::{Error, Result};

/// `None` for empty text, which stands for the default.
fn number<T: FromStr + PartialOrd + std::fmt::Display>(
    text: &str,
    range: RangeInclusive<T>,
) -> Result<Option<T>, Fault> {
    let number = text.replace(',', ".").parse().ok().filter(|number| range.contains(number));
    if number.is_none() && !text.is_empty() {
        return Err(Fault::new(format!("\"{text}\" is not a number from {} to {}", range.start(), range.end())));
    }
    Ok(number)
}

impl Workbench {
    fn apply_unsaved(&self, settings: &mut Settings) {
        for (kind, phone, overrides) in &self.trees.unsaved {
            settings.set_overrides(kind.name(), &self.view().pack().phone(*phone).name, overrides.clone());
        }
    }

    pub(super) fn tried_settings(&self) -> Result<Settings> {
        let mut settings = train::settings(&self.view().project)?;
        self.apply_unsaved(&mut settings);
        Ok(settings)
    }

    fn overrides(&self) -> Result<Overrides> {
        Ok(self.tried_settings()?.overrides(self.kind()?.name(), &self.view().pack().phone(self.phone()).name))
    }

    pub(super) fn adjust(&mut self, change: impl FnOnce(&mut Overrides)) -> Result<()> {
        let before = self.overrides()?;
        let mut overrides = before.clone();
        change(&mut overrides);
        if overrides == before {
            return self.say("That changes nothing.");
        }
        self.trees.unsaved.push((self.kind()?, self.phone(), overrides));
        (self.trees.asked, self.trees.shows_before) = (None, false);
        self.say("Trying it. s keeps it, u takes it back, v shows the tree before.")
    }

    /// Returns whether there was a change to take back.
    pub(in crate::tui) fn undo_setting(&mut self) -> Result<bool> {
        let Some((kind, phone, _)) = self.trees.unsaved.pop() else { return Ok(false) };
        self.trees.asked = None;
        if phone != self.phone() {
            self.set_phone(phone)?;
        }
        self.say(format!("Took back the last change to {}.", kind.name())).map(|()| true)
    }

    pub(in crate::tui) fn keep_settings(&mut self) -> Result<()> {
        if self.trees.has_unsaved_settings() {
            train::change_settings(&self.view().project, |settings| self.apply_unsaved(settings))?;
            self.trees.unsaved.clear();
        }
        Ok(())
    }

    pub(super) fn keep(&mut self) -> Result<()> {
        if !self.trees.has_unsaved_settings() {
            return self.say("No setting has changed.");
        }
        self.keep_settings()?;
        self.say("Kept in project.toml. T or `articula train` now grows these trees.")
    }

    fn title(&self, setting: &str) -> Result<String> {
        Ok(format!("{setting} for the {} of {}", self.kind()?.name(), self.view().pack().phone(self.phone()).name))
    }

    pub(super) fn prune(&mut self) -> Result<()> {
        let (tree, node) = self.node()?;
        let route = tree.route(self.view().pack(), node);
        if tree.nodes[node].split.is_some() {
            return self.adjust(|overrides| overrides.pruned.push(route));
        }
        // A leaf's route lacks the test that was cut off.
        let was_here = |pruned: &String| pruned.strip_prefix(&route).is_some_and(|test| !test.contains(", "));
        if !self.overrides()?.pruned.iter().any(was_here) {
            return Err(Error::unavailable("This is a leaf already."));
        }
        self.adjust(|overrides| overrides.pruned.retain(|pruned| !was_here(pruned)))
    }

    pub(super) fn ask_borrowing(&mut self) -> Result<()> {
        let Borrowing { ratio, donors } = self.node()?.0.borrowing;
        let donors = if donors == Donors::All { "all" } else { "confusable" };
        let guide = format!(
            "Now {ratio} {donors}. Type a ratio (0 turns borrowing off), the donors (all or confusable), or both. \
             Nothing restores the project's setting."
        );
        self.ask(&self.title("Borrowing")?, "", &guide, |it, text| {
            let mut borrowing = it.node()?.0.borrowing;
            for word in text.split_whitespace() {
                match word.parse() {
                    Ok(donors) => borrowing.donors = donors,
                    Err(_) => borrowing.ratio = number(word, 0.0..=100.0)?.unwrap_or_default(),
                }
            }
            it.adjust(|overrides| overrides.borrowing = (!text.is_empty()).then_some(borrowing))
        })
    }

    pub(super) fn ask_confidence(&mut self) -> Result<()> {
        let now = self.node()?.0.confidence;
        let guide = format!("Now {now}. Lower prunes harder; J48 uses 0.25. Nothing lets cross-validation choose.");
        self.ask(&self.title("Pruning confidence")?, "", &guide, |it, text| {
            let confidence = number(text, 1e-9..=0.5)?;
            it.adjust(|overrides| overrides.confidence = confidence)
        })
    }

    pub(super) fn ask_min_leaf(&mut self) -> Result<()> {
        let guide = format!("Now {}. Nothing restores the default.", self.node()?.0.min_leaf);
        self.ask(&self.title("Fewest segments in a leaf")?, "", &guide, |it, text| {
            let fewest = number(text, 1..=1_000_000)?;
            it.adjust(|overrides| overrides.min_leaf = fewest)
        })
    }

    pub(super) fn choose_features(&mut self, first: usize) -> Result<()> {
        let title = self.title("Attributes")? + " (Esc when done)";
        let inspected =
            self.inspected(self.trees.pane).ok_or_else(|| Error::unavailable("The trees are still growing."))?;
        let names: Vec<_> = inspected.offered.iter().map(|feature| feature.name(self.view().pack())).collect();
        let allowed = self.overrides()?.features.unwrap_or_else(|| names.clone());
        let items = names.iter().map(|name| ticked(allowed.contains(name), name)).collect();
        self.choose(&title, items, first, move |it, index| {
            let kept: Vec<_> =
                names.iter().filter(|&name| allowed.contains(name) != (*name == names[index])).cloned().collect();
            it.adjust(|overrides| overrides.features = (kept != names).then_some(kept))?;
            it.choose_features(index)
        })
    }
}
