//! Finds the errors of a program without launching any of its kernels.
//!
//! Each kernel is compiled for the arguments that its annotations describe, and `names` reads it and all other code for
//! names that mean nothing. A finding is an error only if it is certain. One that may come from a guessed argument, or
//! from state that the program sets later, is a warning.

mod dormant;
mod names;
mod overview;
mod survey;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::overview::Overview;
pub(crate) use self::survey::Survey;
use super::reload::Census;
use crate::python::value::Value;
use crate::source::Location;
use crate::taichi::kernel::{Kernel, Trial};
use crate::{Error, ErrorKind, Interp, Result, Warning};

/// A method is compiled for so many objects of each class. A game may have thousands, which are mostly alike.
const RECEIVERS: usize = 4;

pub struct Finding {
    /// Of the class `Warning` if it is one of the compiler's warnings.
    pub error: Error,
    /// False for a warning, and for an error that is not certain.
    pub is_error: bool,
}

impl Finding {
    fn of_warning(Warning { message, help, trace }: Warning) -> Self {
        let error = Error::new(ErrorKind::Warning, message).with_trace(trace);
        Self { error: help.into_iter().fold(error, Error::with_help), is_error: false }
    }

    fn place(&self) -> Option<&Location> {
        self.error.trace().iter().find(|location| !location.source.is_library)
    }

    /// Whether they are one fault, in two versions whose lines may have moved.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let outline = |it: &Self| it.place().map(|place| (place.function.clone(), place.text().to_owned()));
        (self.error.message(), outline(self)) == (other.error.message(), outline(other))
    }
}

/// In the order of the files and their lines. A fault that was found in several ways is left once.
fn tidy(mut findings: Vec<Finding>) -> Vec<Finding> {
    let place = |it: &Finding| it.place().map(|place| (place.source.path.clone(), place.span.start, place.span.end));
    let key = |it: &Finding| (place(it), it.error.message().to_owned());
    fajin_vm::sorting::sort_by(&mut findings, |a, b| (key(a), b.is_error).cmp(&(key(b), a.is_error)));
    findings.dedup_by(|later, earlier| key(later) == key(earlier));
    findings
}

impl Interp {
    /// Checks all the code that the program's globals lead to, as they are now.
    pub fn check_program(&mut self) -> Result<Vec<Finding>> {
        self.check_with(&Overview::of(self))
    }

    pub(super) fn check_with(&mut self, overview: &Overview) -> Result<Vec<Finding>> {
        let values = Census::of(self, &self.own_modules()).values;
        let (mut receivers, mut counts) = (FxHashMap::<_, Vec<&Value>>::default(), FxHashMap::<_, usize>::default());
        for value in &values {
            let Value::Instance(instance) = value else { continue };
            let count = counts.entry(Arc::as_ptr(&instance.class)).or_default();
            *count += 1;
            for name in
                if *count > RECEIVERS { Vec::new() } else { instance.class.member_names().into_iter().collect() }
            {
                receivers.entry(instance.class.lookup(&name).and_then(|it| it.address())).or_default().push(value);
            }
        }
        let (mut findings, mut read) = (Vec::new(), FxHashSet::default());
        for value in &values {
            let Some(function) = value.function().filter(|function| !function.code.source.is_library) else {
                continue;
            };
            let receivers =
                receivers.get(&value.address()).map_or(vec![None], |all| all.iter().copied().map(Some).collect());
            if let Some(kernel) = value.downcast::<Kernel>() {
                for receiver in receivers {
                    self.check_kernel(overview, value, kernel, receiver, &mut findings)?;
                }
            } else if read.insert(Arc::as_ptr(&function.code)) {
                // A func matters only if a kernel calls it, and is then read with that.
                let is_plain = matches!(value, Value::Function(_));
                let found = overview.reach(self, value, receivers[0])?.findings.into_iter();
                findings.extend(found.map(|it| Finding { is_error: it.is_error && is_plain, ..it }));
            }
        }
        Ok(tidy(findings))
    }

    fn check_kernel(
        &mut self,
        overview: &Overview,
        value: &Value,
        kernel: &Kernel,
        receiver: Option<&Value>,
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        let reach = overview.reach(self, value, receiver)?;
        let is_settled = !reach.is_unsettled;
        let mut compiles = kernel.is_compiled(self, receiver);
        let trial = if compiles { Trial::Guessed(None) } else { kernel.try_out(self, receiver)? };
        let failure = match trial {
            Trial::Exact(Ok(warnings)) => {
                compiles = true;
                findings.extend(warnings.into_iter().map(Finding::of_warning));
                None
            }
            Trial::Exact(Err(error)) => {
                let may_not_matter = overview.is_dormant(&kernel.signature.function.code);
                Some((is_settled && (!may_not_matter || error.kind() == ErrorKind::TaichiNameError), error))
            }
            Trial::Guessed(error) => error.map(|it| (it.kind() == ErrorKind::TaichiNameError && is_settled, it)),
        };
        if let Some((is_certain, error)) = failure {
            let is_error = is_certain || error.kind() == ErrorKind::TaichiSyntaxError;
            findings.push(Finding { error: kernel.signature.function.code.with_start(error), is_error });
        }
        // If it compiles, such a name is in code that is never reached.
        findings.extend(reach.findings.into_iter().map(|it| Finding { is_error: it.is_error && !compiles, ..it }));
        Ok(())
    }
}
