//! The terminal's own colours, which suit its background. No meaning rests on colour alone.

use ratatui::style::{Color, Style};

use crate::corpus::Label;

pub const PLAIN: Style = Style::new();
/// Wipes out the style of what it is drawn over.
pub const CLEAN: Style = Style::reset();
pub const FAINT: Style = Style::new().dim();
pub const STRONG: Style = Style::new().bold();
pub const CHOSEN: Style = Style::new().fg(Color::Reset).reversed().not_dim();
pub const ACCENT: Style = Style::new().fg(Color::Indexed(32));
pub const KEY: Style = ACCENT.bold();
/// A boundary, drawn over the spectrogram.
pub const EDGE: Style = Style::new().fg(Color::Indexed(45));
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const DOUBT: Style = Style::new().fg(Color::Indexed(172));

/// Middle tones that show on black and on white, each with a mark for terminals without colour.
pub const SERIES: [(Color, char); 9] = [
    (Color::Indexed(32), 'o'),
    (Color::Indexed(166), '+'),
    (Color::Indexed(34), 'x'),
    (Color::Indexed(133), '#'),
    (Color::Indexed(136), '='),
    (Color::Indexed(37), '%'),
    (Color::Indexed(168), '@'),
    (Color::Indexed(99), '&'),
    (Color::Indexed(160), '*'),
];

pub fn of_label(label: Option<Label>) -> Style {
    match label {
        Some(Label::Correct) => GOOD,
        Some(Label::Incorrect) => BAD,
        Some(Label::Unsure) => DOUBT,
        None => FAINT,
    }
}
