//! Words what a running kernel reports: its prints, its warnings and its faults.

use std::io;
use std::sync::Arc;

use fajin_vm::bytecode::Cause;
use fajin_vm::exec::MAX_CALL_DEPTH;
use fajin_vm::storage::{ScalarField, StorageError};
use fajin_vm::{Fault, Observer, OutOfRange, Stop};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::gradient::Watcher;
use crate::source::Location;
use crate::taichi::data::{array_error, storage_error};
use crate::taichi::stage::{Detail, STRAY_ACCESS, Sites};
use crate::{Error, Host, Interp, Result, Warning, bail, error};

pub(super) struct Reporter<'a, 'w> {
    pub sites: &'a Sites,
    pub host: &'a mut dyn Host,
    pub warned: &'a WarnedLines,
    pub caller: &'a dyn Fn() -> Option<Location>,
    /// It gets the prints whose sites come after the instance's own.
    pub watcher: Option<&'a mut Watcher<'w>>,
    /// The first failure to print. The launch still runs to its end.
    pub printed: io::Result<()>,
}

impl Observer for Reporter<'_, '_> {
    fn print(&mut self, site: u32, words: &[u64]) {
        if let Some((watcher, probe)) = self.watcher.as_mut().zip(site.checked_sub(self.sites.count())) {
            return watcher.observe(probe as usize, words);
        }
        match self.sites.detail(site) {
            Detail::Message(message) if self.printed.is_ok() => self.printed = self.host.print(&message.render(words)),
            Detail::Warning(message, help) => self.warn(site, help, || message.render(words)),
            _ => {}
        }
    }

    fn has_failed(&self) -> bool {
        self.printed.is_err()
    }

    fn out_of_range(&mut self, report: &OutOfRange) {
        self.warn(report.site, STRAY_ACCESS, || describe_report(self.sites, report));
    }
}

impl Reporter<'_, '_> {
    fn warn(&mut self, site: u32, help: &'static str, message: impl FnOnce() -> String) {
        let trace = self.sites.trace(site).into_iter().chain((self.caller)()).collect();
        self.warned.warn_once(self.host, trace, help, message);
    }
}

/// The lines that have had their one warning of a kind, each as its file, the byte at which it starts, and the help.
#[derive(Clone, Default)]
pub struct WarnedLines {
    lines: Arc<Mutex<FxHashSet<Warned>>>,
    /// Present while the warnings go here, and not to the host.
    held: Option<Arc<Mutex<Vec<Warning>>>>,
}

type Warned = (usize, usize, &'static str);

impl WarnedLines {
    fn warn_once(
        &self,
        host: &mut dyn Host,
        trace: Vec<Location>,
        help: &'static str,
        message: impl FnOnce() -> String,
    ) {
        let Some(Location { source, span, .. }) = trace.first() else { return };
        let line_start = source.text[..span.start as usize].rfind('\n').unwrap_or_default();
        let is_new = self.lines.lock().insert((Arc::as_ptr(source).addr(), line_start, help));
        if is_new {
            let warning = Warning { message: message(), help: Some(help), trace };
            match &self.held {
                Some(held) => held.lock().push(warning),
                None => host.warn(warning),
            }
        }
    }
}

impl Interp {
    /// Gives the warnings of some work in place of showing them. Their lines may warn again later.
    pub(crate) fn holding_warnings<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<Warning>) {
        let held = Arc::<Mutex<Vec<Warning>>>::default();
        let holding = WarnedLines { held: Some(held.clone()), ..WarnedLines::default() };
        let outer = std::mem::replace(&mut self.taichi.kernels.warned, holding);
        let outcome = work(self);
        self.taichi.kernels.warned = outer;
        (outcome, std::mem::take(&mut held.lock()))
    }

    pub(crate) fn warn_once(&mut self, trace: Vec<Location>, help: &'static str, message: &str) {
        self.taichi.kernels.warned.warn_once(&mut *self.host, trace, help, || message.into());
    }

    /// Reports an index that is out of range at module scope, as a kernel's would be.
    pub(crate) fn stray_on_host(&mut self, field: &ScalarField, index: &[i64]) -> Result<()> {
        if self.taichi.settings.debug {
            bail!(TaichiAssertionError, "{}", describe(field, index));
        }
        let trace = Vec::from_iter(self.location());
        self.taichi.kernels.warned.warn_once(&mut *self.host, trace, STRAY_ACCESS, || describe(field, index));
        Ok(())
    }
}

#[cold]
pub(super) fn explain(stop: &Stop, sites: &Sites, fault: Fault) -> Error {
    match fault {
        Fault::Failed { cause, site, words } => match (cause, sites.detail(site)) {
            (Cause::DivisionByZero, _) => error!(TaichiRuntimeError, "integer division by zero"),
            (Cause::ZeroStep, _) => error!(TaichiRuntimeError, "the step of a range must not be zero"),
            (Cause::Assertion, Detail::Message(message)) => error!(TaichiAssertionError, "{}", message.render(&words)),
            (Cause::Assertion, Detail::For { .. }) => crate::taichi::stage::range_too_wide(),
            (Cause::Assertion, _) => error!(TaichiAssertionError, "an assertion failed"),
        }
        .with_trace(sites.trace(site)),
        Fault::OutOfRange(report) => {
            error!(TaichiAssertionError, "{}", describe_report(sites, &report)).with_trace(sites.trace(report.site))
        }
        Fault::TooDeep { site } => error!(TaichiRuntimeError, "recursion went more than {MAX_CALL_DEPTH} calls deep")
            .with_trace(sites.trace(site)),
        Fault::Storage { site, error } => match sites.detail(site) {
            Detail::Access(_, name) => storage_error(name, error),
            _ => error.into(),
        }
        .with_trace(sites.trace(site)),
        Fault::Tape { site, error } => match error {
            StorageError::OverBudget { limit, .. } => {
                error!(TaichiRuntimeError, "the tape, which holds what gradients and long vectors need, has reached the memory cap of {limit} bytes")
            }
            StorageError::OutOfRange => error!(TaichiRuntimeError, "the gradient tape cannot hold 2**31 values"),
            _ => error!(TaichiRuntimeError, "the gradient tape cannot grow: {error}"),
        }
        .with_trace(sites.trace(site)),
        Fault::Destroyed { .. } => error!(TaichiRuntimeError, "the kernel uses a field that has been destroyed"),
        Fault::DestroyedView => array_error(StorageError::Destroyed),
        Fault::Interrupted => Error::stopped_by(stop),
        Fault::NoNativeCode(reason) => error!(TaichiRuntimeError, "cannot run the kernel as native code: {reason}"),
        Fault::Mismatch => error!(TaichiRuntimeError, "the kernel was compiled for other arguments or fields"),
    }
}

fn describe_report(sites: &Sites, report: &OutOfRange) -> String {
    match sites.detail(report.site) {
        Detail::Access(field, _) => describe(field, &field.index_of(report)),
        Detail::ArrayAccess { parameter, rank } => describe_in_array(parameter.as_deref(), *rank, report),
        _ => "an index is out of range".into(),
    }
}

fn describe_in_array(parameter: Option<&str>, rank: usize, report: &OutOfRange) -> String {
    let (index, shape): (Vec<_>, Vec<_>) =
        report.indices.iter().take(rank).map(|(at, axis)| (*at, axis.extent)).unzip();
    let array = parameter.map_or("an array".into(), |name| format!("the array `{name}`"));
    if index.iter().zip(&shape).all(|(&at, &extent)| u32::try_from(at).is_ok_and(|at| at < extent)) {
        return format!("the index of a vector or matrix is out of range, in element {index:?} of {array}");
    }
    format!("index {index:?} is out of range for {array} of shape {shape:?}")
}

fn describe(field: &ScalarField, index: &[i64]) -> String {
    let (shape, origin) = (field.shape(), field.origin());
    let offset = if origin.iter().any(|&first| first != 0) { format!(" and offset {origin:?}") } else { String::new() };
    if field.get(index).is_ok() {
        return format!("the index of a vector or matrix is out of range, in the field's element {index:?}");
    }
    format!("index {index:?} is out of range for a field of shape {shape:?}{offset}")
}
