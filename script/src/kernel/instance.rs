//! Makes an instance: stages a kernel for some template arguments and types of array, and loads the code.

use std::sync::{Arc, Weak};

use fajin_compiler::{self as ir, Options};
use fajin_vm::LoadedKernel;
use fajin_vm::storage::{Tree, View};

use super::arrays::{ArrayKey, Arrays};
use crate::data::Type;
use crate::eval::Values;
use crate::stage::{Activation, Passing, Signature, Sites, Stage};
use crate::value::Value;
use crate::{Error, ErrorKind, Interp, Result, error};

pub struct Instance {
    pub code: Arc<LoadedKernel>,
    pub trees: Vec<Arc<Tree>>,
    /// The arrays that it reaches other than as arguments. It lasts no longer than they do.
    pub captures: Vec<Weak<View>>,
    /// For each array argument and each capture.
    pub written_arrays: Vec<bool>,
    pub sites: Sites,
    /// None for a template or an array.
    pub parameters: Vec<Option<Type>>,
    pub results: Vec<Type>,
}

impl Instance {
    pub fn stage(interp: &mut Interp, signature: &Signature, arguments: &[Value], arrays: &Arrays) -> Result<Self> {
        let parameter_type = |passing: &Passing| match passing {
            Passing::Copy(Some(annotation)) => interp.to_type(annotation).map(Some),
            Passing::Reference(_) => Err(error!(TaichiSyntaxError, "a kernel's parameter cannot be a `ti.ref`")),
            _ => Ok(None),
        };
        let parameters = signature.parameters.iter().map(parameter_type).collect::<Result<Vec<_>>>()?;
        let results = signature.result_types(interp)?;

        interp.kernels.last_stage.0 = interp.kernels.last_stage.0.wrapping_add(1);
        let options = Options {
            fast_math: interp.settings.fast_math,
            strict: interp.settings.debug,
            aliased: arrays.are_aliased,
        };
        interp.stage = Some(Box::new(Stage::new(interp.kernels.last_stage, options)));
        let caller = interp.here.take();
        let returned = record(interp, signature, &parameters, &results, arguments, &arrays.keys);
        interp.here = caller;
        let Stage { builder, sites, captures, .. } = *interp.stage.take().expect("the stage outlives the body");

        let staged = builder.finish(&returned.map_err(as_compilation_error)?);
        let staged =
            staged.map_err(|escaped| error!(TaichiNameError, "{escaped}").with_trace(sites.trace(escaped.site)))?;
        let loaded = interp.kernels.code.load(signature.function.name(), staged.program);
        let code = loaded.map_err(|error| error!(TaichiCompilationError, "cannot compile the kernel: {error}"))?;
        let captures = captures.into_iter().map(|(view, _)| view).collect();
        Ok(Self {
            code,
            trees: staged.trees,
            captures,
            written_arrays: staged.written_arrays,
            sites,
            parameters,
            results,
        })
    }
}

/// Stages the body, and gives the leaves of what it returns.
fn record(
    interp: &mut Interp,
    signature: &Signature,
    parameters: &[Option<Type>],
    results: &[Type],
    arguments: &[Value],
    arrays: &[ArrayKey],
) -> Result<Vec<ir::Value>> {
    let mut staged = Values::new();
    for (ty, argument) in parameters.iter().zip(arguments) {
        staged.push(ty.as_ref().map_or(argument.clone(), |ty| {
            ty.assemble(&mut ty.leaves().into_iter().map(|scalar| interp.emit(|builder| builder.parameter(scalar))))
        }));
    }
    for ArrayKey { position, ty, kind } in arrays {
        let clamps = matches!(&signature.parameters[*position], Passing::Array(_, annotation) if annotation.clamps);
        let name = signature.parameter_name(*position).clone();
        staged[*position] = Value::object(interp.array_parameter(Some(name), ty, kind, clamps));
    }
    let (returned, _) = interp.stage_body(signature, staged, Activation::default())?;
    let returned = if signature.returns_tuple() { interp.collect(&returned)? } else { vec![returned] };
    let mut leaves = Vec::new();
    for (ty, value) in results.iter().zip(&returned) {
        leaves.extend(interp.stage_leaves(ty, value)?);
    }
    Ok(leaves)
}

/// Whatever goes wrong in staging reaches the program as one of Taichi's classes.
fn as_compilation_error(error: Error) -> Error {
    use ErrorKind::*;
    let kind = error.kind();
    let specific = [TaichiNameError, TaichiSyntaxError, TaichiTypeError, TaichiIndexError];
    let specific = specific.into_iter().find(|taichi| taichi.bases().iter().any(|&base| kind.is_a(base)));
    let is_kept = kind.is_taichi() || !kind.is_a(Exception);
    if is_kept { error } else { error.with_kind(specific.unwrap_or(TaichiCompilationError)) }.leaving_frame()
}
