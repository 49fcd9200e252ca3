//! Reloads with a choice and a report, interfaces, and checks.
//!
//! Descriptions reach C only behind pointers, one at a time, so they can gain members.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use bumpalo::Bump;
use fajin::{Change, Discard, Finding, Outcome, Subject};

use self::FajinOutcome::*;
use self::FajinSubject::*;
use crate::engine::FajinEngine;
use crate::error::{FajinStatus, guard};
use crate::foreign::{c_string, choose, required, string};

/// What a reload may throw away.
#[repr(C)]
pub enum FajinDiscard {
    /// It is refused if any data cannot be kept.
    FAJIN_DISCARD_NOTHING = 0,
    /// Data that cannot be kept is as the new module scope left it. The rest is kept.
    FAJIN_DISCARD_WHAT_CANNOT_BE_KEPT,
    /// The new version starts afresh, and may be another program. It need only serve a declared interface.
    FAJIN_DISCARD_EVERYTHING,
}

#[repr(C)]
pub enum FajinSubject {
    FAJIN_SUBJECT_KERNEL = 0,
    /// A field or an ndarray, or a member of its structs.
    FAJIN_SUBJECT_FIELD,
    /// Any other value that the program has changed while it ran. It is listed only if it is not kept.
    FAJIN_SUBJECT_VARIABLE,
}

#[repr(C)]
pub enum FajinOutcome {
    FAJIN_KEPT = 0,
    FAJIN_ADDED,
    /// Only the old version had it, and it had no data.
    FAJIN_REMOVED,
    /// A kernel has other code, a field has its data in another type or layout, or the text gives a variable a new value.
    FAJIN_CHANGED,
    /// It has other indices, and the old data at those that both have.
    FAJIN_RESIZED,
    /// Its data is gone.
    FAJIN_DISCARDED,
}

/// One line of a reload's report.
#[repr(C)]
pub struct FajinChange {
    pub subject: FajinSubject,
    pub outcome: FajinOutcome,
    pub name: *const c_char,
    /// How or why, for a person to read. It may be empty.
    pub detail: *const c_char,
}

/// An error or a warning that a check has found. No string in it is NULL.
#[repr(C)]
pub struct FajinFinding {
    /// False for a warning, and for an error that may not happen.
    pub is_error: bool,
    /// The exception's class, such as "TaichiNameError", or "Warning".
    pub class_name: *const c_char,
    pub message: *const c_char,
    /// Empty if no line of the program is at fault.
    pub file: *const c_char,
    /// These two count from one, or are zero if there is no file. A column counts characters.
    pub line: usize,
    pub column: usize,
    /// All of that for a person to read, with the source.
    pub report: *const c_char,
}

/// The description lasts until it returns. It may use the engine.
pub type FajinChangeFn = Option<unsafe extern "C" fn(user_data: *mut c_void, change: *const FajinChange)>;

/// The description lasts until it returns. It may use the engine.
pub type FajinFindingFn = Option<unsafe extern "C" fn(user_data: *mut c_void, finding: *const FajinFinding)>;

fn describe_change(change: &Change, arena: &Bump) -> FajinChange {
    let subject = match change.subject {
        Subject::Kernel => FAJIN_SUBJECT_KERNEL,
        Subject::Field => FAJIN_SUBJECT_FIELD,
        _ => FAJIN_SUBJECT_VARIABLE,
    };
    let outcome = match change.outcome {
        Outcome::Kept => FAJIN_KEPT,
        Outcome::Added => FAJIN_ADDED,
        Outcome::Removed => FAJIN_REMOVED,
        Outcome::Resized => FAJIN_RESIZED,
        Outcome::Discarded => FAJIN_DISCARDED,
        _ => FAJIN_CHANGED,
    };
    FajinChange { subject, outcome, name: c_string(arena, &change.name), detail: c_string(arena, &change.detail) }
}

/// # Safety
/// The header's promise, for the callback.
unsafe fn visit_findings(findings: &[Finding], visit: FajinFindingFn, user_data: *mut c_void) {
    let (Some(visit), arena) = (visit, Bump::new()) else { return };
    for finding in findings {
        let texts = [&finding.class, &finding.message, &finding.file, &finding.to_string()];
        let ([class_name, message, file, report], (line, column)) =
            (texts.map(|it| c_string(&arena, it)), finding.start);
        let described = FajinFinding { is_error: finding.is_error, class_name, message, file, line, column, report };
        // SAFETY: the caller vouches for the callback, and all that the description points into outlasts the call.
        unsafe { visit(user_data, &described) };
    }
}

/// As `fajin_load`, with a choice of what may be thrown away, and a report.
///
/// If it succeeds, it visits each kernel and field of either version, and then the warnings of the new one. Either
/// callback may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_reload(
    engine: FajinEngine,
    path: *const c_char,
    source: *const c_char,
    discard: MaybeUninit<FajinDiscard>,
    visit_change: FajinChangeFn,
    visit_finding: FajinFindingFn,
    user_data: *mut c_void,
) -> FajinStatus {
    guard(|| {
        const CHOICES: &[Discard] = &[Discard::Nothing, Discard::WhatCannotBeKept, Discard::Everything];
        // SAFETY: the header's promise.
        let (path, source, discard) =
            unsafe { (string(path, "path")?, string(source, "source")?, choose(&discard, CHOICES, "FajinDiscard")?) };
        let (report, arena) = (engine.enter(|state| Ok(state.engine.reload(path, source, discard)?))?, Bump::new());
        for (change, visit) in report.changes.iter().filter_map(|change| Some((change, visit_change?))) {
            // SAFETY: the header's promise, and all that the description points into outlasts the call.
            unsafe { visit(user_data, &describe_change(change, &arena)) };
        }
        // SAFETY: the header's promise.
        unsafe { visit_findings(&report.findings, visit_finding, user_data) };
        Ok(())
    })
}

/// Says what every version of the program must have, in place of any earlier declaration.
///
/// `source` is a Taichi file of stubs: kernels and functions whose bodies do not matter, and fields and ndarrays whose
/// extents do not. It fails, and declares nothing, if the program that is loaded does not serve it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_declare_interface(engine: FajinEngine, source: *const c_char) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let source = unsafe { string(source, "source") }?;
        engine.enter(|state| Ok(state.engine.declare_interface(source)?))
    })
}

/// Lets a new version change or drop a kernel or a field that the host has found, until it is found again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_stop_using(engine: FajinEngine, name: *const c_char) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise.
        let name = unsafe { string(name, "name") }?;
        engine.enter(|state| Ok(state.engine.stop_using(name)?))
    })
}

/// Visits the errors and warnings of a file, and leaves the engine's own program as it is. It launches no kernel.
///
/// It gives `FAJIN_OK` whatever it finds, unless the check is cut short.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_check(
    engine: FajinEngine,
    path: *const c_char,
    source: *const c_char,
    visit: FajinFindingFn,
    user_data: *mut c_void,
) -> FajinStatus {
    guard(|| {
        required(visit, "visit")?;
        // SAFETY: the header's promise.
        let (path, source) = unsafe { (string(path, "path")?, string(source, "source")?) };
        let findings = engine.enter(|state| Ok(state.engine.check(path, source)?))?;
        // SAFETY: the header's promise.
        unsafe { visit_findings(&findings, visit, user_data) };
        Ok(())
    })
}
