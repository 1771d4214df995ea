//! Slow work, off the thread that answers keys. Each lane runs one job, and only the newest waits behind it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Workbench, terminal};
use crate::progress::Progress;
use crate::{Error, Result};

/// What a finished job does to the workbench.
pub type Finish = Box<dyn FnOnce(&mut Workbench) -> Result<()> + Send>;
type Job = Box<dyn FnOnce(&dyn Progress) -> Result<Finish> + Send>;

/// In the order in which their progress claims the status line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Training or the report.
    Step,
    Rescore,
    /// Assessing a class for its review.
    Findings,
    Load,
    Tree,
    Compare,
    /// Asking whether the detectors are up to date.
    Staleness,
    /// Saving a named run.
    Keep,
    Sound,
    Play,
}

#[derive(Default)]
pub struct JobProgress {
    step: Mutex<Option<(String, Instant)>>,
    done: AtomicU64,
    total: AtomicU64,
    is_cancelled: AtomicBool,
}

impl JobProgress {
    fn step(&self) -> MutexGuard<'_, Option<(String, Instant)>> {
        self.step.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The step, the share done and the time left, once the job has announced a step.
    pub fn status(&self) -> Option<(String, f64, Option<Duration>)> {
        let (step, began) = self.step().clone()?;
        let share = (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0);
        Some((step, share, (share > 0.02).then(|| began.elapsed().mul_f64((1.0 - share) / share))))
    }
}

impl Progress for JobProgress {
    fn start(&self, step: &str, total: u64) {
        *self.step() = Some((step.to_owned(), Instant::now()));
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    fn advance(&self, units: u64) -> Result<()> {
        self.done.fetch_add(units, Relaxed);
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn note(&self, text: &str) {
        *self.step() = Some((text.to_owned(), Instant::now()));
    }
}

struct Busy {
    progress: Arc<JobProgress>,
    waiting: Option<Job>,
}

pub struct Jobs {
    lanes: BTreeMap<Lane, Busy>,
    sender: Sender<(Lane, Result<Finish>)>,
    finished: Receiver<(Lane, Result<Finish>)>,
}

impl Default for Jobs {
    fn default() -> Self {
        let (sender, finished) = channel();
        Self { lanes: BTreeMap::new(), sender, finished }
    }
}

impl Jobs {
    /// Runs `work` in the background, then `finish` with its result on the workbench's own thread.
    pub fn run<T: Send + 'static>(
        &mut self,
        lane: Lane,
        work: impl FnOnce(&dyn Progress) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut Workbench, T) -> Result<()> + Send + 'static,
    ) {
        let job: Job = Box::new(|progress| {
            let result = work(progress)?;
            Ok(Box::new(|workbench: &mut Workbench| finish(workbench, result)))
        });
        match self.lanes.get_mut(&lane) {
            Some(busy) => busy.waiting = Some(job),
            None => self.start(lane, job),
        }
    }

    fn start(&mut self, lane: Lane, job: Job) {
        let (progress, sender) = (Arc::new(JobProgress::default()), self.sender.clone());
        self.lanes.insert(lane, Busy { progress: progress.clone(), waiting: None });
        std::thread::spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| job(&*progress)));
            let crashed =
                |_| Err(Error::unavailable(format!("articula {}", terminal::take_panic().unwrap_or_default())));
            // Nobody listens once the workbench has closed.
            let _ = sender.send((lane, outcome.unwrap_or_else(crashed)));
        });
    }

    /// Returns whether the lane had anything to cancel.
    pub fn cancel(&mut self, lane: Lane) -> bool {
        let Some(busy) = self.lanes.get_mut(&lane) else { return false };
        busy.waiting = None;
        !busy.progress.is_cancelled.swap(true, Relaxed)
    }

    /// The next job to finish within `patience`.
    pub fn next(&mut self, patience: Duration) -> Option<(Lane, Result<Finish>)> {
        let (lane, outcome) = self.finished.recv_timeout(patience).ok()?;
        if let Some(job) = self.lanes.remove(&lane).and_then(|busy| busy.waiting) {
            self.start(lane, job);
        }
        Some((lane, outcome))
    }

    pub fn is_idle(&self) -> bool {
        self.lanes.is_empty()
    }

    pub fn is_busy(&self, lane: Lane) -> bool {
        self.lanes.contains_key(&lane)
    }

    pub fn progress(&self) -> impl Iterator<Item = (Lane, &JobProgress)> {
        self.lanes.iter().map(|(lane, busy)| (*lane, &*busy.progress))
    }
}
