//! The clean-ups of values that have been dropped: a generator's `finally` and an instance's `__del__`.
//!
//! No code can run where a value is dropped, so they wait for the end of the statement, or for the next call.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::{Interp, Result};

type CleanUp = Box<dyn FnOnce(&mut Interp) -> Result<()> + Send>;

#[derive(Default)]
pub struct Dropped {
    has_any: AtomicBool,
    /// What a clean-up drops waits for it to end, so a long chain needs no deep recursion.
    is_running: AtomicBool,
    waiting: Mutex<Vec<CleanUp>>,
}

impl Dropped {
    pub(crate) fn add(&self, clean_up: impl FnOnce(&mut Interp) -> Result<()> + Send + 'static) {
        self.waiting.lock().push(Box::new(clean_up));
        self.has_any.store(true, Ordering::Relaxed);
    }
}

impl Interp {
    #[inline(always)]
    pub(crate) fn finalise_dropped(&mut self) {
        if self.python.dropped.has_any.load(Ordering::Relaxed) {
            self.run_clean_ups();
        }
    }

    /// As in CPython, what one raises is ignored.
    #[cold]
    fn run_clean_ups(&mut self) {
        if self.is_staging() || self.python.dropped.is_running.swap(true, Ordering::Relaxed) {
            return;
        }
        while self.python.dropped.has_any.swap(false, Ordering::Relaxed) {
            let waiting = std::mem::take(&mut *self.python.dropped.waiting.lock());
            waiting.into_iter().for_each(|clean_up| _ = clean_up(self));
        }
        self.python.dropped.is_running.store(false, Ordering::Relaxed);
    }
}
