//! Launches an instance: converts arguments and results, and words what the running kernel reports.

use std::io;
use std::sync::Arc;

use fajin_vm::bytecode::Cause;
use fajin_vm::exec::MAX_CALL_DEPTH;
use fajin_vm::storage::{ScalarField, StorageError, View};
use fajin_vm::{Arguments, Fault, Observer, OutOfRange, Scalar, ScalarType};
use rustc_hash::FxHashSet;

use super::gradient::Watcher;
use super::instance::{Compiled, Instance};
use super::listing::Listing;
use crate::data::array::NumpyArray;
use crate::data::{Type, array_error, storage_error};
use crate::source::Location;
use crate::stage::{Detail, STRAY_ACCESS, Signature, Sites};
use crate::value::Value;
use crate::{Error, Host, Interp, Result, Warning, bail, error};

pub type Scalars = Vec<Scalar>;

impl Instance {
    #[inline]
    pub fn convert(
        &self,
        interp: &mut Interp,
        signature: &Signature,
        arguments: &[Value],
        scalars: &mut Scalars,
    ) -> Result<()> {
        for (position, (ty, argument)) in self.parameters.iter().zip(arguments).enumerate() {
            let Some(ty) = ty else { continue };
            convert(interp, ty, argument, scalars).map_err(|error| {
                let name = signature.parameter_name(position);
                error!(TaichiRuntimeTypeError, "the argument `{name}` must be {ty}: {}", error.message())
            })?;
        }
        Ok(())
    }

    /// Launches the instance's own code, or a variant of it.
    #[inline]
    pub(super) fn run(
        &self,
        interp: &mut Interp,
        compiled: &Compiled,
        scalars: &[Scalar],
        views: &[View],
        watcher: Option<&mut Watcher>,
    ) -> Result<()> {
        let Interp { host, runtime, kernels, here, profile, .. } = interp;
        if let Some(listings) = &mut kernels.launched {
            Listing::add(listings, &compiled.code, &self.sites, &kernels.code);
        }
        let caller = || here.as_ref().map(|(code, span)| code.locate(*span));
        let mut reporter = Reporter {
            sites: &self.sites,
            host: &mut **host,
            warned: &mut kernels.warned,
            caller: &caller,
            watcher,
            printed: Ok(()),
        };
        let outcome =
            runtime.launch(&compiled.code, Arguments { scalars, trees: &compiled.trees, views }, &mut reporter);
        if let Some(profile) = profile {
            profile.record(&compiled.code, &self.sites, runtime);
        }
        reporter.printed?;
        outcome.map_err(|fault| explain(interp, &self.sites, fault))
    }

    pub(super) fn warm_up(
        &self,
        interp: &mut Interp,
        compiled: &Compiled,
        scalars: &[Scalar],
        views: &[View],
    ) -> Result<()> {
        let outcome = interp.runtime.warm_up(&compiled.code, Arguments { scalars, trees: &compiled.trees, views });
        outcome.map_err(|fault| explain(interp, &self.sites, fault))
    }

    /// What the launch that has just ended returned.
    #[inline]
    pub fn results(&self, interp: &Interp, compiled: &Compiled, signature: &Signature) -> Value {
        let mut leaves = interp.runtime.results(&compiled.code).map(Value::from);
        let mut results = self.results.iter().map(|ty| ty.assemble(&mut leaves));
        if signature.returns_tuple() { Value::tuple(results) } else { results.next().unwrap_or_default() }
    }
}

#[inline]
fn convert(interp: &mut Interp, ty: &Type, argument: &Value, scalars: &mut Scalars) -> Result<()> {
    let mut push = |value: &Value, ty: ScalarType| match value {
        Value::Float(_) if !ty.is_float() => Err(value.expected("an integer")),
        _ => value.to_scalar(ty).map(|scalar| scalars.push(scalar)),
    };
    match ty {
        Type::Scalar(scalar) => push(argument, *scalar),
        _ if argument.is_number() => bail!(TypeError, "found a scalar"),
        Type::Matrix(shape, scalar)
            if let Some(NumpyArray { view }) = argument.downcast()
                && *shape.extents() == *view.shape() =>
        {
            if view.ty().is_float() && !scalar.is_float() {
                bail!(TypeError, "expected an integer, found `float`");
            }
            view.read(|cell| scalars.push(cell.cast(*scalar))).map_err(array_error)
        }
        Type::Struct(layout) if let Some(NumpyArray { view }) = argument.downcast() => {
            from_numbers(view, &layout.leaves, scalars)
        }
        _ => ty.flatten(interp, argument)?.iter().zip(ty.leaves()).try_for_each(|(leaf, scalar)| push(leaf, scalar)),
    }
}

/// A host gives a struct as one array of its members' numbers.
fn from_numbers(view: &View, leaves: &[ScalarType], scalars: &mut Scalars) -> Result<()> {
    if view.shape() != [leaves.len()] {
        bail!(TypeError, "expected its {} numbers, found an array of shape {:?}", leaves.len(), view.shape());
    }
    for (position, &ty) in leaves.iter().enumerate() {
        let number = view.get(&[position]).map_err(array_error)?;
        if !ty.is_float() && number.to_float().fract() != 0.0 {
            bail!(TypeError, "expected an integer, found {}", number.to_float());
        }
        scalars.push(number.cast(ty));
    }
    Ok(())
}

struct Reporter<'a, 'w> {
    sites: &'a Sites,
    host: &'a mut dyn Host,
    warned: &'a mut WarnedLines,
    caller: &'a dyn Fn() -> Option<Location>,
    /// It gets the prints whose sites come after the instance's own.
    watcher: Option<&'a mut Watcher<'w>>,
    /// The first failure to print. The launch still runs to its end.
    printed: io::Result<()>,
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

/// The lines that have had their one warning, each as its file and the byte at which it starts.
#[derive(Default)]
pub struct WarnedLines(FxHashSet<(usize, usize)>);

impl WarnedLines {
    fn warn_once(
        &mut self,
        host: &mut dyn Host,
        trace: Vec<Location>,
        help: &'static str,
        message: impl FnOnce() -> String,
    ) {
        let Some(Location { source, span, .. }) = trace.first() else { return };
        let line_start = source.text[..span.start as usize].rfind('\n').unwrap_or_default();
        if self.0.insert((Arc::as_ptr(source).addr(), line_start)) {
            host.warn(Warning { message: message(), help: Some(help), trace });
        }
    }
}

impl Interp {
    pub(super) fn warn_once(&mut self, trace: Vec<Location>, help: &'static str, message: &str) {
        self.kernels.warned.warn_once(&mut *self.host, trace, help, || message.into());
    }

    /// Reports an index that is out of range at module scope, as a kernel's would be.
    pub(crate) fn stray_on_host(&mut self, field: &ScalarField, index: &[i64]) -> Result<()> {
        if self.settings.debug {
            bail!(TaichiAssertionError, "{}", describe(field, index));
        }
        let trace = Vec::from_iter(self.location());
        self.kernels.warned.warn_once(&mut *self.host, trace, STRAY_ACCESS, || describe(field, index));
        Ok(())
    }
}

#[cold]
fn explain(interp: &Interp, sites: &Sites, fault: Fault) -> Error {
    match fault {
        Fault::Failed { cause, site, words } => match (cause, sites.detail(site)) {
            (Cause::DivisionByZero, _) => error!(TaichiRuntimeError, "integer division by zero"),
            (Cause::ZeroStep, _) => error!(TaichiRuntimeError, "the step of a range must not be zero"),
            (Cause::Assertion, Detail::Message(message)) => error!(TaichiAssertionError, "{}", message.render(&words)),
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
        Fault::Interrupted => interp.stop_error(),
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
