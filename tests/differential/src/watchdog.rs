//! Interrupts a launch that does not end, as one with a wrong loop test may not.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fajin_vm::Interrupter;

/// Far longer than any generated kernel takes, even under emulation.
const LIMIT: Duration = Duration::from_secs(30);

pub struct Watchdog(Arc<Mutex<Option<(Instant, Interrupter)>>>);

impl Watchdog {
    pub fn start() -> Self {
        let watchdog = Self(Arc::default());
        let watched = Arc::downgrade(&watchdog.0);
        std::thread::spawn(move || {
            while let Some(watched) = watched.upgrade() {
                let late = watched.lock().unwrap().take_if(|(started, _)| started.elapsed() > LIMIT);
                late.inspect(|(_, interrupter)| interrupter.interrupt());
                std::thread::sleep(Duration::from_secs(1));
            }
        });
        watchdog
    }

    pub fn guard<T>(&self, interrupter: Interrupter, launch: impl FnOnce() -> T) -> T {
        *self.0.lock().unwrap() = Some((Instant::now(), interrupter));
        let outcome = launch();
        *self.0.lock().unwrap() = None;
        outcome
    }
}
