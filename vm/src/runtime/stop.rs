//! The flag that every loop polls, and the ways in which a host sets it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::thread::JoinHandle;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

const INTERRUPTED: u8 = 1;
const LATE: u8 = 2;
/// One thread of a launch has met a fault, so the others should stop.
pub(super) const FAULTED: u8 = 4;
/// An interrupt that the program may catch.
const CTRL_C: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    Interrupt,
    Deadline,
}

impl StopReason {
    #[inline]
    pub(super) fn of(flag: &AtomicU8) -> Option<Self> {
        match flag.load(Ordering::Relaxed) & !FAULTED {
            0 => None,
            LATE => Some(Self::Deadline),
            _ => Some(Self::Interrupt),
        }
    }
}

/// Sets the flag from any thread.
#[derive(Clone)]
pub struct Interrupter(Arc<AtomicU8>);

impl Interrupter {
    pub fn interrupt(&self) {
        self.0.fetch_or(INTERRUPTED, Ordering::Relaxed);
    }

    /// Interrupts only until the program calls [`Stop::take_ctrl_c`], after which it may go on.
    pub fn press_ctrl_c(&self) {
        self.0.fetch_or(CTRL_C, Ordering::Relaxed);
    }

    /// Whether anything has set it, a deadline included.
    #[inline]
    pub(super) fn is_set(&self) -> bool {
        StopReason::of(&self.0).is_some()
    }

    pub fn is_ctrl_c_pending(&self) -> bool {
        self.0.load(Ordering::Relaxed) & CTRL_C != 0
    }
}

/// While it has a reason, every loop ends at once.
#[derive(Default)]
pub struct Stop {
    pub(super) flag: Arc<AtomicU8>,
    timer: Option<(Arc<Timer>, JoinHandle<()>)>,
}

#[derive(Default)]
struct Timer {
    /// `LATE` changes only under this lock.
    alarm: Mutex<Alarm>,
    changed: Condvar,
}

#[derive(Default)]
struct Alarm {
    deadline: Option<Instant>,
    /// When the thread will next look by itself.
    waking: Option<Instant>,
    is_closing: bool,
}

impl Stop {
    #[inline]
    pub fn reason(&self) -> Option<StopReason> {
        StopReason::of(&self.flag)
    }

    /// One with the same flag, which this one's deadline sets.
    pub fn sibling(&self) -> Self {
        Self { flag: Arc::clone(&self.flag), timer: None }
    }

    pub fn interrupter(&self) -> Interrupter {
        Interrupter(Arc::clone(&self.flag))
    }

    pub fn clear_interrupt(&self) {
        self.flag.fetch_and(!(INTERRUPTED | CTRL_C), Ordering::Relaxed);
    }

    /// Whether Ctrl-C was pending. It no longer is.
    #[inline]
    pub fn take_ctrl_c(&self) -> bool {
        self.reason().is_some() && self.flag.fetch_and(!CTRL_C, Ordering::Relaxed) & CTRL_C != 0
    }

    /// The first deadline starts a thread, which sleeps until it is due.
    pub fn set_deadline(&mut self, deadline: Option<Instant>) -> io::Result<()> {
        if self.timer.is_none() && deadline.is_some() {
            let timer = Arc::<Timer>::default();
            let (watched, flag) = (Arc::clone(&timer), Arc::clone(&self.flag));
            let thread = std::thread::Builder::new().name("fajin-deadline".into()).spawn(move || watched.watch(&flag));
            self.timer = Some((timer, thread?));
        }
        let Some((timer, _)) = &self.timer else { return Ok(()) };
        let mut alarm = timer.alarm.lock();
        alarm.deadline = deadline;
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            self.flag.fetch_or(LATE, Ordering::Relaxed);
        } else {
            self.flag.fetch_and(!LATE, Ordering::Relaxed);
        }
        // Moving a deadline back, as each frame does, needs no system call.
        if deadline.is_some_and(|deadline| alarm.waking.is_none_or(|waking| deadline < waking)) {
            timer.changed.notify_one();
        }
        Ok(())
    }
}

impl Timer {
    fn watch(&self, flag: &AtomicU8) {
        let mut alarm = self.alarm.lock();
        while !alarm.is_closing {
            if alarm.deadline.take_if(|deadline| *deadline <= Instant::now()).is_some() {
                flag.fetch_or(LATE, Ordering::Relaxed);
            }
            alarm.waking = alarm.deadline;
            match alarm.waking {
                Some(waking) => _ = self.changed.wait_until(&mut alarm, waking),
                None => self.changed.wait(&mut alarm),
            }
        }
    }
}

impl Drop for Stop {
    fn drop(&mut self) {
        if let Some((timer, thread)) = self.timer.take() {
            timer.alarm.lock().is_closing = true;
            timer.changed.notify_one();
            _ = thread.join();
        }
    }
}
