//! Lines drawn in Braille dots, two across and four down in each cell.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

const BITS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

/// Coordinates run from 0 to 1, from the bottom left.
pub struct Dots {
    area: Rect,
    cells: Vec<u8>,
}

impl Dots {
    pub fn new(area: Rect) -> Self {
        Self { area, cells: vec![0; area.area() as usize] }
    }

    pub fn across(&self) -> usize {
        2 * usize::from(self.area.width)
    }

    /// The part of the line that lies inside.
    pub fn line(&mut self, from: (f64, f64), to: (f64, f64)) {
        let (across, down) = (self.across() as f64, 4.0 * f64::from(self.area.height));
        let dot = |(x, y): (f64, f64)| (x * (across - 1.0), (1.0 - y) * (down - 1.0));
        let ((x0, y0), (x1, y1)) = (dot(from), dot(to));
        let steps = (x1 - x0).abs().max((y1 - y0).abs()).ceil().clamp(1.0, 10_000.0);
        for along in (0..=steps as usize).map(|step| step as f64 / steps) {
            let (x, y) = ((x0 + along * (x1 - x0)).round(), (y0 + along * (y1 - y0)).round());
            if (0.0..across).contains(&x) && (0.0..down).contains(&y) {
                let (x, y) = (x as usize, y as usize);
                self.cells[y / 4 * usize::from(self.area.width) + x / 2] |= BITS[y % 4][x % 2];
            }
        }
    }

    /// Draws the cells that have dots, or `mark` in their place, styled by their column. A cell has one colour, so
    /// where `below` other lines are drawn already, this one takes only its turn of the cells that they share.
    pub fn draw(&self, buffer: &mut Buffer, mark: Option<char>, below: u16, style: impl Fn(u16) -> Style) {
        for (position, &bits) in self.area.positions().zip(&self.cells).filter(|(_, bits)| **bits != 0) {
            let cell = &mut buffer[position];
            let is_taken = below > 0 && ![" ", "│"].contains(&cell.symbol());
            if is_taken && (position.x + position.y) % (below + 1) != 0 {
                continue;
            }
            let dots = char::from_u32(0x2800 + u32::from(bits)).expect("a Braille pattern");
            cell.reset();
            cell.set_char(mark.unwrap_or(dots)).set_style(style(position.x));
        }
    }
}
