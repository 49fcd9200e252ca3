//! `@ti.func`, which is inlined at each call, and what it shares with kernels: signatures and `return`.

use std::sync::Arc;

use fajin_compiler::Label;

use super::language::{ANY, is_template};
use super::loops::Loop;
use super::merge::Merge;
use super::pack::{Pack, is_pack};
use super::real_func::Reference;
use super::statement::Flow;
use crate::python::eval::{Frame, Values, match_arguments};
use crate::python::text::Text;
use crate::python::value::{Annotation, Args, BuiltinType, Function, Graph, Holder, Object, Unsupported, Value};
use crate::source::Name;
use crate::syntax::{Code, ParameterKind, Role};
use crate::taichi::data::{ArrayAnnotation, Type};
use crate::{ErrorKind, Interp, Result, bail, error, limits};

/// The state of one kernel or func whose body is being staged.
#[derive(Default)]
pub struct Activation {
    /// For each name that an open block has introduced, its slot and what it meant before.
    pub(super) hidden: Vec<(Name, u32, Option<Value>)>,
    /// How many run-time branches and loops are open.
    pub(super) run_time_depth: u32,
    pub(super) innermost_loop: Option<Loop>,
    /// The outermost run-time branch that the current expression has opened.
    pub(super) open_choice: Option<Label>,
    /// Whether only a scalar type in the return annotation casts, as in a `@ti.func`.
    is_lenient: bool,
    code: Option<Arc<Code>>,
    /// For a func, the block that an early `return` leaves, and what carries its value out.
    early_return: Option<(Label, Merge)>,
    /// The return annotation.
    returns: Option<Value>,
}

impl Activation {
    /// For a func whose `return` leaves the block `label`.
    pub(super) fn returning_to(label: Label) -> Self {
        Self { early_return: Some((label, Merge::new(label))), ..Self::default() }
    }

    /// What carries the result out, if the body returned under a run-time condition.
    pub(super) fn into_returned(self) -> Option<Merge> {
        self.early_return.map(|(_, merge)| merge).filter(|merge| !merge.is_empty())
    }
}

/// A function's annotations, sorted out once. Types stay values, since `float` means what the latest `ti.init` said.
pub struct Signature {
    pub function: Arc<Function>,
    /// The members of a pack are in the pack's place.
    pub parameters: Vec<Passing>,
    names: Vec<Name>,
    /// One for each of the function's own parameters, if any is a pack.
    pub(super) packs: Vec<Option<Pack>>,
    pub returns: Option<Value>,
}

pub enum Passing {
    /// The argument itself: a Python value or a place.
    Template,
    /// A copy, cast to the annotation if there is one.
    Copy(Option<Value>),
    /// A place of this type.
    Reference(Value),
    /// An array that fits the annotation. The name is the parameter's, for messages.
    Array(Name, ArrayAnnotation),
}

impl Passing {
    /// For an annotation that is a type, a template, a reference or an array.
    pub(super) fn named_by(interp: &Interp, name: &Name, annotation: &Value) -> Result<Self> {
        Ok(match annotation {
            _ if is_template(annotation) => Self::Template,
            _ if let Some(Reference(to)) = annotation.downcast() => Self::Reference(to.clone()),
            _ if let Some(array) = annotation.downcast::<ArrayAnnotation>() => Self::Array(name.clone(), array.clone()),
            _ => interp.to_type(annotation).map(|_| Self::Copy(Some(annotation.clone())))?,
        })
    }

    /// For a `@ti.func`, to which a vector, a matrix or a struct keeps its own type if it has the right shape.
    fn pass_leniently(&self, interp: &mut Interp, argument: &Value) -> Result<Value> {
        let Self::Copy(Some(annotation)) = self else { return self.pass(interp, argument) };
        let (value, wanted) = (interp.load(argument.clone())?, interp.to_type(annotation)?);
        let given = if value.is_number() { None } else { interp.variable_type(&value)? };
        let ty = match (wanted, given) {
            (Type::Scalar(scalar), Some(Type::Matrix(shape, _)))
            | (Type::Matrix(shape, _), Some(Type::Matrix(_, scalar))) => Type::Matrix(shape, scalar),
            (Type::Struct(_), Some(own @ Type::Struct(_))) => own,
            (wanted, _) => wanted,
        };
        interp.declare_as(ty, &value)
    }

    /// What a func's parameter is bound to.
    pub(super) fn pass(&self, interp: &mut Interp, argument: &Value) -> Result<Value> {
        match self {
            Self::Template => Ok(argument.clone()),
            Self::Array(name, annotation) => interp.pass_array(annotation, name, argument),
            Self::Copy(annotation) => match (interp.load(argument.clone())?, annotation) {
                (value, Some(annotation)) => interp.declare_as(interp.to_type(annotation)?, &value),
                (value, None) => interp.declare(&value),
            },
            Self::Reference(annotation) => match (argument, interp.to_type(annotation)?) {
                (Value::Place(place), ty) if place.ty == ty => Ok(argument.clone()),
                (_, ty) => bail!(TypeError, "a `ti.ref({ty})` must be given a variable or an element of that type"),
            },
        }
    }
}

impl Signature {
    /// With `takes_hints`, an annotation that names no type says nothing. Without, it is an error.
    pub fn of(interp: &mut Interp, decorated: &Value, takes_hints: bool) -> Result<Self> {
        let Value::Function(function) = &interp.adopted(decorated)? else {
            return Err(decorated.expected("a function"));
        };
        let (mut parameters, mut packs, has_receiver) = (Vec::new(), Vec::new(), has_receiver(interp, function)?);
        for (parameter, annotation) in function.code.parameters.iter().zip(&function.annotations) {
            let is_receiver = has_receiver && packs.is_empty();
            let located = |error: crate::Error| {
                error.with_kind(ErrorKind::TaichiSyntaxError).at(|| function.code.locate(parameter.span))
            };
            // A method's own class does not exist yet, so it is named by a string or not found.
            let passing = match meaning(annotation).or_else(|error| if is_receiver { Ok(None) } else { Err(error) })? {
                _ if matches!(parameter.kind, ParameterKind::ExtraPositional | ParameterKind::ExtraKeywords) => {
                    Err(error!(TaichiSyntaxError, "a kernel or func cannot take `*args` or `**kwargs`"))
                }
                None if is_receiver => Ok(Passing::Template),
                None => Ok(Passing::Copy(None)),
                Some(annotation) => match Passing::named_by(interp, &parameter.name, &annotation) {
                    Ok(passing) => Ok(passing),
                    Err(_) if is_receiver => Ok(Passing::Template),
                    // A string may spell a type or a template, which would mean something.
                    Err(_) if takes_hints && !matches!(annotation, Value::Str(_)) => Ok(Passing::Copy(None)),
                    Err(_) if is_pack(interp, &annotation)? => {
                        let pack = Pack::of(interp, parameter.name.clone(), &annotation, &mut parameters);
                        packs.push(Some(pack.map_err(located)?));
                        continue;
                    }
                    // It is an error only if the kernel is called.
                    Err(_) if annotation.downcast::<Unsupported>().is_some() => Ok(Passing::Copy(Some(annotation))),
                    Err(error) => Err(error),
                },
            };
            parameters.push((parameter.name.clone(), passing.map_err(located)?));
            packs.push(None);
        }
        if packs.iter().all(Option::is_none) {
            packs = Vec::new();
        }
        let returns = meaning(&function.returns).or_else(|error| if takes_hints { Ok(None) } else { Err(error) })?;
        if !takes_hints && returns.as_ref().map_or(Ok(false), |returns| is_pack(interp, returns))? {
            return Err(error!(
                TaichiSyntaxError,
                "`{}` cannot return a Python dataclass or an argument pack",
                function.name()
            )
            .with_help("return a struct or a tuple"));
        }
        let (names, parameters) = parameters.into_iter().unzip();
        Ok(Self { function: function.clone(), parameters, names, packs, returns })
    }

    /// One argument for each parameter.
    #[inline]
    pub fn arguments<'a>(&self, interp: &mut Interp, args: Args<'a>, spare: &'a mut Values) -> Result<&'a [Value]> {
        let mismatch = |error: crate::Error| error.with_kind(ErrorKind::TaichiSyntaxError);
        if !self.has_packs() {
            return match_arguments(&self.function, args, spare).map_err(mismatch);
        }
        *spare = self.unpacked(interp, match_arguments(&self.function, args, spare).map_err(mismatch)?)?;
        Ok(spare)
    }

    pub fn parameter_name(&self, position: usize) -> &Name {
        &self.names[position]
    }

    pub fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        interp.optional_attribute(&Value::Function(self.function.clone()), name)
    }

    pub fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        interp.set_attribute(&Value::Function(self.function.clone()), name, value)
    }

    pub fn result_types(&self, interp: &Interp) -> Result<Vec<Type>> {
        let annotations = self.returns.iter().flat_map(|r| r.as_sequence().map_or(vec![r.clone()], |all| all.to_vec()));
        annotations.map(|annotation| interp.to_type(&annotation)).collect()
    }

    fn returns_tuple(&self) -> bool {
        matches!(self.returns, Some(Value::Tuple(_) | Value::List(_)))
    }

    /// What a call gives, from a value for each of [`Self::result_types`].
    #[inline]
    pub fn join_results(&self, mut results: impl Iterator<Item = Value>) -> Value {
        if self.returns_tuple() { Value::tuple(results) } else { results.next().unwrap_or_default() }
    }

    /// The inverse of [`Self::join_results`], except that no result at all is one `None`.
    pub fn split_results(&self, interp: &mut Interp, returned: Value) -> Result<Vec<Value>> {
        if self.returns_tuple() { interp.collect(&returned) } else { Ok(vec![returned]) }
    }
}

/// Whether the first parameter is the object or the class that the function is called on.
fn has_receiver(interp: &mut Interp, function: &Function) -> Result<bool> {
    let foreign = function.attributes.lock().get("__wrapped__").filter(|wrapped| wrapped.is_foreign()).cloned();
    let path = foreign.map(|foreign| interp.optional_attribute(&foreign, "__qualname__")).transpose()?.flatten();
    let owner = path.as_ref().and_then(|path| path.as_str().ok()?.rsplit('.').nth(1));
    let is_named_self = function.code.parameters.first().is_some_and(|first| &*first.name == "self");
    Ok(match function.code.role {
        Role::Method => true,
        Role::StaticMethod => is_named_self,
        Role::Function => is_named_self || owner.is_some_and(|owner| owner != "<locals>"),
    })
}

/// None for an annotation that says nothing.
fn meaning(annotation: &Annotation) -> Result<Option<Value>> {
    Ok(annotation.clone().transpose()?.filter(|value| !value.is_none() && !value.is(&Value::Native(&ANY))))
}

pub struct Func {
    pub signature: Signature,
    /// A `@ti.pyfunc` is also an ordinary function at module scope.
    pub runs_on_host: bool,
}

impl Object for Func {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("func", "A function that is inlined into the kernels that call it.")
                .with_protocols(BuiltinType::CALLABLE);
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.signature]);
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        self.signature.attribute(interp, name)
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        self.signature.set_attribute(interp, name, value)
    }

    fn function(&self) -> Option<&Function> {
        Some(&self.signature.function)
    }

    fn is_method(&self) -> bool {
        true
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        let Signature { function, parameters, .. } = &self.signature;
        if self.runs_on_host && !interp.is_staging() {
            return interp.call(&Value::Function(function.clone()), args);
        }
        interp.require_kernel(function.name())?;
        if interp.stage().activations.len() > limits::INLINING {
            return Err(error!(SyntaxError, "funcs are nested more than {} deep", limits::INLINING)
                .with_help("a func is inlined, so it can call itself only under a `ti.static` condition"));
        }
        let mut spare = Values::new();
        let mut arguments = Values::new();
        for (passing, argument) in parameters.iter().zip(self.signature.arguments(interp, args, &mut spare)?) {
            arguments.push(passing.pass_leniently(interp, argument)?);
        }
        let label = interp.builder().begin_block();
        let activation = Activation { is_lenient: true, ..Activation::returning_to(label) };
        let (returned, activation) = interp.within(label, |interp| {
            interp.enter_call(|interp| interp.stage_body(&self.signature, arguments, activation))
        })?;
        activation.into_returned().map_or(Ok(returned), |merge| merge.finish(interp))
    }
}

impl Interp {
    pub(super) fn activation(&mut self) -> &mut Activation {
        self.stage().activations.last_mut().expect("statements are staged inside a body")
    }

    /// Whether the marked operation is in a kernel or a func, or in a lambda or a generator expression that one runs.
    pub(crate) fn is_in_kernel_code(&self) -> bool {
        let body = self.taichi.stage.as_ref().and_then(|stage| stage.activations.last()?.code.as_ref());
        body.zip(self.python.here.as_ref()).is_some_and(|(body, (code, _))| {
            Arc::ptr_eq(body, code) || code.name.as_ref().is_some_and(|name| name.starts_with('<'))
        })
    }

    /// Gives what the body is certain to return.
    pub(crate) fn stage_body(
        &mut self,
        signature @ Signature { function, returns, .. }: &Signature,
        arguments: Values,
        activation: Activation,
    ) -> Result<(Value, Activation)> {
        let mut frame = Frame::new(&function.code, function.module, &function.cells);
        frame.is_kernel = true;
        for (slot, argument) in (0..).zip(signature.packed(arguments)) {
            frame.replace(slot, Some(argument));
        }
        self.stage().activations.push(Activation {
            returns: returns.clone(),
            code: Some(function.code.clone()),
            ..activation
        });
        let flow = self.stage_block(&mut frame, &function.code.body);
        let activation = self.stage().activations.pop().unwrap_or_default();
        let gives_value = activation.early_return.as_ref().is_some_and(|(_, merge)| merge.has_values());
        if let (Ok(Flow::Next), Some(last), true) = (&flow, function.code.body.last(), gives_value) {
            self.mark(&frame, last.span);
            let text = Text { tail: format!("`{}` ended without a `return`", function.name()), ..Text::default() };
            self.stage_check(&false.into(), text, "its result is zero; `ti.init(debug=True)` makes it an error")?;
        }
        let returns_early = activation.early_return.as_ref().is_some_and(|(_, merge)| !merge.is_empty());
        match flow? {
            Flow::Return(value) => Ok((value, activation)),
            _ if returns.is_none() || returns_early => Ok((Value::None, activation)),
            _ => bail!(SyntaxError, "`{}` has a return type, but ends without a `return`", function.name()),
        }
    }

    /// Casts a result to the return annotation, which may be a tuple of types.
    fn cast_result(&mut self, result: Value) -> Result<Value> {
        let Activation { returns, early_return, is_lenient, .. } = self.activation();
        let Some(returns) = returns.clone() else {
            if early_return.is_none() && !result.is_none() {
                bail!(SyntaxError, "a kernel that returns a value needs a return type, as in `-> ti.f32`");
            }
            return Ok(result);
        };
        let (is_inlined, is_lenient) = (early_return.is_some(), *is_lenient);
        let cast = |interp: &mut Self, annotation, value: &Value| match (interp.to_type(annotation), value) {
            (Ok(Type::Matrix(..) | Type::Struct(_)), _)
                if is_lenient && matches!(value, Value::Matrix(_) | Value::Object(_)) =>
            {
                Ok(value.clone())
            }
            (Err(_), _) if is_lenient => Ok(value.clone()),
            // A func may name only the type of a matrix's entries.
            (Ok(Type::Scalar(ty)), Value::Matrix(matrix)) if is_inlined => {
                Type::Matrix(matrix.shape, ty).convert(interp, value, Self::cast)
            }
            (ty, _) => ty?.convert(interp, value, Self::cast),
        };
        let Some(annotations) = returns.as_sequence() else { return cast(self, &returns, &result) };
        let values = self.collect(&result)?;
        if values.len() != annotations.len() {
            bail!(TypeError, "expected {} values to return, found {}", annotations.len(), values.len());
        }
        let results = annotations.iter().zip(&values).map(|(annotation, value)| cast(self, annotation, value));
        results.collect::<Result<Values>>().map(Value::tuple)
    }

    pub(super) fn stage_return(&mut self, value: Value) -> Result<Flow> {
        let value = self.cast_result(value)?;
        let activation = self.activation();
        let is_certain = activation.run_time_depth == 0;
        match activation.early_return.take_if(|(_, merge)| !is_certain || !merge.is_empty()) {
            None if is_certain => Ok(Flow::Return(value)),
            None => Err(error!(SyntaxError, "a kernel cannot `return` from inside a run-time branch or loop")
                .with_help("assign the result to a variable, and return that at the end")),
            Some((label, _)) if !self.builder().can_exit(label) => {
                bail!(SyntaxError, "cannot `return` from a parallel loop")
            }
            Some((label, mut merge)) => {
                merge.add(self, value)?;
                self.activation().early_return = Some((label, merge));
                if is_certain {
                    return Ok(Flow::Return(Value::None));
                }
                self.builder().exit(label);
                Ok(Flow::Next)
            }
        }
    }
}

impl Holder for Signature {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.function]);
        graph.show(&self.returns);
        self.packs.iter().flatten().for_each(|pack| pack.show_parts(graph));
        for passing in &self.parameters {
            if let Passing::Copy(Some(annotation)) = passing {
                annotation.show_parts(graph);
            }
        }
    }
}
