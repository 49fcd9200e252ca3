//! The threads that share a loop: our own, or those of the host's job system.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::pool::{Pool, Work};

/// Nothing that an implementation does or leaves undone can make a launch wrong.
pub trait JobSystem: Send + Sync {
    /// Calls `job` about `count` times, on different threads, and returns when all those calls have.
    fn run(&self, count: usize, job: &(dyn Fn() + Sync));

    /// Calls `job` some time, in the background.
    fn spawn(&self, job: Box<dyn FnOnce() + Send>);
}

#[derive(Clone)]
pub(super) enum Workers {
    /// Siblings share it. One that finds it busy runs its loop alone.
    Own(Arc<Mutex<Pool>>),
    Hosted(Arc<dyn JobSystem>),
}

impl Workers {
    pub fn own(threads: usize) -> Self {
        Self::Own(Arc::new(Mutex::new(Pool::new(threads))))
    }

    /// Shares `0..chunks` among threads numbered below `threads`, and returns when all are done.
    pub fn run(&mut self, threads: usize, chunks: u64, work: &Work<'_>) {
        let jobs = match self {
            Self::Own(pool) if let Some(mut pool) = pool.try_lock() => return pool.run(threads, chunks, work),
            Self::Own(_) => return work(0, &mut (0..chunks)),
            Self::Hosted(jobs) => jobs,
        };
        let (joined, taken) = (AtomicUsize::new(0), AtomicU64::new(0));
        let job = || {
            let thread = joined.fetch_add(1, Ordering::Relaxed);
            let next = || Some(taken.fetch_add(1, Ordering::Relaxed)).filter(|&chunk| chunk < chunks);
            if thread < threads {
                work(thread, &mut std::iter::from_fn(next));
            }
        };
        // A loop must not be left half done, even by a host that panics. Its panic hook has reported that.
        _ = catch_unwind(AssertUnwindSafe(|| jobs.run(threads, &job)));
        if joined.load(Ordering::Relaxed) == 0 {
            job();
        }
    }
}
