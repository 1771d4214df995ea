//! Progress on standard error: a bar on a terminal, plain lines in a log.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::Result;
use crate::error::printable;
use crate::progress::Progress;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Meter {
    current: Mutex<Option<Current>>,
}

struct Current {
    bar: ProgressBar,
    logged: Instant,
}

impl Meter {
    fn current(&self) -> MutexGuard<'_, Option<Current>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the bar off the screen while `write` runs.
    pub fn aside<T>(&self, write: impl FnOnce() -> T) -> T {
        let mut current = self.current();
        if let Some(done) = current.take_if(|it| it.bar.length().is_some_and(|total| it.bar.position() >= total)) {
            done.bar.finish_and_clear();
        }
        match current.as_ref() {
            Some(current) => current.bar.suspend(write),
            None => write(),
        }
    }

    pub fn clear(&self) {
        if let Some(current) = self.current().take() {
            current.bar.finish_and_clear();
        }
    }
}

fn log(text: &str) {
    // Progress that nobody can read is no reason to stop the work.
    let _ = writeln!(std::io::stderr(), "{}", printable(text));
}

impl Progress for Meter {
    fn start(&self, step: &str, total: u64) {
        self.clear();
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
        let bar = ProgressBar::new(total).with_style(style.expect("a fixed template")).with_message(printable(step));
        if bar.is_hidden() {
            log(step);
        }
        bar.tick();
        *self.current() = Some(Current { bar, logged: Instant::now() });
    }

    fn advance(&self, units: u64) -> Result<()> {
        if let Some(Current { bar, logged }) = self.current().as_mut() {
            bar.inc(units);
            if bar.is_hidden() && logged.elapsed() >= LOG_INTERVAL {
                let percent = 100 * bar.position() / bar.length().unwrap_or(1).max(1);
                log(&format!("  {percent}%, {} left", HumanDuration(bar.eta())));
                *logged = Instant::now();
            }
        }
        Ok(())
    }

    fn note(&self, text: &str) {
        self.aside(|| log(text));
    }
}
