//! Makes an instance: stages a kernel for some template arguments and types of array, and loads the code.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use fajin_compiler::{self as ir, Options};
use fajin_vm::RandomStream;

use super::arrays::{ArrayKey, Arrays};
use super::compiled::{Compiled, is_stop};
use super::gradient::Variants;
use super::held::Held;
use super::premises::Premises;
use super::template::templates;
use crate::python::eval::Values;
use crate::python::value::{Function, Value};
use crate::taichi::data::{ArrayAnnotation, Type};
use crate::taichi::stage::{Activation, Passing, Signature, Sites, Stage};
use crate::{Error, ErrorKind, Interp, Result, error};

pub struct Instance {
    pub primal: Compiled,
    pub(super) variants: Variants,
    /// None if it draws no random numbers.
    stream: Option<Arc<RandomStream>>,
    /// Where that stood at its latest call.
    pub random_position: AtomicU64,
    /// The arrays that it reaches other than as arguments.
    pub held: Held,
    pub(super) premises: Premises,
    pub sites: Sites,
    /// None for a template or an array.
    pub parameters: Vec<Option<Type>>,
    pub results: Vec<Type>,
}

impl Instance {
    /// It adds the views of the arrays that it holds to those of the arguments.
    pub fn stage(interp: &mut Interp, signature: &Signature, arguments: &[Value], arrays: &mut Arrays) -> Result<Self> {
        let parameter_type = |passing: &Passing| match passing {
            Passing::Copy(Some(annotation)) => interp.to_type(annotation).map(Some),
            Passing::Reference(_) => Err(error!(TaichiSyntaxError, "a kernel's parameter cannot be a `ti.ref`")),
            _ => Ok(None),
        };
        let parameters = signature.parameters.iter().map(parameter_type).collect::<Result<Vec<_>>>()?;
        let results = signature.result_types(interp)?;

        interp.taichi.kernels.last_stage.0 = interp.taichi.kernels.last_stage.0.wrapping_add(1);
        let options = Options {
            fast_math: interp.taichi.settings.fast_math,
            strict: interp.taichi.settings.debug,
            aliasing: arrays.aliasing,
            deterministic: interp.taichi.settings.deterministic || interp.taichi.is_always_deterministic,
            is_eager: interp.runtime.config().tuning.rotating_forms.is_some(),
        };
        interp.taichi.stage = Some(Box::new(Stage::new(interp.taichi.kernels.last_stage, options)));
        let (started, parsed_before) = (Instant::now(), interp.python.parsing_time);
        let caller = interp.python.here.take();
        let returned = record(interp, signature, &parameters, &results, arguments, &arrays.keys);
        interp.python.here = caller;
        let Stage { builder, sites, captures, tables, differentiable, .. } =
            *interp.taichi.stage.take().expect("the stage outlives the body");
        let reads = std::mem::take(&mut interp.taichi.kernels.reads);
        let mut premises = std::mem::take(&mut interp.taichi.kernels.premises);
        templates(signature, arguments).for_each(|(_, argument)| premises.note_argument(argument));

        let returned = returned.map_err(|error| if is_stop(&error) { error } else { as_compilation_error(error) })?;
        let finished = builder.finish_and_keep(&returned);
        let (staged, builder) =
            finished.map_err(|escaped| error!(TaichiNameError, "{escaped}").with_trace(sites.trace(escaped.site)))?;
        let views = Vec::from_iter(captures.into_iter().map(|(view, _)| view));
        tables.check_unwritten(&staged.written_arrays, &sites)?;
        let held = reads.finish(interp, templates(signature, arguments), tables.arrays(), &views)?;
        arrays.add_staged(&held, &views);
        interp.taichi.staging_time += started.elapsed().saturating_sub(interp.python.parsing_time - parsed_before);
        let name = signature.function.name();
        let stream = staged.draws_random_numbers().then(|| stream_of(interp, &signature.function));
        Ok(Self {
            primal: Compiled::load(interp, name, staged, &sites)?,
            variants: Variants::new(name, builder, differentiable),
            random_position: stream.as_ref().map_or(0, |stream| stream.position()).into(),
            stream,
            held,
            premises,
            sites,
            parameters,
            results,
        })
    }

    /// Moves its stream on, and gives the position for a new launch.
    #[inline]
    pub fn draw(&self) -> u64 {
        let position = self.stream.as_ref().map(|stream| stream.advance());
        position.inspect(|&position| self.random_position.store(position, Relaxed)).unwrap_or(0)
    }
}

/// A stream goes by the kernel's name, so that it is the same in every version of a program, however that is run.
fn stream_of(interp: &mut Interp, function: &Function) -> Arc<RandomStream> {
    let name = match &*interp.globals(function.module).name {
        "__main__" => function.code.qualified_name.to_string(),
        module => format!("{module}.{}", function.code.qualified_name),
    };
    interp.taichi.random.named(&name).clone()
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
    for keys in arrays.chunk_by(|_, next| next.derivative.is_some()) {
        let ArrayKey { position, ty, kind, .. } = &keys[0];
        let annotation = match &signature.parameters[*position] {
            Passing::Array(_, annotation) => annotation,
            _ => &ArrayAnnotation::default(),
        };
        let name = signature.parameter_name(*position).clone();
        let mut array =
            interp.array_parameter(Some(name), ty, kind, annotation.clamps).seen_through(interp, annotation)?;
        for (kind, ty) in keys.iter().filter_map(|key| Some((key.derivative?, &key.ty))) {
            array.add_derivative(interp, kind, ty);
        }
        staged[*position] = Value::object(array);
    }
    let (returned, _) = interp.stage_body(signature, staged, Activation::default())?;
    let returned = signature.split_results(interp, returned)?;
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
