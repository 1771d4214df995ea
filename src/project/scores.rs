//! Which stored scores belong to which utterance.
//!
//! Scores belong to a [stamp](scorer::stamp), so those of other sound, another prompt or another model are never found.

use std::ops::Range;
use std::path::Path;

use polars::prelude::{DataFrame, PlHashMap};
use rayon::prelude::*;

use super::{EditedCorpus, PhoneSequence, Project, Step, files, migration};
use crate::Result;
use crate::corpus::Utterance;
use crate::segments::schema::{self, Column, Status};
use crate::segments::{Segments, Wordings, build, join, scorer};

/// The rows of one utterance, counted through all the tables of a [`ScoreTables`].
#[derive(Debug, Clone)]
pub(super) struct Stored {
    pub rows: Range<u32>,
    /// Else the rows only say why the sound could not be read.
    pub is_scored: bool,
}

/// Tables of scores one after another, by stamp.
#[derive(Default)]
pub(super) struct ScoreTables {
    pub tables: Vec<Segments>,
    by_stamp: PlHashMap<u64, Stored>,
}

impl ScoreTables {
    /// Reads the columns that say whose scores a table holds, and the scores that `wanted` accepts.
    pub fn read(path: &Path, wanted: &(dyn Fn(&str) -> bool + Sync)) -> Result<Segments> {
        let is_key = |name: &str| name == Column::Utterance.name() || join::is_measured(name);
        let table =
            Segments::read_columns(path, |name| if schema::is_score(name) { wanted(name) } else { is_key(name) })?;
        migration::with_status(table)
    }

    /// Returns the table's utterances by name. Rows with scores go before those without, and else the earlier table.
    pub fn push(&mut self, table: Segments) -> Result<PlHashMap<String, Stored>> {
        let offset = self.tables.iter().map(Segments::len).sum::<usize>();
        let (stamps, statuses) = (table.u64(Column::Stamp)?, table.text(Column::Status)?);
        let mut by_name = PlHashMap::default();
        for (name, rows) in table.utterance_rows()? {
            let is_scored = statuses.get(rows.start) != Some(Status::Unscored.name());
            let stored = Stored { rows: (offset + rows.start) as u32..(offset + rows.end) as u32, is_scored };
            let known = self.by_stamp.entry(stamps.get(rows.start).unwrap_or_default()).or_insert(stored.clone());
            if is_scored && !known.is_scored {
                *known = stored.clone();
            }
            by_name.insert(name.to_owned(), stored);
        }
        self.tables.push(table);
        Ok(by_name)
    }

    pub fn stamps(&self) -> impl Iterator<Item = u64> {
        self.by_stamp.keys().copied()
    }

    /// The stamps that have scores.
    pub fn scored(&self) -> impl Iterator<Item = u64> {
        self.stamps().filter(|stamp| self.by_stamp[stamp].is_scored)
    }

    pub fn wordings(&self) -> Wordings {
        self.tables.iter().flat_map(|table| table.provenance.wordings.clone()).collect()
    }

    pub fn get(&self, stamp: u64) -> Option<&Stored> {
        self.by_stamp.get(&stamp)
    }
}

/// A project's scores, as `score` and the rescoring of edits left them.
#[derive(Default)]
pub struct ScoreStore {
    scores: ScoreTables,
    /// The imported utterances by name, and whether those names are the corpus's present ones.
    by_name: PlHashMap<String, Stored>,
    has_present_names: bool,
    /// The stamp of the model that the scores are from. Imported scores have none.
    model: Option<u64>,
}

impl ScoreStore {
    /// Reads only the scores that `wanted` accepts: without any, a large project opens at once.
    pub fn read(project: &Project, wanted: &(dyn Fn(&str) -> bool + Sync)) -> Result<Self> {
        let (mut store, path) = (Self::default(), project.path(files::SEGMENTS));
        if !path.exists() {
            return Ok(store);
        }
        let table = ScoreTables::read(&path, wanted)?;
        store.model = table.provenance.model.or_else(|| migration::model_stamp(project));
        store.has_present_names = table.provenance.import.is_some_and(|it| Some(it) == project.stamp(Step::Import));
        store.by_name = store.scores.push(table)?;
        if project.path(files::RESCORED).exists() {
            let rescored = ScoreTables::read(&project.path(files::RESCORED), wanted)?;
            store.scores.push(migration::restamped(project, rescored)?)?;
        }
        Ok(store)
    }

    pub fn is_empty(&self) -> bool {
        self.scores.tables.is_empty()
    }

    pub fn model(&self) -> Option<u64> {
        self.model
    }

    fn of_stamp(&self, utterance: &Utterance) -> Option<&Stored> {
        self.scores.get(scorer::stamp(self.model?, utterance))
    }

    /// The rows of each imported utterance.
    fn of_sources(&self, corpus: &EditedCorpus) -> Vec<Option<&Stored>> {
        // Scores that came without sound have nothing but their names, and are written together with the corpus.
        let is_by_name = self.has_present_names || self.model.is_none() || !corpus.imported().is_recorded();
        let find = |source: &Utterance| {
            let stored = if is_by_name { self.by_name.get(&source.id) } else { self.of_stamp(source) };
            stored.filter(|stored| stored.rows.len() == source.annotations.len())
        };
        // Names need no thread pool, which training may be filling while the workbench reads.
        let sources = &corpus.imported().utterances;
        if is_by_name { sources.iter().map(find).collect() } else { sources.par_iter().map(find).collect() }
    }

    /// The imported utterances that have phones but no scores.
    pub fn unscored(&self, corpus: &EditedCorpus) -> Vec<usize> {
        let lacks = |index: usize, stored: Option<&Stored>| {
            !stored.is_some_and(|it| it.is_scored) && !corpus.source(index).annotations.is_empty()
        };
        self.of_sources(corpus).into_iter().enumerate().filter(|&(index, it)| lacks(index, it)).map(|it| it.0).collect()
    }

    pub fn unscored_notice(&self, corpus: &EditedCorpus) -> Option<String> {
        let count = Some(self.unscored(corpus).len()).filter(|&count| count > 0 && !self.is_empty())?;
        Some(format!("Utterances without scores: {count}. `articula score` scores those whose recordings are there."))
    }

    /// The utterances whose edited prompt or boundaries have not been scored yet.
    pub fn awaiting_rescore(&self, corpus: &EditedCorpus) -> Vec<usize> {
        let reshaped = corpus.edited().map(|(index, _)| index).filter(|&index| corpus.is_reshaped(index));
        reshaped.filter(|&index| self.of_stamp(corpus.utterance(index)).is_none()).collect()
    }

    /// The segments as they are now. Until a reshaped utterance is rescored, each phone keeps the scores that it had.
    pub fn join(mut self, corpus: &EditedCorpus) -> Result<Segments> {
        let (pack, mut origins) = (corpus.pack(), Vec::new());
        for (index, source) in self.of_sources(corpus).into_iter().enumerate() {
            let (now, first) = (corpus.utterance(index), origins.len());
            let is_reshaped = corpus.is_reshaped(index);
            let own = if is_reshaped { self.of_stamp(now) } else { source };
            origins.extend(own.into_iter().flat_map(|stored| stored.rows.clone().map(Some)));
            origins.resize(first + now.annotations.len(), None);
            if let (None, Some(source)) = (own, source) {
                let then = PhoneSequence::of_prompt(pack, &corpus.source(index).prompt);
                for (row, position) in source.rows.clone().zip(then.carry(&PhoneSequence::of_prompt(pack, &now.prompt)))
                {
                    position.into_iter().for_each(|position| origins[first + position] = Some(row));
                }
            }
        }
        if self.is_empty() {
            self.scores.tables.push(build::segments(pack, &[], Default::default())?);
        }
        join::join(pack, &corpus.utterances(), self.scores.tables, origins)
    }
}

impl Project {
    /// One row per phone of every prompt, with the edits applied. `docs/reference/exports.md` describes the columns.
    ///
    /// It runs no step. A phone that is not scored has the `status` `unscored`.
    pub fn segments(&self) -> Result<DataFrame> {
        Ok(self.segment_table()?.frame().clone())
    }

    #[doc(hidden)]
    pub fn segment_table(&self) -> Result<Segments> {
        ScoreStore::read(self, &|_| true)?.join(&self.edited()?)
    }
}
