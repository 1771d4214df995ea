//! Changes to the trees' settings. They are tried at once, and reach the project only when saved.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::detectors::{Overrides, PhoneTree, Settings, TreeKind};
use crate::error::Fault;
use crate::phonology::{Pack, PhoneId};
use crate::project::Project;
use crate::project::pipeline::train;
use crate::segments::training::Borrowing;
use crate::{Error, Result};

/// Oldest first.
#[derive(Default)]
pub struct TreeChanges(Vec<(TreeKind, PhoneId, Overrides)>);

impl TreeChanges {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn touch(&self, kind: TreeKind, phone: PhoneId) -> bool {
        self.0.iter().any(|change| (change.0, change.1) == (kind, phone))
    }

    fn apply(&self, pack: &Pack, settings: &mut Settings) {
        for (kind, phone, overrides) in &self.0 {
            settings.set_overrides(kind.name(), &pack.phone(*phone).name, overrides.clone());
        }
    }

    /// The project's settings with these changes.
    pub fn settings(&self, project: &Project) -> Result<Settings> {
        let mut settings = train::settings(project)?;
        self.apply(project.pack(), &mut settings);
        Ok(settings)
    }

    pub fn overrides(&self, project: &Project, kind: TreeKind, phone: PhoneId) -> Result<Overrides> {
        Ok(self.settings(project)?.overrides(kind.name(), &project.pack().phone(phone).name))
    }

    pub fn push(&mut self, kind: TreeKind, phone: PhoneId, overrides: Overrides) {
        self.0.push((kind, phone, overrides));
    }

    /// Takes back the last change, and returns its tree.
    pub fn undo(&mut self) -> Option<(TreeKind, PhoneId)> {
        self.0.pop().map(|(kind, phone, _)| (kind, phone))
    }

    pub fn save(&mut self, project: &Project) -> Result<()> {
        if !self.is_empty() {
            train::change_settings(project, |settings| self.apply(project.pack(), settings))?;
            self.0.clear();
        }
        Ok(())
    }
}

/// The pruned nodes once `node` is pruned, or is given back the split that it was pruned of.
pub fn toggle_pruning(pack: &Pack, tree: &PhoneTree, node: usize, mut pruned: Vec<String>) -> Result<Vec<String>> {
    let route = tree.route(pack, node);
    // A leaf's route lacks the test that was cut off.
    let was_here = |other: &String| other.strip_prefix(&route).is_some_and(|test| !test.contains(", "));
    if tree.nodes[node].split.is_some() {
        pruned.push(route);
    } else if pruned.iter().any(was_here) {
        pruned.retain(|other| !was_here(other));
    } else {
        return Err(Error::unavailable("This is a leaf already."));
    }
    Ok(pruned)
}

/// A ratio, the donors or both; what the text leaves out stays as in `borrowing`.
pub fn parse_borrowing(text: &str, mut borrowing: Borrowing) -> Result<Option<Borrowing>, Fault> {
    for word in text.split_whitespace() {
        match word.parse() {
            Ok(donors) => borrowing.donors = donors,
            Err(_) => borrowing.ratio = number(word, 0.0..=100.0)?.unwrap_or_default(),
        }
    }
    Ok((!text.is_empty()).then_some(borrowing))
}

pub fn parse_confidence(text: &str) -> Result<Option<f32>, Fault> {
    number(text, 1e-9..=0.5)
}

pub fn parse_min_leaf(text: &str) -> Result<Option<u32>, Fault> {
    number(text, 1..=1_000_000)
}

/// `None` for empty text, which stands for the default.
fn number<T: FromStr + PartialOrd + Display>(text: &str, range: RangeInclusive<T>) -> Result<Option<T>, Fault> {
    let number = text.replace(',', ".").parse().ok().filter(|number| range.contains(number));
    if number.is_none() && !text.is_empty() {
        return Err(Fault::new(format!("\"{text}\" is not a number from {} to {}", range.start(), range.end())));
    }
    Ok(number)
}
