//! The process's one engine, and the rules by which threads and callbacks take turns with it.
//!
//! A thread takes the lock without the GIL, so the one that has the lock can always get the GIL. While the engine calls
//! back into Python it *lends* itself to that thread, whose calls then need no lock.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use fajin::{Engine, Options};
use fajin_process::Process;
use fajin_script::session::guest::Value;
use fajin_script::{Interp, Result};
use parking_lot::{Mutex, MutexGuard};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::host::SysStreams;
use crate::{collector, copies, display, errors, interrupt, names};

/// As for the command. A greater count is ignored, as one that is no number is.
const MOST_THREADS: usize = 1024;

static INTERP: LazyLock<Mutex<Interp>> = LazyLock::new(|| {
    let mut options = Options::default();
    options.threads = std::env::var("TI_CPU_MAX_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    options.threads.take_if(|count| count.get() > MOST_THREADS);
    let mut interp = Engine::new(options, Process::<SysStreams>::default()).into_interp();
    fajin_gui::install(&mut interp, &fajin_gui::Display::with_viewer(&display::VIEWER));
    interp.set_foreign_collector(collector::collect);
    interp.set_foreign_names(names::of_values);
    Mutex::new(interp)
});

#[derive(Clone, Copy)]
enum Turn {
    Outside,
    /// Python code can still run, as a finaliser or a stream's `write`.
    Inside,
    Lent(NonNull<Interp>),
}

thread_local! {
    static TURN: Cell<Turn> = const { Cell::new(Turn::Outside) };
}

/// Whether this process was forked while a thread that it does not have held the lock.
static IS_LOST: AtomicBool = AtomicBool::new(false);

pub fn after_fork(number: u64) {
    match INTERP.try_lock() {
        Some(mut interp) => interp.become_child(number),
        None => IS_LOST.store(true, Ordering::Relaxed),
    }
}

/// Puts the earlier turn back, even after a panic.
struct Restore(Turn);

impl Drop for Restore {
    fn drop(&mut self) {
        TURN.set(self.0);
    }
}

/// None if this thread is in the engine already, or if `lock` gives up.
#[inline]
fn take_turn<T>(
    lock: impl FnOnce() -> Option<MutexGuard<'static, Interp>>,
    work: impl FnOnce(&mut Interp) -> T,
) -> Option<T> {
    let earlier = Restore(TURN.replace(Turn::Inside));
    let work = |interp: &mut Interp| {
        collector::cancel_discount();
        work(interp)
    };
    match earlier.0 {
        Turn::Outside => lock().map(|mut interp| {
            interp.forget_location();
            work(&mut interp)
        }),
        // SAFETY: `lend` holds the only other reference further up this thread's stack, and is not using it. The
        // turn is `Inside` until this one ends, so there is no third.
        Turn::Lent(mut interp) => Some(work(unsafe { interp.as_mut() })),
        Turn::Inside => None,
    }
}

/// For what is quick. It keeps the GIL.
pub fn enter<T>(py: Python<'_>, work: impl FnOnce(&mut Interp) -> Result<T>) -> PyResult<T> {
    if IS_LOST.load(Ordering::Relaxed) {
        return Err(PyRuntimeError::new_err("this process was forked while fajin was in use; start it with `spawn`"));
    }
    let outcome = take_turn(|| Some(INTERP.lock_py_attached(py)), work);
    let outcome =
        outcome.ok_or_else(|| PyRuntimeError::new_err("fajin cannot be used while it prints or frees an object"))?;
    outcome.map_err(|error| errors::to_python(py, &error))
}

/// For what can be left undone. It waits for no other thread.
pub fn enter_if_idle<T>(work: impl FnOnce(&mut Interp) -> T) -> Option<T> {
    take_turn(|| INTERP.try_lock(), work)
}

/// For what may launch a kernel. Other threads run meanwhile, and Ctrl-C stops it.
pub fn enter_for_long<T: Send>(py: Python<'_>, work: impl FnOnce(&mut Interp) -> Result<T> + Send) -> PyResult<T> {
    let is_interruptible = matches!(TURN.get(), Turn::Outside) && interrupt::is_main_thread(py)?;
    let outcome = enter(py, |interp| {
        let listening = is_interruptible.then(|| interrupt::listen(interp));
        let outcome = py.detach(|| work(interp));
        drop(listening);
        if is_interruptible {
            interp.stop_flag().clear_interrupt();
        }
        outcome
    });
    // Python has seen the signal too, and would otherwise raise a second time.
    outcome.map_err(|error| py.check_signals().err().unwrap_or(error))
}

/// A name in one of the engine's modules.
pub fn member(py: Python<'_>, module: &str, name: &str) -> PyResult<Value> {
    enter(py, |interp| interp.module_member(module, name))
}

/// Runs Python code that may call the engine.
pub fn lend<T>(interp: &mut Interp, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
    let was_staging = copies::IS_STAGING.replace(interp.is_staging());
    let _earlier = Restore(TURN.replace(Turn::Lent(interp.into())));
    let outcome = Python::attach(|py| work(py).map_err(|error| errors::from_python(py, error)));
    copies::IS_STAGING.set(was_staging);
    outcome
}
