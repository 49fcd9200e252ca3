//! Finds out whether a loop with atomics is quicker on one thread. Alone it needs no locks and no private copies, and no
//! cache line passes between cores; only a trial can tell whether that outweighs the other threads.
//!
//! The way that was slower is tried again now and then, ever more rarely, so trials take a small share of the time.

use parking_lot::Mutex;

use crate::bytecode::{Inst, VerifiedTask};

/// By how much the wait for the next trial grows.
const BACKOFF: f32 = 4.0;
/// In the end, a trial comes after this many times as long as it should take.
const MOST_PATIENCE: f32 = 1024.0;

pub(super) struct Contention(Mutex<Record>);

/// Times are in nanoseconds for one iteration, by the clock.
#[derive(Clone, Copy, Default)]
struct Record {
    /// Times from one tier say nothing of the other.
    is_native: bool,
    alone: Option<f32>,
    shared: Option<f32>,
    /// The sum of the times since the last trial.
    waited: f32,
    trials: i32,
}

impl Contention {
    /// `None` if threads that share the task never wait for each other.
    pub fn of(task: &VerifiedTask) -> Option<Self> {
        let may_wait =
            |inst: &Inst| matches!(inst, Inst::Atomic { .. } | Inst::Activate { .. } | Inst::Deactivate { .. });
        task.insts().iter().any(may_wait).then(|| Self(Mutex::default()))
    }

    /// Either `wanted` or one.
    pub fn threads(&self, wanted: usize) -> usize {
        if wanted > 1 && self.0.lock().runs_alone(wanted) { 1 } else { wanted }
    }

    pub fn note(&self, threads: usize, is_native: bool, nanoseconds: f32) {
        self.0.lock().note(threads, is_native, nanoseconds);
    }
}

impl Record {
    fn runs_alone(&mut self, threads: usize) -> bool {
        let Some(shared) = self.shared else { return false };
        let alone = self.alone.unwrap_or(shared * threads as f32);
        // The more threads there are, the longer a frame that a trial spoils.
        let patience = (threads as f32 / 2.0 * BACKOFF.powi(self.trials)).min(MOST_PATIENCE);
        let is_trial = self.waited >= patience * alone.max(shared);
        if is_trial {
            (self.waited, self.trials) = (0.0, self.trials.saturating_add(1));
        }
        (alone < shared) != is_trial
    }

    fn note(&mut self, threads: usize, is_native: bool, nanoseconds: f32) {
        if is_native != self.is_native {
            // Part of this launch may have been interpreted.
            return *self = Self { is_native, ..Self::default() };
        }
        *if threads == 1 { &mut self.alone } else { &mut self.shared } = Some(nanoseconds);
        self.waited += nanoseconds;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time of many launches, as a multiple of what the better way would have taken.
    fn overhead(record: &mut Record, threads: usize, alone: f32, shared: f32) -> f32 {
        let launch = |_| {
            let (threads, time) = if record.runs_alone(threads) { (1, alone) } else { (threads, shared) };
            record.note(threads, false, time);
            time
        };
        (0..20_000).map(launch).sum::<f32>() / 20_000.0 / alone.min(shared)
    }

    #[test]
    fn settles_on_the_quicker_way_and_follows_a_change() {
        for threads in [2, 8, 64] {
            let mut record = Record::default();
            assert!(overhead(&mut record, threads, threads as f32, 1.0) < 1.02);
            assert!(overhead(&mut record, threads, 1.0, 100.0) < 1.02);
        }
        let mut record = Record::default();
        assert!(overhead(&mut record, 4, 1.0, 3.0) < 1.02);
        assert!(overhead(&mut record, 4, 1.0, 0.5) < 1.2);
    }
}
