//! A node's work on its columns, shared among threads and compiled for the processor's vectors.

use pulp::Arch;
use rayon::prelude::*;

/// Work on fewer cells than this is not worth handing to another thread.
pub const MIN_PARALLEL_CELLS: usize = 1 << 15;

/// How many of these columns, with so many cells in each, make one task.
#[inline]
pub fn per_task(columns: usize, cells: usize) -> usize {
    if columns * cells <= MIN_PARALLEL_CELLS {
        return columns.max(1);
    }
    MIN_PARALLEL_CELLS.div_ceil(cells).max(columns.div_ceil(2 * rayon::current_num_threads() - 1))
}

/// The results of all tasks, in their order. Most nodes have a single task, which needs no thread pool.
pub fn in_tasks<T: Send, R: Send>(
    mut tasks: impl ExactSizeIterator<Item = T>,
    work: &(dyn Fn(T) -> Vec<R> + Sync),
) -> Vec<R> {
    if tasks.len() <= 1 {
        return tasks.next().map(work).unwrap_or_default();
    }
    let results: Vec<Vec<R>> = tasks.collect::<Vec<_>>().into_par_iter().map(work).collect();
    results.into_iter().flatten().collect()
}

/// Only what is inlined into `work` gains. Without the bound `FnOnce`, pulp would call it through a plain shim.
#[inline(always)]
pub fn vectorized<R>(arch: Arch, work: impl FnOnce() -> R) -> R {
    arch.dispatch(work)
}
