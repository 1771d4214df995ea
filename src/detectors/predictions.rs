//! The detectors' scores, one row per row of the segments.

use std::path::Path;

use polars::prelude::*;

use super::Scores;
use crate::Result;
use crate::segments::schema::Column;
use crate::segments::{Priors, Segments};

const SCORE: &str = "score";
const GRADE: &str = "grade";
const UNBORROWED: &str = "unborrowed";

#[derive(Debug, Clone)]
pub struct Predictions(Segments);

impl Predictions {
    /// Holds each row's utterance and position, and no scores yet.
    pub fn new(segments: &Segments) -> Result<Self> {
        Ok(Self(Segments::new(segments.frame().select([Column::Utterance, Column::Position])?, Priors::new())))
    }

    pub fn frame(&self) -> &DataFrame {
        self.0.frame()
    }

    /// The detectors that have scores, in the order of [`super::ALL`].
    pub fn detectors(&self) -> impl Iterator<Item = &str> {
        self.0.score_names().filter_map(|name| name.strip_prefix(SCORE)?.strip_prefix(':'))
    }

    pub fn scores(&self, detector: &str) -> Option<&[f32]> {
        self.column(SCORE, detector)
    }

    pub fn grades(&self, detector: &str) -> Option<&[f32]> {
        self.column(GRADE, detector)
    }

    /// The scores of the same method trained with borrowing off.
    pub fn unborrowed(&self, detector: &str) -> Option<&[f32]> {
        self.column(UNBORROWED, detector)
    }

    fn column(&self, family: &str, detector: &str) -> Option<&[f32]> {
        self.0.scores(&format!("{family}:{detector}"))
    }

    /// Whatever a detector says, the `silent` rows and those that it could not score get the worst score.
    pub(super) fn add(
        &mut self,
        detector: &str,
        of: Scores,
        unborrowed: Option<Vec<f32>>,
        silent: &[usize],
    ) -> Result<()> {
        let worsened = |mut scores: Vec<f32>| {
            silent.iter().for_each(|&row| scores[row] = 1.0);
            scores.iter_mut().filter(|score| score.is_nan()).for_each(|score| *score = 1.0);
            scores
        };
        let families = [(SCORE, Some(worsened(of.scores))), (GRADE, of.grades), (UNBORROWED, unborrowed.map(worsened))];
        for (family, values) in families {
            if let Some(values) = values {
                self.0.set_column(
                    Float32Chunked::from_vec(format!("{family}:{detector}").into(), values).into_column(),
                )?;
            }
        }
        Ok(())
    }

    pub fn read(path: &Path) -> Result<Self> {
        Segments::read(path).map(Self)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        self.0.write(path)
    }
}
