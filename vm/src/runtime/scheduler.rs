//! A persistent work-stealing pool.
//!
//! A job is a range of chunk numbers. A thread halves the range that it holds until one chunk is left, and puts
//! the upper halves in its deque, so a thief takes the largest piece and there is no shared counter. Workers
//! hold a read lock on the job while they work on it, so taking the write lock is how the launcher waits for them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam::deque::{Steal, Stealer, Worker};
use crossbeam::utils::{Backoff, CachePadded};
use parking_lot::{Condvar, Mutex, RwLock};

/// Launches tend to come in bursts, and waking a thread takes about this long.
const SPIN_BEFORE_SLEEP: Duration = Duration::from_micros(100);

/// Called once on each thread that joins in, with its number and the chunks that it gets.
type Work<'a> = dyn Fn(usize, &mut dyn Iterator<Item = u64>) + Sync + 'a;

pub(super) struct Pool {
    shared: Arc<Shared>,
    own_deque: Worker<Range<u64>>,
    /// The deques of the workers, until the first job starts them.
    unstarted: Vec<Worker<Range<u64>>>,
    workers: Vec<JoinHandle<()>>,
}

struct Shared {
    stealers: Vec<Stealer<Range<u64>>>,
    job: RwLock<Option<&'static Work<'static>>>,
    jobs_posted: CachePadded<AtomicU64>,
    closing: AtomicBool,
    sleep: Mutex<()>,
    wake: Condvar,
}

impl Pool {
    pub fn new(threads: usize) -> Self {
        let own_deque = Worker::new_lifo();
        let unstarted: Vec<_> = (1..threads).map(|_| Worker::new_lifo()).collect();
        let shared = Shared {
            stealers: [&own_deque].into_iter().chain(&unstarted).map(Worker::stealer).collect(),
            job: RwLock::new(None),
            jobs_posted: CachePadded::default(),
            closing: AtomicBool::new(false),
            sleep: Mutex::new(()),
            wake: Condvar::new(),
        };
        Self { shared: Arc::new(shared), own_deque, unstarted, workers: Vec::new() }
    }

    /// Shares `0..chunks` among the threads, and returns when none is in `work` any more. The caller is thread 0.
    pub fn run(&mut self, chunks: u64, work: &Work<'_>) {
        for (number, deque) in (1..).zip(self.unstarted.drain(..)) {
            let shared = Arc::clone(&self.shared);
            // If the system refuses a thread, the others do its share.
            let worker =
                std::thread::Builder::new().name("fajin-worker".into()).spawn(move || shared.serve(number, &deque));
            self.workers.extend(worker.ok());
        }
        let mut own = Chunks { shared: &self.shared, deque: &self.own_deque, number: 0 };
        let first = own.split(0..chunks);

        struct Posted<'a>(&'a Shared);
        impl Drop for Posted<'_> {
            fn drop(&mut self) {
                let waiting = Instant::now();
                while self.0.job.is_locked() && waiting.elapsed() < SPIN_BEFORE_SLEEP {
                    std::hint::spin_loop();
                }
                *self.0.job.write() = None;
            }
        }
        let _posted = Posted(&self.shared);
        // SAFETY: workers use the reference only under the read lock, and `_posted` takes it back under the write
        // lock before this function returns or unwinds.
        *self.shared.job.write() = Some(unsafe { std::mem::transmute::<&Work<'_>, &'static Work<'static>>(work) });
        self.shared.announce();
        work(0, &mut std::iter::once(first).chain(own));
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.closing.store(true, Ordering::Relaxed);
        self.shared.announce();
        // A worker's panic has already been reported.
        self.workers.drain(..).for_each(|worker| _ = worker.join());
    }
}

impl Shared {
    fn announce(&self) {
        self.jobs_posted.fetch_add(1, Ordering::Release);
        // A worker checks the count under this lock before it sleeps, so it cannot miss the notification.
        drop(self.sleep.lock());
        self.wake.notify_all();
    }

    fn serve(&self, number: usize, deque: &Worker<Range<u64>>) {
        let mut seen = 0;
        loop {
            let is_idle = || self.jobs_posted.load(Ordering::Acquire) == seen;
            let idle_since = Instant::now();
            while is_idle() && idle_since.elapsed() < SPIN_BEFORE_SLEEP {
                std::hint::spin_loop();
            }
            if is_idle() {
                self.wake.wait_while(&mut self.sleep.lock(), |_| is_idle());
            }
            seen = self.jobs_posted.load(Ordering::Acquire);
            if self.closing.load(Ordering::Relaxed) {
                return;
            }
            if let Some(work) = *self.job.read() {
                work(number, &mut Chunks { shared: self, deque, number });
            }
        }
    }
}

/// One thread's supply of chunks.
struct Chunks<'a> {
    shared: &'a Shared,
    deque: &'a Worker<Range<u64>>,
    number: usize,
}

impl Chunks<'_> {
    fn split(&mut self, mut range: Range<u64>) -> u64 {
        while range.end - range.start > 1 {
            let middle = range.start.midpoint(range.end);
            self.deque.push(middle..range.end);
            range.end = middle;
        }
        range.start
    }

    fn steal(&self) -> Option<Range<u64>> {
        let (before, after) = self.shared.stealers.split_at(self.number);
        // A deque is empty for a moment while its owner splits a range, so look a few times.
        let backoff = Backoff::new();
        let mut empty_rounds = 0;
        while empty_rounds < 3 {
            match after[1..].iter().chain(before).map(Stealer::steal).collect() {
                Steal::Success(range) => return Some(range),
                Steal::Empty => empty_rounds += 1,
                Steal::Retry => {}
            }
            backoff.spin();
        }
        None
    }
}

impl Iterator for Chunks<'_> {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        let range = self.deque.pop().or_else(|| self.steal())?;
        Some(self.split(range))
    }
}

impl Drop for Chunks<'_> {
    /// Work that stops early must not leave chunks for the next job.
    fn drop(&mut self) {
        while self.deque.pop().is_some() {}
    }
}
