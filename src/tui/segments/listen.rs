//! Reads the chosen segment's sound in the background, and plays it.

use std::sync::Arc;

use crate::corpus::Span;
use crate::editing::{Clip, Excerpt};
use crate::tui::jobs::Lane;
use crate::tui::{Workbench, player, text};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy)]
pub enum Reach {
    Phone,
    Word,
    Utterance,
}

/// Seconds played on each side of a phone: a bare consonant is too short to judge.
const MARGIN: f64 = 0.02;
/// Seconds played on each side of where a phone that was not found belongs.
const AROUND_GAP: f64 = 0.4;
/// Clips kept in memory: the last, the present and the next.
const KEPT: usize = 4;

#[derive(Default)]
pub struct Audio {
    /// With the reason where the recording cannot be read.
    clips: Vec<(Excerpt, Result<Arc<Clip>, String>)>,
    /// The segment for which examples were last played, and how many.
    examples: (usize, usize),
    /// While each chosen segment's word is played by itself: the last such segment.
    autoplayed: Option<usize>,
}

impl Audio {
    fn find(&self, excerpt: &Excerpt) -> Option<&Result<Arc<Clip>, String>> {
        self.clips.iter().find(|(known, _)| known == excerpt).map(|(_, clip)| clip)
    }
}

impl Workbench {
    /// The row's clip, or what to say in its place.
    pub(super) fn clip(&self, row: usize) -> Result<&Arc<Clip>, &str> {
        let excerpt = self.excerpt(row)?;
        self.segments.audio.find(&excerpt).ok_or("")?.as_ref().map_err(String::as_str)
    }

    fn excerpt(&self, row: usize) -> Result<Excerpt, &'static str> {
        let is_loading = self.study().scores.is_none();
        self.study().excerpt(row).ok_or(if is_loading {
            "Reading the project…"
        } else {
            "This utterance has no recording."
        })
    }

    /// Reads the chosen segment's clip, and then the next one's.
    pub(in crate::tui) fn follow_segment(&mut self) -> Result<()> {
        if let Some((played, row)) = self.segments.audio.autoplayed.zip(self.segments.chosen()) {
            self.segments.audio.autoplayed = Some(row);
            if played != row && self.study().recording(row).is_some() {
                self.play(Reach::Word)?;
            }
        }
        let state = &self.segments;
        let next = state.rows.get(state.cursor.index + 1).map(|&row| row as usize);
        let mut wanted = state.chosen().into_iter().chain(next).filter_map(|row| self.study().excerpt(row));
        let Some(excerpt) = wanted.find(|excerpt| state.audio.find(excerpt).is_none()) else { return Ok(()) };
        if !self.jobs.is_busy(Lane::Sound) {
            self.jobs.run(
                Lane::Sound,
                move |_| Ok((excerpt.load().map(Arc::new).map_err(|cause| text::one_line(&cause)), excerpt)),
                |it, (clip, excerpt)| {
                    let clips = &mut it.segments.audio.clips;
                    clips.insert(0, (excerpt, clip));
                    clips.truncate(KEPT);
                    Ok(())
                },
            );
        }
        Ok(())
    }

    /// Plays the spans of the row's utterance with a pause between them, or all of it if there are none.
    pub(super) fn play_spans(&mut self, row: usize, spans: Vec<Span>) -> Result<()> {
        let excerpt = self.excerpt(row).map_err(Error::unavailable)?;
        let (known, chosen) = (self.clip(row).ok().cloned(), self.options.player.clone());
        self.jobs.cancel(Lane::Play);
        self.jobs.run(
            Lane::Play,
            move |progress| {
                let clip = known.map_or_else(|| excerpt.load().map(Arc::new), Ok)?;
                let spans = if spans.is_empty() { vec![clip.span()] } else { spans };
                player::play(clip.playable(&spans), chosen.as_deref(), progress)
            },
            |_, ()| Ok(()),
        );
        Ok(())
    }

    fn spans(&self, row: usize, reaches: &[Reach]) -> Result<Vec<Span>> {
        let sheet = &self.study().sheet;
        let padded = |span: Option<Span>| {
            let (span, margin) = span
                .map(|it| (it, MARGIN))
                .or(sheet.gap(row).map(|it| (it, AROUND_GAP)))
                .ok_or_else(|| Error::unavailable("It has no place in the sound. P plays the utterance."))?;
            Ok(Span { start: span.start - margin, end: span.end + margin })
        };
        let span = |reach: &Reach| match reach {
            Reach::Phone => Some(padded(sheet.span(row))),
            Reach::Word => Some(padded(sheet.span_of(sheet.unit_rows(row)))),
            Reach::Utterance => None,
        };
        reaches.iter().filter_map(span).collect()
    }

    pub(super) fn play(&mut self, reach: Reach) -> Result<()> {
        let row = self.row()?;
        self.excerpt(row).map_err(Error::unavailable)?;
        self.play_spans(row, self.spans(row, &[reach])?)
    }

    pub(super) fn toggle_autoplay(&mut self) -> Result<()> {
        if self.segments.audio.autoplayed.take().is_some() {
            return self.say("Segments play only when asked.");
        }
        self.segments.audio.autoplayed = Some(usize::MAX);
        self.say("Each segment's word plays as you reach it. A stops that.")
    }

    /// Plays the example's phone, then its word.
    pub(super) fn play_example(&mut self) -> Result<()> {
        let (row, study) = (self.row()?, self.study());
        let examples = study.examples(row);
        let played = Some(self.segments.audio.examples).filter(|last| last.0 == row).map_or(0, |last| last.1);
        let none = || Error::unavailable(format!("No correct {} with sound is known.", study.phone_name(row)));
        let example = *examples.iter().cycle().nth(played).ok_or_else(none)?;
        self.segments.audio.examples = (row, played + 1);
        self.play_spans(example, self.spans(example, &[Reach::Phone, Reach::Word])?)?;
        self.say(format!("A correct {}, then its word.", self.name_row(example)))
    }
}
