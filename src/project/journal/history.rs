//! The journal's entries in memory: which are undone, and whose author had seen which.

use std::collections::HashMap;

use super::entry::{Action, Edit, Entry};

#[derive(Debug, Clone, Default)]
pub struct History {
    entries: Vec<Known>,
    numbers: HashMap<String, usize>,
    /// Entry and edit numbers, oldest first.
    by_utterance: HashMap<String, Vec<(usize, usize)>>,
    /// The last entry of each chain. A journal is one chain until another copy's entries are merged in.
    chains: Vec<usize>,
    /// Entries that no later one has seen.
    newest: Vec<usize>,
    stacks: HashMap<String, Stacks>,
}

#[derive(Debug, Clone)]
struct Known {
    entry: Entry,
    undone: bool,
    chain: usize,
    /// For each chain, the last of its entries that the author had seen.
    seen: Vec<Option<usize>>,
}

#[derive(Debug, Clone, Default)]
struct Stacks {
    done: Vec<usize>,
    undone: Vec<usize>,
}

impl History {
    /// Adds an entry, unless it is known already.
    pub(in crate::project) fn push(&mut self, entry: Entry) {
        if self.has(&entry) {
            return;
        }
        let number = self.entries.len();
        // Where a line was deleted by hand, the entry is taken to follow all before it.
        let parents: Option<Vec<usize>> = entry.after.iter().map(|id| self.numbers.get(id).copied()).collect();
        let parents = parents.unwrap_or_else(|| self.newest.clone());
        let chain = self.chains.iter().position(|last| parents.contains(last)).unwrap_or_else(|| {
            self.chains.push(number);
            self.chains.len() - 1
        });
        self.chains[chain] = number;
        let last_seen = |chain| parents.iter().filter_map(|&parent| *self.entries[parent].seen.get(chain)?).max();
        let mut seen: Vec<_> = (0..self.chains.len()).map(last_seen).collect();
        seen[chain] = Some(number);
        self.newest.retain(|other| !parents.contains(other));
        self.newest.push(number);

        let stacks = self.stacks.entry(entry.by.clone()).or_default();
        match &entry.action {
            Action::Edits(edits) => {
                stacks.done.push(number);
                stacks.undone.clear();
                for (index, edit) in edits.iter().enumerate() {
                    self.by_utterance.entry(edit.utterance.clone()).or_default().push((number, index));
                }
            }
            Action::Undo(id) | Action::Redo(id) => {
                let undone = matches!(entry.action, Action::Undo(_));
                if let Some(&target) = self.numbers.get(id).filter(|&&target| self.entries[target].undone != undone) {
                    self.entries[target].undone = undone;
                    let Stacks { done, undone: redoable } = stacks;
                    let (from, to) = if undone { (done, redoable) } else { (redoable, done) };
                    if let Some(index) = from.iter().rposition(|&other| other == target) {
                        from.remove(index);
                    }
                    to.push(target);
                }
            }
        }
        self.numbers.insert(entry.id.clone(), number);
        self.entries.push(Known { entry, undone: false, chain, seen });
    }

    pub(in crate::project) fn has(&self, entry: &Entry) -> bool {
        self.numbers.contains_key(&entry.id)
    }

    /// Entries of every kind.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(in crate::project) fn entry(&self, number: usize) -> &Entry {
        &self.entries[number].entry
    }

    pub(in crate::project) fn newest_ids(&self) -> Vec<String> {
        self.newest.iter().map(|&number| self.entry(number).id.clone()).collect()
    }

    /// Whether the author of entry `later` had entry `earlier` in their journal.
    pub(in crate::project) fn saw(&self, later: usize, earlier: usize) -> bool {
        self.entries[later].seen.get(self.entries[earlier].chain).is_some_and(|&last| last >= Some(earlier))
    }

    /// The entries that `by` can undo, oldest first.
    pub(in crate::project) fn done_by(&self, by: &str) -> &[usize] {
        self.stacks.get(by).map_or(&[], |stacks| &stacks.done)
    }

    /// The entries that `by` can redo, the next one last.
    pub(in crate::project) fn undone_by(&self, by: &str) -> &[usize] {
        self.stacks.get(by).map_or(&[], |stacks| &stacks.undone)
    }

    /// An utterance's edits that are not undone, oldest first, with their entries' numbers.
    pub(in crate::project) fn edits(&self, utterance: &str) -> impl Iterator<Item = (usize, &Edit)> {
        let numbers = self.by_utterance.get(utterance).into_iter().flatten();
        numbers.filter(|(entry, _)| !self.entries[*entry].undone).map(|&(at, edit)| (at, &self.entry(at).edits()[edit]))
    }

    /// The utterances that have edits in force, in order of name.
    pub fn utterances(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.by_utterance.keys().map(String::as_str).collect();
        names.retain(|name| self.edits(name).next().is_some());
        names.sort_unstable();
        names
    }

    /// The edits that the entries from number `first` on made, undid or redid.
    pub fn changes_since(&self, first: usize) -> impl Iterator<Item = &Edit> {
        self.entries.iter().skip(first).flat_map(|known| match &known.entry.action {
            Action::Edits(edits) => edits.as_slice(),
            Action::Undo(id) | Action::Redo(id) => self.numbers.get(id).map_or(&[][..], |&at| self.entry(at).edits()),
        })
    }
}
