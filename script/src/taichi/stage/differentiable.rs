//! Notes what a kernel uses that may have a derivative, and `ti.stop_grad`.

use std::sync::Arc;

use fajin_compiler as ir;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::python::value::{Args, Value};
use crate::taichi::data::{Component, Derivative, Field};
use crate::{Interp, Result};

#[derive(Default)]
pub struct Differentiable {
    /// Every scalar field that the kernel reads or writes, by its address. Its derivatives may be placed later.
    pub fields: IndexMap<usize, Arc<Component>, FxBuildHasher>,
    /// Arrays, each with the parameter that holds one of its derivatives.
    pub arrays: Vec<(Derivative, ir::Array, ir::Array)>,
    /// The sites at which the kernel itself reaches for the derivative of an array.
    pub used_array_derivatives: Vec<(Derivative, u32)>,
}

impl Interp {
    pub(crate) fn note_use(&mut self, components: &[Arc<Component>]) {
        for component in components {
            self.stage()
                .differentiable
                .fields
                .entry(Arc::as_ptr(component).addr())
                .or_insert_with(|| component.clone());
        }
    }
}

pub fn stop_grad(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    let ([field], []) = args.bind(["x"], [])?;
    let stored = field.downcast::<Field>().ok_or_else(|| field.expected("a field"))?.stored(interp)?;
    stored.leaves.iter().for_each(|leaf| interp.builder().stop_gradient(leaf));
    Ok(Value::None)
}
