//! `@ti.real_func`. It is inlined like any func until it calls itself, and only that call is a real one.

use std::sync::Arc;

use fajin_compiler::{self as ir, Function};
use fajin_vm::ScalarType;

use super::{Activation, Detail, Passing, Signature};
use crate::python::eval::Values;
use crate::python::value::{Args, BuiltinType, Graph, Object, Value};
use crate::taichi::data::Type;
use crate::{Interp, Result, bail, limits};

pub struct RealFunc(pub Signature);

/// The annotation `ti.ref(T)`.
pub struct Reference(pub Value);

impl Object for Reference {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("ref", "Annotates a parameter that takes a place.");
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }
}

/// The real funcs of the kernel that is being staged. Each is known by its function and its template arguments.
#[derive(Default)]
pub struct RealFuncs {
    being_staged: Vec<Values>,
    recorded: Vec<(Values, Function)>,
}

fn is_same(a: &Values, b: &Values) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is(b))
}

impl Object for RealFunc {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("real_func", "A function of kernels that is called, and may be recursive.")
                .with_protocols(BuiltinType::CALLABLE);
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        self.0.attribute(interp, name)
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        self.0.set_attribute(interp, name, value)
    }

    fn function(&self) -> Option<&crate::python::value::Function> {
        Some(&self.0.function)
    }

    fn is_method(&self) -> bool {
        true
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        interp.require_kernel(self.0.function.name())?;
        if interp.stage().activations.len() > limits::INLINING {
            bail!(
                SyntaxError,
                "real funcs with different template arguments are nested more than {} deep",
                limits::INLINING
            );
        }
        let mut spare = Values::new();
        let given = self.0.arguments(interp, args, &mut spare)?;
        let mut key: Values = [Value::Function(Arc::clone(&self.0.function))].into_iter().collect();
        let mut arguments = Vec::new();
        for (passing, value) in self.0.parameters.iter().zip(given) {
            let argument = Argument::new(interp, passing, value)?;
            key.extend(argument.ty.is_none().then(|| value.clone()));
            arguments.push(argument);
        }
        if interp.stage().real_funcs.being_staged.iter().any(|outer| is_same(outer, &key)) {
            return self.call_recursively(interp, key, &arguments);
        }
        interp.stage().real_funcs.being_staged.push(key);
        let result = self.body(interp, arguments.into_iter().map(|argument| argument.value).collect());
        interp.stage().real_funcs.being_staged.pop();
        result
    }
}

struct Argument {
    value: Value,
    /// None for a Python value that is given as a template.
    ty: Option<Type>,
    is_reference: bool,
}

impl Argument {
    fn new(interp: &mut Interp, passing: &Passing, given: &Value) -> Result<Self> {
        let value = passing.pass(interp, given)?;
        let ty = if let Value::Place(place) = &value { Some(place.ty.clone()) } else { None };
        Ok(Self { value, ty, is_reference: !matches!(passing, Passing::Copy(_)) })
    }
}

impl RealFunc {
    /// Stages the body under a condition that always holds, because a real func's loops are never parallel.
    fn body(&self, interp: &mut Interp, arguments: Values) -> Result<Value> {
        let builder = interp.builder();
        let (label, always) = (builder.begin_block(), builder.int(ScalarType::U1, 1));
        builder.begin_if(always);
        let mut activation = Activation::returning_to(label);
        activation.run_time_depth = 1;
        let (_, activation) = interp
            .within(label, |interp| interp.enter_call(|interp| interp.stage_body(&self.0, arguments, activation)))?;
        activation.into_returned().map_or(Ok(Value::None), |merge| merge.finish(interp))
    }

    /// References are copied in, and come back as further results.
    fn call_recursively(&self, interp: &mut Interp, key: Values, arguments: &[Argument]) -> Result<Value> {
        let results = self.0.result_types(interp)?;
        let known = interp
            .stage()
            .real_funcs
            .recorded
            .iter()
            .find(|(other, _)| is_same(other, &key))
            .map(|&(_, function)| function);
        let function = known.map_or_else(|| self.record(interp, key, arguments, &results), Ok)?;
        let mut leaves = Vec::new();
        for Argument { value, ty, .. } in arguments {
            leaves.extend(ty.as_ref().map(|ty| load_leaves(interp, ty, value)).transpose()?.into_iter().flatten());
        }
        interp.site(Detail::None);
        let returned = interp.builder().call(function, &leaves);
        let mut leaves = returned.into_iter().map(|leaf| interp.emit(|_| leaf)).collect::<Vec<_>>().into_iter();
        let values: Values = results.iter().map(|ty| ty.assemble(&mut leaves)).collect();
        for (place, ty) in references(arguments) {
            interp.store(place, ty.assemble(&mut leaves))?;
        }
        Ok(self.0.join_results(values.into_iter()))
    }

    fn record(&self, interp: &mut Interp, key: Values, arguments: &[Argument], results: &[Type]) -> Result<Function> {
        let parameter_types: Vec<_> =
            arguments.iter().flat_map(|argument| &argument.ty).flat_map(Type::leaves).collect();
        let result_types: Vec<_> =
            results.iter().chain(references(arguments).map(|(_, ty)| ty)).flat_map(Type::leaves).collect();
        let open = interp.builder().begin_function(&parameter_types, &result_types);
        let function = open.function;
        interp.stage().real_funcs.recorded.push((key, function));
        let returned = self.function_body(interp, &open.parameters, arguments, results);
        interp.builder().end_function(open, returned.as_deref().unwrap_or_default());
        returned.map(|_| function)
    }

    /// Gives the leaves of the results and of the references.
    fn function_body(
        &self,
        interp: &mut Interp,
        parameters: &[ir::Value],
        arguments: &[Argument],
        results: &[Type],
    ) -> Result<Vec<ir::Value>> {
        let mut leaves = parameters.iter().map(|&leaf| interp.emit(|_| leaf)).collect::<Vec<_>>().into_iter();
        let mut inner = Vec::new();
        for argument in arguments {
            let copy =
                argument.ty.as_ref().map(|ty| interp.declare_as(ty.clone(), &ty.assemble(&mut leaves))).transpose()?;
            inner.push(Argument {
                value: copy.unwrap_or_else(|| argument.value.clone()),
                ty: argument.ty.clone(),
                ..*argument
            });
        }
        let returned = self.body(interp, inner.iter().map(|argument| argument.value.clone()).collect())?;
        let returned = self.0.split_results(interp, returned)?;
        if results.is_empty() && !returned[0].is_none() {
            bail!(SyntaxError, "a recursive real func that returns a value needs a return type, as in `-> ti.i32`");
        }
        let mut leaves = Vec::new();
        for (value, ty) in returned.iter().zip(results).chain(references(&inner)) {
            leaves.extend(load_leaves(interp, ty, value)?);
        }
        Ok(leaves)
    }
}

fn references(arguments: &[Argument]) -> impl Iterator<Item = (&Value, &Type)> {
    arguments
        .iter()
        .filter(|argument| argument.is_reference)
        .filter_map(|argument| Some((&argument.value, argument.ty.as_ref()?)))
}

fn load_leaves(interp: &mut Interp, ty: &Type, value: &Value) -> Result<Vec<ir::Value>> {
    let value = interp.load(value.clone())?;
    Ok(interp.stage_leaves(ty, &value)?.to_vec())
}
