//! Drives the workbench without a terminal. The benchmark uses it too.

use std::time::Duration;

use articula::internals::project::Project;
use articula::internals::tui::{Options, Workbench};
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::CellWidth;

pub struct Screen {
    pub workbench: Workbench,
    pub terminal: Terminal<TestBackend>,
}

/// The player fails, so that no test makes a sound.
pub fn options() -> Options {
    Options { annotator: "ana".into(), is_blind: false, has_colour: true, player: Some("false".into()) }
}

/// As a terminal sends them, with `←` for the left arrow.
fn key(character: char) -> KeyEvent {
    match character {
        '\r' => KeyCode::Enter.into(),
        '\t' => KeyCode::Tab.into(),
        '\x1b' => KeyCode::Esc.into(),
        '\x7f' => KeyCode::Backspace.into(),
        '←' => KeyCode::Left.into(),
        '\x01'..='\x1a' => KeyEvent::new(KeyCode::Char((character as u8 + 96).into()), KeyModifiers::CONTROL),
        _ => KeyCode::Char(character).into(),
    }
}

impl Screen {
    /// The first screen, without waiting for the rest of the project.
    pub fn first(project: &Project, options: Options, (width, height): (u16, u16)) -> Self {
        let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let mut screen = Self { workbench: Workbench::new(project, options).unwrap(), terminal };
        screen.draw();
        screen
    }

    pub fn open(project: &Project, size: (u16, u16)) -> Self {
        let mut screen = Self::first(project, options(), size);
        screen.settle();
        screen
    }

    fn draw(&mut self) {
        self.terminal.draw(|frame| self.workbench.draw(frame)).unwrap();
    }

    pub fn settle(&mut self) -> &mut Self {
        self.workbench.settle(Duration::from_secs(600));
        self.draw();
        self
    }

    /// One key and the picture that answers it, without waiting for background work.
    pub fn strike(&mut self, character: char) {
        self.workbench.handle(Event::Key(key(character)));
        self.draw();
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        for character in keys.chars() {
            self.strike(character);
            if self.workbench.is_busy() {
                self.settle();
            }
        }
        self
    }

    /// Clicks the first place that shows `text`.
    pub fn click(&mut self, text: &str) -> &mut Self {
        let lines = self.lines();
        let (row, at) = (0..).zip(&lines).find_map(|(row, line)| Some((row, line.find(text)?))).expect(text);
        let column = lines[usize::from(row)][..at].cell_width();
        let kind = MouseEventKind::Down(MouseButton::Left);
        self.workbench.handle(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
        self.settle()
    }

    pub fn lines(&self) -> Vec<String> {
        let buffer = self.terminal.backend().buffer();
        let line = |y| {
            let after =
                |&x: &u16| Some(x + buffer[(x, y)].symbol().cell_width().max(1)).filter(|&x| x < buffer.area.width);
            let cells = std::iter::successors(Some(0), after).map(|x| buffer[(x, y)].symbol());
            cells.collect::<String>().trim_end().to_owned()
        };
        (0..buffer.area.height).map(line).collect()
    }

    /// Runs of spaces count as one.
    fn has(&self, text: &str) -> bool {
        self.lines().iter().any(|line| line.split_whitespace().collect::<Vec<_>>().join(" ").contains(text))
    }

    #[track_caller]
    pub fn shows(&mut self, text: impl AsRef<str>) -> &mut Self {
        assert!(self.has(text.as_ref()), "no {:?} in\n{}", text.as_ref(), self.lines().join("\n"));
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.has(text), "{text:?} in\n{}", self.lines().join("\n"));
        self
    }
}
