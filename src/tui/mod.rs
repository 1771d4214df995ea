//! The terminal workbench. It turns keys into calls on [`crate::editing`] and draws what comes back.

mod canvas;
mod chrome;
mod compare;
mod cursor;
mod dots;
mod jobs;
mod keys;
mod player;
mod popup;
mod segments;
mod steps;
mod style;
mod terminal;
mod text;
mod trees;
mod workbench;

use std::time::{Duration, Instant};

use crossterm::event;

pub use terminal::is_available;
use workbench::Tab;
pub use workbench::{Options, Workbench};

use crate::error::Fault;
use crate::project::{Project, Step};
use crate::{Error, Result};

/// A project that loads whole within this time never shows half loaded.
const FIRST_SCREEN: Duration = Duration::from_millis(250);
/// How long to wait for a key before looking for finished jobs, and for a quick job before drawing without it.
const WHILE_BUSY: Duration = Duration::from_millis(4);
/// How often progress is redrawn, and other workbenches' edits are looked for.
const TICK: Duration = Duration::from_millis(200);

/// Runs the workbench until the user quits.
pub fn open(project: &Project, options: Options) -> Result<()> {
    if !is_available() {
        let fault = Fault::new("the workbench needs a terminal, and standard input or output is not one");
        return Err(Error::unavailable(
            fault.fix("run it in a terminal, or use `articula report` and `articula export`"),
        ));
    }
    project.ensure(Step::Import)?;
    let began = Instant::now();
    let mut workbench = Workbench::new(project, options)?;
    workbench.settle(FIRST_SCREEN.saturating_sub(began.elapsed()));
    let mut screen = terminal::Screen::take()?;
    let (mut is_stale, mut ticked) = (true, Instant::now());
    while !workbench.is_closed() {
        if std::mem::take(&mut is_stale) {
            screen.0.draw(|frame| workbench.draw(frame)).map_err(Error::Output)?;
        }
        let mut patience = if workbench.is_busy() { WHILE_BUSY } else { TICK };
        // Keys that have piled up are all answered before the next picture.
        while !workbench.is_closed() && event::poll(patience).map_err(Error::Output)? {
            is_stale |= workbench.handle(event::read().map_err(Error::Output)?);
            patience = Duration::ZERO;
        }
        is_stale |= workbench.settle(if is_stale { WHILE_BUSY } else { Duration::ZERO });
        if ticked.elapsed() >= TICK {
            is_stale |= workbench.tick();
            ticked = Instant::now();
        }
    }
    workbench.close();
    Ok(())
}
