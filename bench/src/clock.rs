//! A clock that other processes do not disturb, as far as the system allows.

use std::fs::File;
use std::io::{Read, Seek};
use std::time::{Duration, Instant};

/// Stands still while its thread is ready to run but has no CPU. Unlike CPU time, it counts sleeping and blocking.
pub(crate) struct Clock {
    /// Only Linux has it. Without it, this is the wall clock.
    scheduler_statistics: Option<File>,
}

impl Clock {
    /// With several threads the others work on while this one waits, so its waiting cannot be left out.
    pub fn new(has_one_thread: bool) -> Self {
        let is_known = has_one_thread && cfg!(target_os = "linux");
        let scheduler_statistics = is_known.then(|| File::open("/proc/thread-self/schedstat").ok()).flatten();
        Self { scheduler_statistics }
    }

    pub fn time<E>(&self, work: impl FnOnce() -> Result<(), E>) -> Result<Duration, E> {
        let (started, waited_before) = self.read();
        work()?;
        let (ended, waited) = self.read();
        // Never zero, since times are divided by each other.
        Ok((ended - started).saturating_sub(waited.saturating_sub(waited_before)).max(Duration::from_nanos(1)))
    }

    /// The time, and how long the thread has waited so far.
    fn read(&self) -> (Instant, Duration) {
        loop {
            let (waited, now) = (self.waited(), Instant::now());
            // Otherwise the thread lost its CPU between the readings, and they do not belong together.
            if self.waited() == waited {
                return (now, waited.unwrap_or_default());
            }
        }
    }

    /// The file has three numbers, of which the second is nanoseconds on a run queue.
    fn waited(&self) -> Option<Duration> {
        let (mut file, mut line) = (self.scheduler_statistics.as_ref()?, [0; 64]);
        let length = file.rewind().and_then(|()| file.read(&mut line)).ok()?;
        str::from_utf8(&line[..length]).ok()?.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
    }
}
