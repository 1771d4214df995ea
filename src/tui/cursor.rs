//! The chosen line of a list, and the part of the list in view.

use std::ops::Range;

/// Lines kept in view beyond the cursor.
const MARGIN: usize = 2;

#[derive(Debug, Clone, Copy)]
pub enum Motion {
    Lines(isize),
    Pages(isize),
    HalfPages(isize),
    To(usize),
}

impl Motion {
    pub fn from(self, index: usize, page: usize) -> usize {
        let page = page.max(2) as isize;
        match self {
            Self::Lines(lines) => index.saturating_add_signed(lines),
            Self::Pages(pages) => index.saturating_add_signed(pages * page),
            Self::HalfPages(halves) => index.saturating_add_signed(halves * page / 2),
            Self::To(index) => index,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor {
    pub index: usize,
    top: usize,
    height: usize,
}

impl Cursor {
    pub fn go(&mut self, motion: Motion, length: usize) {
        self.index = motion.from(self.index, self.height).min(length.saturating_sub(1));
    }

    /// Scrolls as little as keeps the cursor in view.
    pub fn window(&mut self, length: usize, height: u16) -> Range<usize> {
        self.height = height.into();
        self.index = self.index.min(length.saturating_sub(1));
        let margin = MARGIN.min(self.height / 4);
        let top = self.top.min(self.index.saturating_sub(margin));
        self.top =
            top.max((self.index + margin + 1).saturating_sub(self.height)).min(length.saturating_sub(self.height));
        self.top..(self.top + self.height).min(length)
    }
}
