//! A phone's boundaries while someone moves them.

use super::table::SegmentTable;
use crate::corpus::Span;

/// One frame of the encoder.
const MIN_PHONE_SECONDS: f64 = 0.02;
/// Boundaries nearer than this, in seconds, are one boundary.
const TOUCHING: f64 = 0.002;

#[derive(Debug, Clone, Copy)]
pub struct BoundaryDraft {
    pub row: usize,
    pub span: Span,
    /// Which boundary moves.
    pub is_at_end: bool,
    /// How far the boundaries can move before a neighbour would vanish.
    room: Span,
}

/// The nearest phones before and after that have a place in the sound.
fn neighbours(table: &SegmentTable, row: usize) -> [Option<(usize, Span)>; 2] {
    let (all, placed) = (table.utterance_rows(row), |other| Some((other, table.span(other)?)));
    [(all.start..row).rev().find_map(placed), (row + 1..all.end).find_map(placed)]
}

impl BoundaryDraft {
    /// The recording lasts `seconds`.
    pub fn new(table: &SegmentTable, row: usize, seconds: f64) -> Self {
        let [before, after] = neighbours(table, row);
        let room = Span {
            start: before.map_or(0.0, |(_, span)| (span.start + MIN_PHONE_SECONDS).min(span.end)),
            end: after.map_or(seconds, |(_, span)| (span.end - MIN_PHONE_SECONDS).max(span.start)),
        };
        // A phone without a place starts as a sliver where it belongs.
        let end = (table.gap(row).map_or(0.0, |gap| gap.start) + MIN_PHONE_SECONDS).min(room.end);
        let span = table.span(row).unwrap_or(Span { start: (end - MIN_PHONE_SECONDS).max(room.start), end });
        Self { row, span, is_at_end: false, room }
    }

    pub fn edge(&self) -> f64 {
        if self.is_at_end { self.span.end } else { self.span.start }
    }

    pub fn move_edge(&mut self, to: f64) {
        if self.is_at_end {
            self.span.end = to.min(self.room.end).max(self.span.start + MIN_PHONE_SECONDS);
        } else {
            self.span.start = to.min(self.span.end - MIN_PHONE_SECONDS).max(self.room.start);
        }
    }

    pub fn move_nearer_edge(&mut self, to: f64) {
        self.is_at_end = to > f64::midpoint(self.span.start, self.span.end);
        self.move_edge(to);
    }

    /// The rows whose spans change: its own, and those of the neighbours that it touches.
    pub fn changes(&self, table: &SegmentTable) -> Vec<(usize, Span)> {
        let (new, old) = (self.span, table.span(self.row).unwrap_or(self.span));
        let [before, after] = neighbours(table, self.row);
        let before = before.filter(|(_, it)| it.end + TOUCHING > old.start.min(new.start));
        let after = after.filter(|(_, it)| it.start - TOUCHING < old.end.max(new.end));
        let before = before.map(|(row, it)| (row, Span { end: new.start, ..it }));
        let after = after.map(|(row, it)| (row, Span { start: new.end, ..it }));
        let is_moved = |&(row, span): &(usize, Span)| table.span(row).is_none_or(|old| !is_same(old, span));
        [before, Some((self.row, new)), after].into_iter().flatten().filter(is_moved).collect()
    }
}

fn is_same(a: Span, b: Span) -> bool {
    (a.start - b.start).abs().max((a.end - b.end).abs()) <= TOUCHING
}
