//! One table per view feeds dispatch, the hint bar and the help screen.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::cursor::Motion;
use super::{Tab, Workbench};
use crate::Result;

pub type Action = fn(&mut Workbench) -> Result<()>;

pub struct Binding {
    /// Names as [`name`] gives them, separated by spaces.
    pub keys: &'static str,
    /// A word for the hint bar, or nothing. The bar takes as many as fit, in the table's order.
    pub hint: &'static str,
    pub help: &'static str,
    pub action: Action,
}

pub const fn bind(keys: &'static str, hint: &'static str, help: &'static str, action: Action) -> Binding {
    Binding { keys, hint, help, action }
}

impl Binding {
    pub fn first_key(&self) -> &'static str {
        self.keys.split(' ').next().unwrap_or_default()
    }
}

pub fn name(key: KeyEvent) -> String {
    let plain = match key.code {
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(character) => character.to_string(),
        KeyCode::Up => "↑".to_owned(),
        KeyCode::Down => "↓".to_owned(),
        KeyCode::Left => "←".to_owned(),
        KeyCode::Right => "→".to_owned(),
        KeyCode::BackTab => return "Shift-Tab".to_owned(),
        other => format!("{other:?}"),
    };
    // Control with Alt is how Windows reports AltGr, which types a plain character.
    if key.modifiers - KeyModifiers::SHIFT == KeyModifiers::CONTROL { format!("Ctrl-{plain}") } else { plain }
}

pub fn find(tables: &[&'static [Binding]], key: &str) -> Option<&'static Binding> {
    tables.iter().flat_map(|table| table.iter()).find(|binding| binding.keys.split(' ').any(|name| name == key))
}

pub static MOVING: &[Binding] = &[
    bind("j ↓", "", "down", |it| it.go(Motion::Lines(1))),
    bind("k ↑", "", "up", |it| it.go(Motion::Lines(-1))),
    bind("PageDown Ctrl-f", "", "a page down", |it| it.go(Motion::Pages(1))),
    bind("PageUp Ctrl-b", "", "a page up", |it| it.go(Motion::Pages(-1))),
    bind("Ctrl-d", "", "half a page down", |it| it.go(Motion::HalfPages(1))),
    bind("Ctrl-u", "", "half a page up", |it| it.go(Motion::HalfPages(-1))),
    bind("g Home", "", "to the top", |it| it.go(Motion::To(0))),
    bind("G End", "", "to the bottom", |it| it.go(Motion::To(usize::MAX))),
];

pub static EVERYWHERE: &[Binding] = &[
    bind("1", "", "segments: listen and label", |it| it.show(Tab::Segments)),
    bind("2", "", "trees: inspect splits", |it| it.show(Tab::Trees)),
    bind("3", "", "compare detectors", |it| it.show(Tab::Compare)),
    bind("Tab", "", "next view", |it| it.show(it.tab.after(1))),
    bind("Shift-Tab", "", "previous view", |it| it.show(it.tab.after(2))),
    bind("u Ctrl-z", "", "undo your last edit", Workbench::undo),
    bind("U Ctrl-r", "", "redo", Workbench::redo),
    bind("T", "", "train all detectors on the edits", Workbench::train),
    bind("R", "", "write the report", Workbench::report),
    bind("!", "", "notices: work that is not in the results", Workbench::show_notices),
    bind("Esc", "", "cancel running work, or go back", Workbench::escape),
    bind("?", "", "this help", Workbench::help),
    bind("q Ctrl-c", "", "quit; edits are already saved", Workbench::quit),
];

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn no_key_has_two_meanings_in_a_view() {
        for tab in Tab::ALL {
            let keys = tab.keys().iter().chain(MOVING).chain(EVERYWHERE).flat_map(|binding| binding.keys.split(' '));
            assert_eq!(keys.duplicates().collect_vec(), [""; 0], "{tab:?}");
        }
        for table in [crate::tui::segments::UTTERANCE_KEYS, crate::tui::segments::REVIEW_KEYS] {
            assert!(table.iter().flat_map(|binding| binding.keys.split(' ')).all_unique());
        }
    }
}
