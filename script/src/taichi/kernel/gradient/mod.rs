//! The derivatives of an instance. They are made from the very steps that its own code was made from, so a gradient
//! never sees other globals than its primal did, and they take the same arguments.

mod recording;
mod validation;

use std::sync::Arc;

use fajin_compiler::{self as ir, Finished, Overwrite};
use parking_lot::Mutex;

pub use self::recording::RECORDING;
pub(crate) use self::recording::Recording;
pub(super) use self::validation::Watcher;
use super::compiled::{Compiled, compiler_error};
use super::instance::Instance;
use crate::taichi::data::Derivative;
use crate::taichi::stage::Differentiable;
use crate::{Error, Interp, Result, error};

const OVERWRITE_HELP: &str = "keep each value in a cell of its own, for example with an axis for time; \
    `ti.ad.Tape(validation=True)` also finds such writes in other kernels";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Reverse,
    Forward,
    /// The primal, which also reports the cells that `Reverse` will read and those that it writes itself.
    Validation,
}

pub(super) struct Variant {
    pub compiled: Compiled,
    /// For `Validation`.
    probes: Vec<validation::Probe>,
    /// How many of the fields' derivatives were placed when it was made.
    placed: usize,
}

/// What an instance keeps in order to be differentiated.
pub(super) struct Variants {
    name: String,
    builder: Finished,
    inputs: Differentiable,
    /// By purpose.
    made: Mutex<[Option<Arc<Variant>>; 3]>,
}

impl Variants {
    pub fn new(name: &str, builder: Finished, inputs: Differentiable) -> Self {
        Self { name: name.into(), builder, inputs, made: Mutex::default() }
    }
}

impl Instance {
    /// Makes the variants that an earlier version of the instance has needed.
    pub(super) fn vary_like(&self, interp: &mut Interp, earlier: &Self) -> Result<()> {
        let is_made = |purpose: &Purpose| earlier.variants.made.lock()[*purpose as usize].is_some();
        [Purpose::Reverse, Purpose::Forward]
            .into_iter()
            .filter(is_made)
            .try_for_each(|it| self.variant(interp, it).map(drop))
    }

    pub(super) fn variant(&self, interp: &mut Interp, purpose: Purpose) -> Result<Arc<Variant>> {
        let Variants { inputs, made, .. } = &self.variants;
        let kind = if purpose == Purpose::Forward { Derivative::Dual } else { Derivative::Grad };
        let placed = inputs.fields.values().filter(|field| field.has_placed(kind)).count();
        if let Some(variant) = made.lock()[purpose as usize].as_ref().filter(|variant| variant.placed == placed) {
            return Ok(variant.clone());
        }
        let (staged, probes) = self.derive(interp, purpose, kind)?;
        let suffix = if purpose == Purpose::Validation { "validated" } else { kind.name() };
        let compiled = Compiled::load(interp, &format!("{}.{suffix}", self.variants.name), staged, &self.sites)?;
        let variant = Arc::new(Variant { compiled, probes, placed });
        Ok(made.lock()[purpose as usize].insert(variant).clone())
    }

    fn derive(
        &self,
        interp: &mut Interp,
        purpose: Purpose,
        kind: Derivative,
    ) -> Result<(ir::Staged, Vec<validation::Probe>)> {
        let Variants { builder, inputs, .. } = &self.variants;
        if let Some(&(_, site)) = inputs.used_array_derivatives.iter().find(|(used, _)| *used == kind) {
            let error =
                error!(TaichiGradientError, "cannot differentiate a kernel that uses an array's `{}`", kind.name());
            return Err(error.with_trace(self.sites.trace(site)));
        }
        let (mut builder, results) = (builder.reopen(), builder.results());
        for field in inputs.fields.values() {
            if let Some(derivative) = field.derivative_cells(interp, kind)? {
                builder.set_derivative(&field.cells(interp)?, &derivative);
            }
        }
        for &(_, array, derivative) in inputs.arrays.iter().filter(|(of, ..)| *of == kind) {
            builder.set_array_derivative(array, derivative);
        }
        let (poll, failed) = (|| interp.poll(), |error| compiler_error(error, &self.sites));
        if purpose == Purpose::Validation {
            let (staged, probes) = builder.watch(results, self.sites.count(), poll).map_err(failed)?;
            return Ok((staged, validation::resolve(interp, probes, inputs)?));
        }
        let ir::Derivative { staged, overwrites } =
            builder.differentiate(kind.mode(), results, poll).map_err(failed)?;
        if let Some(certain) = overwrites.iter().find(|overwrite| overwrite.is_certain) {
            return Err(self.overwrite_error(certain));
        }
        for overwrite in &overwrites {
            interp.poll()?;
            let error = self.overwrite_error(overwrite);
            interp.warn_once(error.trace().to_vec(), OVERWRITE_HELP, error.message());
        }
        Ok((staged, Vec::new()))
    }

    fn overwrite_error(&self, &Overwrite { read_site, write_site, is_certain }: &Overwrite) -> Error {
        let verb = if is_certain { "overwrites" } else { "may overwrite" };
        let (holder, read) = (self.sites.accessed(read_site), self.sites.line(read_site));
        error!(TaichiGradientError, "this {verb} a value of {holder} that the gradient needs, which is read at {read}")
            .with_help(OVERWRITE_HELP)
            .with_trace(self.sites.trace(write_site))
    }
}
