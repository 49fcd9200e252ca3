//! Sorts and prefix sums. They run on the threads that share loops, and give the same result with any count of those.

mod scan;
mod sort;

use std::ops::Range;

use parking_lot::Mutex;

use super::Runtime;
use crate::DefaultFloatMode;
use crate::storage::StorageError;

/// A thread with fewer cells than this takes longer to wake than to work.
const CELLS_PER_THREAD: usize = 1 << 15;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AlgorithmError {
    #[error("it was interrupted")]
    Interrupted,
    #[error(transparent)]
    Storage(#[from] StorageError),
}

/// Cuts `0..length` into stretches of one size, but for the last.
fn stretches(length: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(size).map(move |start| start..length.min(start + size))
}

impl Runtime {
    fn threads_for(&self, cells: usize) -> usize {
        (cells / CELLS_PER_THREAD).clamp(1, self.config.threads)
    }

    fn check_stop(&self) -> Result<(), AlgorithmError> {
        self.stop.reason().map_or(Ok(()), |_| Err(AlgorithmError::Interrupted))
    }

    /// Does `work` for each part, on up to so many threads. If it `may_stop`, an interrupt leaves some parts undone.
    fn share_parts<P: Send>(
        &mut self,
        threads: usize,
        may_stop: bool,
        parts: impl Iterator<Item = P>,
        work: impl Fn(P) -> Result<(), StorageError> + Sync,
    ) -> Result<(), AlgorithmError> {
        let parts: Vec<_> = parts.map(|part| Mutex::new(Some(part))).collect();
        let (outcome, stop) = (Mutex::new(Ok(())), &self.stop);
        let share = |_, numbers: &mut dyn Iterator<Item = u64>| {
            let _mode = DefaultFloatMode::enter();
            for part in numbers.filter_map(|number| parts[number as usize].lock().take()) {
                let is_stopped = may_stop && stop.reason().is_some();
                let done = if is_stopped { Err(AlgorithmError::Interrupted) } else { work(part).map_err(Into::into) };
                if done.is_err() {
                    return *outcome.lock() = done;
                }
            }
        };
        match threads.min(parts.len()) {
            0 | 1 => share(0, &mut (0..parts.len() as u64)),
            threads => self.workers.run(threads, parts.len() as u64, &share),
        }
        outcome.into_inner()
    }
}
