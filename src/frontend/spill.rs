//! A temporary file for the features that fitting holds, once they would take too much memory.
//!
//! They are read back by system calls and not mapped, so the system may keep or drop their pages as it likes. Where the
//! file cannot be written they stay in memory. The result is the same either way.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use half::f16;

use crate::Result;
use crate::error::Fault;

pub struct Spill {
    /// It has no name, so it goes with the process however that ends.
    file: OnceLock<Option<File>>,
    space: Mutex<Space>,
    /// Why values could not be read back.
    failure: OnceLock<io::Error>,
}

/// In bytes.
struct Space {
    free_memory: usize,
    written: u64,
}

/// Values that lie in the file.
#[derive(Clone)]
pub(super) struct Spilled {
    spill: Arc<Spill>,
    start: u64,
    pub count: usize,
}

impl Spill {
    /// The first `free_memory` bytes that it is offered stay where they are.
    pub fn new(free_memory: usize) -> Arc<Self> {
        let space = Mutex::new(Space { free_memory, written: 0 });
        Arc::new(Self { file: OnceLock::new(), space, failure: OnceLock::new() })
    }

    /// `None` where the values are to stay in memory.
    pub(super) fn offer(self: &Arc<Self>, values: &[f16]) -> Option<Spilled> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let mut space = self.space.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(left) = space.free_memory.checked_sub(bytes.len()) {
            space.free_memory = left;
            return None;
        }
        let (mut file, start) = (self.file.get_or_init(|| tempfile::tempfile().ok()).as_ref()?, space.written);
        file.seek(SeekFrom::Start(start)).and_then(|_| file.write_all(bytes)).ok()?;
        space.written += bytes.len() as u64;
        Some(Spilled { spill: self.clone(), start, count: values.len() })
    }

    /// Fails if anything could not be read back, so that nothing which was learned from it is kept.
    pub fn check(&self) -> Result<()> {
        let Some(cause) = self.failure.get() else { return Ok(()) };
        let fault = Fault::new(format!("a temporary file could not be read back ({cause})"));
        Err(fault.in_file(std::env::temp_dir()).fix("run the command again, or set TMPDIR to another folder").into())
    }

    fn read_at(&self, bytes: &mut [u8], start: u64) -> io::Result<()> {
        let file = self.file.get().and_then(Option::as_ref).ok_or(io::ErrorKind::NotFound)?;
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_exact_at(file, bytes, start);
        #[cfg(not(unix))]
        {
            let (mut file, _turn) = (file, self.space.lock());
            file.seek(SeekFrom::Start(start)).and_then(|_| io::Read::read_exact(&mut file, bytes))
        }
    }
}

impl Spilled {
    /// Fills `values` from the value at `first` on. [`Spill::check`] tells of a failure.
    pub fn read(&self, first: usize, values: &mut [f16]) {
        let start = self.start + (first * size_of::<f16>()) as u64;
        if let Err(cause) = self.spill.read_at(bytemuck::cast_slice_mut(values), start) {
            self.spill.failure.get_or_init(|| cause);
        }
    }

    pub fn is_intact(&self) -> bool {
        self.spill.failure.get().is_none()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::frontend::features::{Features, FrameFeatures};

    #[test]
    fn spilled_features_read_as_they_did_in_memory() {
        let (spill, mut random) = (Spill::new(1000), fastrand::Rng::with_seed(1));
        for _ in 0..50 {
            let (frames, rows_per_frame, context) = (random.usize(1..20), random.usize(1..3), random.usize(..3));
            let rows = Array2::from_shape_simple_fn((frames * rows_per_frame, random.usize(1..9)), || random.f32());
            let held = FrameFeatures::new(&rows, rows_per_frame, context);
            let mut main = held.clone();
            main.offer_to(&spill);
            let (frame, mut row) = (random.usize(..frames), vec![0.0; held.width()]);
            main.write(frame, &mut row);
            assert_eq!(row, held.matrix(frames).row(frame).to_vec());
            assert_eq!(Features { main, ..Features::default() }.recalled().unwrap().main.rows(), held.rows());
        }
        assert!(spill.space.lock().unwrap().written > 0 && spill.check().is_ok());
    }

    #[test]
    fn a_file_that_lost_its_values_is_an_error() {
        let (spill, mut main) = (Spill::new(0), FrameFeatures::new(&Array2::ones((2, 2)), 1, 0));
        main.offer_to(&spill);
        spill.file.get().unwrap().as_ref().unwrap().set_len(0).unwrap();
        assert!(Features { main, ..Features::default() }.recalled().is_none());
        assert!(spill.check().unwrap_err().to_string().contains("could not be read back"));
    }
}
