//! Moving a phone's boundaries. Nothing is saved until Enter.

use crate::corpus::Span;
use crate::editing::BoundaryDraft;
use crate::tui::Workbench;
use crate::tui::keys::{Binding, bind};
use crate::{Error, Result};

pub static BOUNDARY_KEYS: &[Binding] = &[
    bind("← h", "earlier", "10 ms earlier", |it| it.nudge(-0.01)),
    bind("→ l", "later", "10 ms later", |it| it.nudge(0.01)),
    bind("Tab", "edge", "the other boundary", Workbench::switch_edge),
    bind("Enter", "save", "save, and score the utterance again", Workbench::save_draft),
    bind("Esc", "cancel", "leave the boundaries as they were", |it| it.show(it.tab)),
    bind("p Space", "play", "play between the boundaries", Workbench::play_draft),
    bind("H", "", "50 ms earlier", |it| it.nudge(-0.05)),
    bind("L", "", "50 ms later", |it| it.nudge(0.05)),
    bind("+", "", "zoom in", |it| it.zoom(-1)),
    bind("-", "", "zoom out", |it| it.zoom(1)),
    bind("?", "", "this help", Workbench::help),
    bind("q Ctrl-c", "", "quit without saving them", Workbench::quit),
];

impl Workbench {
    pub(super) fn begin_draft(&mut self) -> Result<()> {
        let row = self.row()?;
        let waveform =
            self.waveform(row).map_err(|reason| Error::unavailable(format!("Boundaries need the sound. {reason}")))?;
        self.segments.draft = Some(BoundaryDraft::new(&self.view().table, row, waveform.span().end));
        self.change_draft(|_| {})
    }

    fn change_draft(&mut self, change: impl FnOnce(&mut BoundaryDraft)) -> Result<()> {
        let Some(draft) = &mut self.segments.draft else { return Ok(()) };
        change(draft);
        let (Span { start, end }, edge) = (draft.span, if draft.is_at_end { "end" } else { "start" });
        self.say(format!("Moving the {edge}: {start:.2} to {end:.2} s. A click moves the nearer boundary."))
    }

    fn nudge(&mut self, seconds: f64) -> Result<()> {
        self.change_draft(|draft| draft.move_edge(draft.edge() + seconds))
    }

    fn switch_edge(&mut self) -> Result<()> {
        self.change_draft(|draft| draft.is_at_end ^= true)
    }

    pub(super) fn drag_edge(&mut self, to: f64) -> Result<()> {
        self.change_draft(|draft| draft.move_nearer_edge(to))
    }

    fn play_draft(&mut self) -> Result<()> {
        self.play_spans(self.row()?, self.segments.draft.iter().map(|draft| draft.span).collect())?;
        self.change_draft(|_| {})
    }

    fn save_draft(&mut self) -> Result<()> {
        let Some(draft) = self.segments.draft else { return Ok(()) };
        self.session.move_boundaries(&draft)?;
        self.segments.draft = None;
        self.say("Saved.")
    }
}
