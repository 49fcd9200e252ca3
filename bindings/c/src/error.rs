//! Turns failures and panics into a status, and keeps each thread's latest error for C to read.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bumpalo::Bump;

use self::FajinStatus::*;
use crate::foreign::c_string;

/// How a function ended. After any but `FAJIN_OK`, `fajin_last_error` says more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FajinStatus {
    FAJIN_OK = 0,
    /// The program raised an exception, or the engine refused a request.
    FAJIN_ERROR,
    /// The deadline has passed.
    FAJIN_TIMEOUT,
    /// `fajin_interrupt` stopped it.
    FAJIN_INTERRUPTED,
    /// An argument makes no sense, such as a NULL pointer or an unknown enumerator.
    FAJIN_BAD_ARGUMENT,
    /// A handle is zero, stale or another engine's.
    FAJIN_BAD_HANDLE,
    /// The engine is at work: this call came from one of its callbacks, or from a second thread.
    FAJIN_BUSY,
    /// A fault in fajin. The engine that met it can only be destroyed.
    FAJIN_INTERNAL_ERROR,
}

/// What went wrong. No string in it is NULL.
#[repr(C)]
pub struct FajinError {
    pub status: FajinStatus,
    /// The exception's class, such as "TaichiTypeError".
    pub class_name: *const c_char,
    /// What is wrong, with no position.
    pub message: *const c_char,
    /// Empty if no line of the program is at fault.
    pub file: *const c_char,
    /// Counted from one, or zero if there is no file.
    pub line: usize,
    /// All of that for a person to read, with the source and the calls that led there.
    pub report: *const c_char,
    /// Whether the program ended with `exit()` and gave no message.
    pub has_exit_status: bool,
    pub exit_status: i64,
}

pub(crate) enum Failure {
    Engine(fajin::Error),
    Library(FajinStatus, String),
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl From<fajin::Error> for Failure {
    fn from(error: fajin::Error) -> Self {
        Self::Engine(error)
    }
}

impl Failure {
    pub fn bad_argument(message: impl Into<String>) -> Self {
        Self::Library(FAJIN_BAD_ARGUMENT, message.into())
    }

    fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let reason = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref().copied());
        Self::Library(FAJIN_INTERNAL_ERROR, format!("a fault in fajin: {}", reason.unwrap_or("it panicked")))
    }

    fn describe(&self, texts: &Bump) -> FajinError {
        let (status, class, message, engine_error) = match self {
            Self::Engine(error) => {
                let status = match error.class() {
                    "TimeoutError" => FAJIN_TIMEOUT,
                    "KeyboardInterrupt" => FAJIN_INTERRUPTED,
                    _ => FAJIN_ERROR,
                };
                (status, error.class(), error.message(), Some(error))
            }
            Self::Library(status @ (FAJIN_BAD_ARGUMENT | FAJIN_BAD_HANDLE), message) => {
                (*status, "ValueError", message.as_str(), None)
            }
            Self::Library(status, message) => (*status, "RuntimeError", message.as_str(), None),
        };
        let (file, line) = engine_error.and_then(fajin::Error::position).unwrap_or_default();
        let report = engine_error.map_or_else(|| format!("error[{class}]: {message}"), ToString::to_string);
        let exit_status = engine_error.and_then(fajin::Error::exit_status);
        let [class_name, message, file, report] = [class, message, file, &report].map(|text| c_string(texts, text));
        let (has_exit_status, exit_status) = (exit_status.is_some(), exit_status.unwrap_or(0));
        FajinError { status, class_name, message, file, line, report, has_exit_status, exit_status }
    }

    #[cold]
    fn record(self) -> FajinStatus {
        let texts = Bump::new();
        let error = self.describe(&texts);
        let status = error.status;
        // A thread that is ending has lost its storage, and then gets only the status.
        _ = LATEST.try_with(|latest| latest.replace(Some((error, texts))));
        status
    }
}

thread_local! {
    /// An error, and the memory of its strings.
    static LATEST: RefCell<Option<(FajinError, Bump)>> = const { RefCell::new(None) };
}

/// The body of each function that can fail.
pub(crate) fn guard(work: impl FnOnce() -> Result<()>) -> FajinStatus {
    catch_unwind(AssertUnwindSafe(|| work().map_or_else(Failure::record, |()| FAJIN_OK)))
        .unwrap_or_else(|payload| Failure::of_panic(&*payload).record())
}

/// The latest failure on this thread, which lasts until its next one. Never NULL: before any, its status is `FAJIN_OK`.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_last_error() -> *const FajinError {
    const EMPTY: *const c_char = c"".as_ptr();
    const NONE: &FajinError = &FajinError {
        status: FAJIN_OK,
        class_name: EMPTY,
        message: EMPTY,
        file: EMPTY,
        line: 0,
        report: EMPTY,
        has_exit_status: false,
        exit_status: 0,
    };
    let latest = LATEST.try_with(|latest| latest.borrow().as_ref().map(|(error, _)| &raw const *error));
    latest.ok().flatten().unwrap_or(NONE)
}
