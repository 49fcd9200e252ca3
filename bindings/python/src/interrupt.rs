//! Ctrl-C. Python's handler only sets a flag that a kernel never reads, so ours goes in front of it.
//!
//! That is only for the handler that raises `KeyboardInterrupt`. A program's own may return, so its launch must finish.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use fajin_script::Interp;
use fajin_vm::Interrupter;
use pyo3::prelude::*;

static INTERRUPTER: OnceLock<Interrupter> = OnceLock::new();
/// Whether the main thread, which alone gets a `KeyboardInterrupt`, is in the engine.
static IS_LISTENING: AtomicBool = AtomicBool::new(false);

pub fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    thread_local!(static IS_MAIN: Cell<Option<bool>> = const { Cell::new(None) });
    if IS_MAIN.get().is_none() {
        IS_MAIN.set(Some(crate::bridge(py)?.call_method0("is_main_thread")?.extract()?));
    }
    Ok(IS_MAIN.get() == Some(true))
}

pub struct Listening;

pub fn listen(interp: &Interp) -> Listening {
    INTERRUPTER.get_or_init(|| interp.stop_flag().interrupter());
    #[cfg(unix)]
    handler::keep_in_front();
    IS_LISTENING.store(true, Ordering::Release);
    Listening
}

impl Drop for Listening {
    fn drop(&mut self) {
        IS_LISTENING.store(false, Ordering::Release);
    }
}

#[cfg(unix)]
mod handler {
    use std::cell::Cell;
    use std::ffi::c_int;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::{Duration, Instant};

    use pyo3::prelude::*;

    use super::{INTERRUPTER, IS_LISTENING};

    static PYTHONS: AtomicUsize = AtomicUsize::new(0);

    extern "C" fn on_signal(signal: c_int) {
        if let Some(interrupter) = INTERRUPTER.get().filter(|_| IS_LISTENING.load(Ordering::Acquire)) {
            interrupter.interrupt();
        }
        // SAFETY: this is installed only after the address of a handler of this type has been stored.
        unsafe { std::mem::transmute::<usize, extern "C" fn(c_int)>(PYTHONS.load(Ordering::SeqCst))(signal) }
    }

    fn raises_keyboard_interrupt(py: Python<'_>) -> PyResult<bool> {
        // `signal` wraps this in Python code, which would run a pending handler and lose what that raises.
        let signal = py.import("_signal")?;
        Ok(signal.call_method1("getsignal", (libc::SIGINT,))?.is(signal.getattr("default_int_handler")?))
    }

    /// `signal.signal` puts Python's back, as Jupyter does for each cell. Asking costs about as much as a launch.
    pub fn keep_in_front() {
        thread_local!(static ASKED: Cell<Option<Instant>> = const { Cell::new(None) });
        if ASKED.get().is_some_and(|asked| asked.elapsed() < Duration::from_micros(100)) {
            return;
        }
        ASKED.set(Some(Instant::now()));
        let ours = on_signal as extern "C" fn(c_int) as usize;
        // SAFETY: zeros are a valid `sigaction`, and the new handler only touches atomics before it calls the old one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGINT, std::ptr::null(), &mut action);
            let is_plain = action.sa_flags & libc::SA_SIGINFO == 0
                && ![libc::SIG_DFL, libc::SIG_IGN, ours].contains(&action.sa_sigaction);
            // Only ever one handler is put behind ours: a later one might itself call ours.
            let first = PYTHONS.load(Ordering::SeqCst);
            if is_plain
                && (first == 0 || first == action.sa_sigaction)
                && Python::attach(raises_keyboard_interrupt).unwrap_or(false)
            {
                PYTHONS.store(std::mem::replace(&mut action.sa_sigaction, ours), Ordering::SeqCst);
                libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut());
            }
        }
    }
}
