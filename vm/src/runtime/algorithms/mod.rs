//! Bulk work, sorts and prefix sums. They run on the threads that share loops, and give the same result with any count of those.

mod fields;
mod map;
mod product;
mod reduce;
mod scan;
mod select;
mod sort;

use std::ops::Range;

use parking_lot::Mutex;

pub use self::map::Operand;
use super::Runtime;
use crate::DefaultFloatMode;
use crate::storage::StorageError;

/// A thread with fewer cells than this takes longer to wake than to work.
const CELLS_PER_THREAD: usize = 1 << 15;
/// A thread takes about so many cells at a time, and notices an interrupt in between.
const PART: usize = 1 << 16;

type Outcome = Result<(), AlgorithmError>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AlgorithmError {
    #[error("it was interrupted")]
    Interrupted,
    #[error("index {index} is out of bounds for axis {axis} with size {extent}")]
    BadIndex { index: i64, axis: usize, extent: usize },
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

    /// Calls `work` with each part, on all the threads. It must look for an interrupt itself.
    pub fn share_evenly<P: Send>(&mut self, parts: impl Iterator<Item = P>, work: impl Fn(P) + Sync) {
        let work = |part| {
            work(part);
            Ok(())
        };
        self.share_parts(self.config.threads, false, parts, work).expect("it neither stops nor fails");
    }

    fn check_stop(&self) -> Result<(), AlgorithmError> {
        self.stop.reason().map_or(Ok(()), |_| Err(AlgorithmError::Interrupted))
    }

    fn share_cells(&mut self, cells: usize, work: &(dyn Fn(Range<usize>) + Sync)) -> Outcome {
        self.share_items(cells, 1, work)
    }

    /// Does `work` for stretches of `0..count`, where each item is as much work as moving `cells` cells.
    fn share_items(&mut self, count: usize, cells: usize, work: &(dyn Fn(Range<usize>) + Sync)) -> Outcome {
        self.share_items_among(self.threads_for(count.saturating_mul(cells) / 2), count, cells, work)
    }

    fn share_items_among(
        &mut self,
        threads: usize,
        count: usize,
        cells: usize,
        work: &(dyn Fn(Range<usize>) + Sync),
    ) -> Outcome {
        if count.saturating_mul(cells.max(1)) <= PART {
            let _mode = DefaultFloatMode::enter();
            stretches(count, PART).for_each(work);
            return Ok(());
        }
        let size = PART.div_ceil(cells.max(1));
        self.share(threads, true, count.div_ceil(size), &|part| {
            work(part * size..count.min((part + 1) * size));
            Ok(())
        })
    }

    /// Does `work` for each part, on up to so many threads. If it `may_stop`, an interrupt leaves some parts undone.
    fn share_parts<P: Send>(
        &mut self,
        threads: usize,
        may_stop: bool,
        parts: impl Iterator<Item = P>,
        work: impl Fn(P) -> Result<(), StorageError> + Sync,
    ) -> Outcome {
        let parts: Vec<_> = parts.map(|part| Mutex::new(Some(part))).collect();
        self.share(threads, may_stop, parts.len(), &|number| parts[number].lock().take().map_or(Ok(()), &work))
    }

    fn share(
        &mut self,
        threads: usize,
        may_stop: bool,
        parts: usize,
        work: &(dyn Fn(usize) -> Result<(), StorageError> + Sync),
    ) -> Outcome {
        let (outcome, stop) = (Mutex::new(Ok(())), &self.stop);
        let share = |_, numbers: &mut dyn Iterator<Item = u64>| {
            let _mode = DefaultFloatMode::enter();
            for part in numbers {
                let is_stopped = may_stop && stop.reason().is_some();
                let done =
                    if is_stopped { Err(AlgorithmError::Interrupted) } else { work(part as usize).map_err(Into::into) };
                if done.is_err() {
                    return *outcome.lock() = done;
                }
            }
        };
        match threads.min(parts) {
            0 | 1 => share(0, &mut (0..parts as u64)),
            threads => self.workers.run(threads, parts as u64, &share),
        }
        outcome.into_inner()
    }
}
