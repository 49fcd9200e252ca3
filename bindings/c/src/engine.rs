//! Making, entering, stopping and destroying engines, and loading their programs.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, TryLockError};
use std::time::{Duration, Instant};

use fajin::{Engine, Field, Interrupter, Kernel};

use crate::bound::is_in_a_call_of;
use crate::calls::CallMemory;
use crate::error::{Failure, FajinStatus, Result, guard};
use crate::foreign::{cleared, string};
use crate::handles::{Names, Registry};
use crate::host::Callbacks;
use crate::jobs::Jobs;
use crate::options::FajinOptions;

/// One program, with its kernels and fields. Engines share nothing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FajinEngine {
    pub id: u64,
}

pub(crate) struct State {
    pub engine: Engine,
    pub kernels: Names<Kernel>,
    pub fields: Names<Field>,
    pub call_memory: CallMemory,
}

struct Slot {
    /// Only ever tried, never waited for. A panic poisons it, and destroying the engine empties it.
    state: Mutex<Option<State>>,
    interrupter: Interrupter,
    jobs: Option<Arc<Jobs>>,
}

static ENGINES: Registry<Arc<Slot>> = Registry::new("engine", "it has been destroyed");

fn busy() -> Failure {
    let message = "the engine is at work: it cannot be used from its own callback, or by two threads at once";
    Failure::Library(FajinStatus::FAJIN_BUSY, message.into())
}

impl FajinEngine {
    fn slot(self) -> Result<Arc<Slot>> {
        let slot = ENGINES.read(self.id, Arc::clone)?;
        if is_in_a_call_of(self) { Err(busy()) } else { Ok(slot) }
    }

    /// Has the engine to itself while `work` runs.
    pub(crate) fn enter<T>(self, work: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let slot = self.slot()?;
        let mut state = slot.state.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => busy(),
            TryLockError::Poisoned(_) => Failure::Library(
                FajinStatus::FAJIN_INTERNAL_ERROR,
                "the engine has met a fault in fajin, and can only be destroyed".into(),
            ),
        })?;
        work(state.as_mut().ok_or_else(|| ENGINES.stale(self.id))?)
    }
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn fajin_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// For a process with a garbage collector that scans stacks, such as Mono's or Boehm's. From now on, a recursion that
/// outgrows its thread's stack goes on in a new thread, and not on a stack of fajin's own.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_never_switch_stacks() {
    fajin::never_switch_stacks();
}

/// Makes an engine with no program. `options` may be NULL. It starts no thread until a kernel needs one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_create_engine(
    options: *const FajinOptions,
    engine: Option<&mut MaybeUninit<FajinEngine>>,
) -> FajinStatus {
    guard(|| {
        let handle = cleared(engine, "engine")?;
        // SAFETY: the header's promise.
        let given = unsafe { FajinOptions::read(options) }?;
        // SAFETY: the header's promise, for the pointers in the options.
        let mut options = unsafe { given.to_rust() }?;
        let jobs = Jobs::of(&given)?.map(Arc::new);
        options.jobs = jobs.clone().map(|jobs| jobs as _);
        let engine = Engine::new(options, Callbacks::of(&given));
        let interrupter = engine.interrupter();
        let (kernels, fields) = (Names::new("kernel"), Names::new("field"));
        let state = Mutex::new(Some(State { engine, kernels, fields, call_memory: CallMemory::default() }));
        handle.id = ENGINES.add(Arc::new(Slot { state, interrupter, jobs }));
        Ok(())
    })
}

/// Ends the engine's threads, and frees its code and all memory that no tensor holds. No callback is called after it.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_destroy_engine(engine: FajinEngine) -> FajinStatus {
    guard(|| {
        let slot = engine.slot()?;
        let mut state = match slot.state.try_lock() {
            Ok(state) => state,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return Err(busy()),
        };
        ENGINES.remove(engine.id)?;
        slot.jobs.iter().for_each(|jobs| jobs.cancel());
        *state = None;
        Ok(())
    })
}

/// Loads a file of kernels, or a new version of it, by running its module scope.
///
/// `path` names it in messages, and its modules are looked for beside it. A new version keeps all the program's data,
/// and handles stay valid. It is refused, and the old one carries on, if it has a new error, if it no longer serves a
/// kernel or a field that the host has found, or if data would be lost. `fajin_reload` can allow that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_load(engine: FajinEngine, path: *const c_char, source: *const c_char) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let (path, source) = unsafe { (string(path, "path")?, string(source, "source")?) };
        engine.enter(|state| Ok(state.engine.load(path, source)?))
    })
}

/// Runs a whole program to its end, as `__main__`. Its kernels and fields can then be looked up.
///
/// If `source` is NULL, the program is read through `FajinOptions.access_file`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_run(engine: FajinEngine, path: *const c_char, source: *const c_char) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let path = unsafe { string(path, "path") }?;
        if source.is_null() {
            return engine.enter(|state| Ok(state.engine.run_file(path)?));
        }
        // SAFETY: the header's promise.
        let source = unsafe { string(source, "source") }?;
        engine.enter(|state| Ok(state.engine.run_source(path, source)?))
    })
}

/// Starts the numbers of `ti.random` again. Each kernel has a stream of its own, which a reload leaves where it is.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_seed_random(engine: FajinEngine, seed: u64) -> FajinStatus {
    guard(|| {
        engine.enter(|state| {
            state.engine.seed_random(seed);
            Ok(())
        })
    })
}

/// Once so many seconds have passed, and until another deadline is set, whatever runs fails with `FAJIN_TIMEOUT`.
///
/// `INFINITY` is no deadline. The first deadline starts a thread, which sleeps until it is due.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_set_deadline(engine: FajinEngine, seconds: f64) -> FajinStatus {
    guard(|| {
        if seconds.is_nan() {
            return Err(Failure::bad_argument("`seconds` is not a number"));
        }
        let wait = Duration::try_from_secs_f64(seconds.max(0.0)).ok();
        let deadline = wait.and_then(|wait| Instant::now().checked_add(wait));
        engine.enter(|state| Ok(state.engine.set_deadline(deadline)?))
    })
}

/// Makes the call that is running, or else the next one, fail with `FAJIN_INTERRUPTED`. The engine stays usable.
///
/// Any thread or callback may call it at any time, but a signal handler may not.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_interrupt(engine: FajinEngine) -> FajinStatus {
    guard(|| ENGINES.read(engine.id, |slot| slot.interrupter.interrupt()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::FajinStatus::*;
    use crate::error::fajin_last_error;

    /// C has no way to cause a panic, so this is tested from the inside.
    #[test]
    fn a_panic_is_a_status_and_leaves_an_engine_that_can_only_be_destroyed() {
        let mut engine = MaybeUninit::new(FajinEngine::default());
        // SAFETY: the options may be null.
        assert_eq!(unsafe { fajin_create_engine(std::ptr::null(), Some(&mut engine)) }, FAJIN_OK);
        // SAFETY: it was initialised from the start.
        let engine = unsafe { engine.assume_init() };

        assert_eq!(guard(|| engine.enter(|_| panic!("on purpose"))), FAJIN_INTERNAL_ERROR);
        // SAFETY: nothing fails on this thread while the error is in use.
        let message = unsafe { std::ffi::CStr::from_ptr((*fajin_last_error()).message) }.to_owned();
        assert_eq!(message, c"a fault in fajin: on purpose");
        assert_eq!(fajin_set_deadline(engine, 1.0), FAJIN_INTERNAL_ERROR);
        assert_eq!([fajin_destroy_engine(engine), fajin_destroy_engine(engine)], [FAJIN_OK, FAJIN_BAD_HANDLE]);
    }
}
