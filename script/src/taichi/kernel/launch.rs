//! Launches an instance: converts its arguments and its results.

use fajin_vm::storage::View;
use fajin_vm::{Arguments, Scalar, ScalarType};

use super::compiled::{Compiled, is_stop};
use super::gradient::Watcher;
use super::instance::Instance;
use super::report::{Reporter, explain};
use crate::python::value::Value;
use crate::taichi::Taichi;
use crate::taichi::data::{Type, array_error};
use crate::taichi::stage::Signature;
use crate::{Interp, Result, bail, error};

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
                if is_stop(&error) {
                    return error;
                }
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
        random_position: u64,
        watcher: Option<&mut Watcher>,
    ) -> Result<()> {
        if interp.taichi.kernels.launched.is_some() {
            interp.list_launch(&compiled.code, &self.sites)?;
        }
        let Interp { host, runtime, python, taichi: Taichi { kernels, profile, .. }, .. } = interp;
        let caller = || python.here.as_ref().map(|(code, span)| code.locate(*span));
        let mut reporter = Reporter {
            sites: &self.sites,
            host: &mut **host,
            warned: &mut kernels.warned,
            caller: &caller,
            watcher,
            printed: Ok(()),
        };
        runtime.set_random_position(random_position);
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
    pub fn results(&self, interp: &Interp, signature: &Signature) -> Value {
        let mut leaves = interp.runtime.results().map(Value::from);
        let mut results = self.results.iter().map(|ty| ty.assemble(&mut leaves));
        if signature.returns_tuple() { Value::tuple(results) } else { results.next().unwrap_or_default() }
    }
}

#[inline]
fn convert(interp: &mut Interp, ty: &Type, argument: &Value, scalars: &mut Scalars) -> Result<()> {
    let mut push = |value: &Value, ty: ScalarType| match value {
        _ if value.is_float() && !ty.is_float() => Err(value.expected("an integer")),
        _ => value.to_scalar(ty).map(|scalar| scalars.push(scalar)),
    };
    match ty {
        Type::Scalar(scalar) => push(argument, *scalar),
        _ if argument.is_number() => bail!(TypeError, "found a scalar"),
        Type::Matrix(shape, scalar)
            if let Some(view) = argument.view()
                && *shape.extents() == *view.shape() =>
        {
            if view.ty().is_float() && !scalar.is_float() {
                bail!(TypeError, "expected an integer, found `float`");
            }
            view.read(|cell| scalars.push(cell.cast(*scalar))).map_err(array_error)
        }
        Type::Struct(layout) if let Some(view) = argument.view() => from_numbers(view, &layout.leaves, scalars),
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
