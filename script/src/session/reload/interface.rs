//! What a host needs of a program: calls that must go on working, and fields that it must still be able to read.

use fajin_vm::ScalarType;

use crate::python::value::Value;
use crate::session::{Parameter, Path};
use crate::source::Name;
use crate::syntax::ParameterKind;
use crate::taichi::data::{Carrier, Field, Type, is_data, widens};
use crate::taichi::kernel::is_stop;
use crate::{Error, Interp, Result, error};

/// How a host has used a name. Each asks for more than the one before.
#[derive(Clone, Copy, PartialEq)]
pub enum Reliance {
    LookedUp,
    /// It has read a field's cells as numbers of their own type.
    Typed,
    /// It has had them as one array.
    Strided,
}

pub struct Interface {
    needs: Vec<(Path, Need)>,
    is_declared: bool,
}

enum Need {
    Call(Calls),
    Data { ty: Type, rank: Option<usize>, reliance: Reliance },
}

/// The calls that a kernel or a function takes from a host, which gives its arguments by position.
struct Calls {
    parameters: Vec<(Name, Parameter)>,
    required: usize,
    takes_more: bool,
    /// None for a plain function.
    results: Option<Vec<Type>>,
    /// Whether calls have shown which arrays it is given, which says more than its annotations do.
    has_had_calls: bool,
}

impl Calls {
    fn of(interp: &mut Interp, path: &Path) -> Result<Self> {
        let callee = interp.callee(path)?;
        let skipped = callee.receiver.iter().len();
        let Some(function) = callee.function.function() else {
            return Ok(Self {
                parameters: Vec::new(),
                required: 0,
                takes_more: true,
                results: None,
                has_had_calls: false,
            });
        };
        let own = || function.code.parameters.iter().skip(skipped);
        let positional =
            || own().filter(|it| matches!(it.kind, ParameterKind::PositionalOnly | ParameterKind::Ordinary));
        let mut calls = Self {
            parameters: positional().map(|parameter| (parameter.name.clone(), Parameter::Template)).collect(),
            required: positional().filter(|parameter| parameter.default.is_none()).count(),
            takes_more: own().any(|parameter| parameter.kind == ParameterKind::ExtraPositional),
            results: None,
            has_had_calls: false,
        };
        if let Some(kernel) = callee.kernel() {
            calls.parameters = interp.parameters(kernel)?.into_iter().skip(skipped).collect();
            calls.required = if kernel.signature.has_packs() { calls.parameters.len() } else { calls.required };
            calls.results = Some(kernel.signature.result_types(interp)?);
            calls.has_had_calls = kernel.is_compiled(interp, None);
        }
        Ok(calls)
    }

    /// Why these do not include the calls that are wanted.
    fn shortfall(&self, wanted: &Self) -> Option<String> {
        let count = self.parameters.len();
        if self.required > wanted.required && !wanted.takes_more {
            return Some(format!("it needs {} arguments, not {}", self.required, wanted.required));
        } else if count < wanted.parameters.len() && !self.takes_more {
            return Some(format!("it takes {count} arguments, not {}", wanted.parameters.len()));
        }
        for ((name, own), (given_name, given)) in self.parameters.iter().zip(&wanted.parameters) {
            let is_taken = match (own, given) {
                (Parameter::Template, _) => true,
                (Parameter::Copy(own), Parameter::Copy(given)) => is_in_order(own, given) && holds(own, given, takes),
                (Parameter::Array { element, rank }, Parameter::Array { element: given, rank: given_rank }) => {
                    let is_element = |(own, given): (&Type, &Type)| holds(given, own, |a, b| a == b);
                    wanted.has_had_calls
                        || element.as_ref().zip(given.as_ref()).is_none_or(is_element)
                            && rank.zip(*given_rank).is_none_or(|(own, given)| own == given)
                }
                // A plain function may have been given anything.
                _ => wanted.results.is_none(),
            };
            if name != given_name && self.parameters.iter().any(|(other, _)| other == given_name) {
                return Some(format!("its parameter `{given_name}` has moved"));
            } else if !is_taken {
                return Some(format!("its parameter `{name}` takes {}, not {}", describe(own), describe(given)));
            }
        }
        let (own, wanted) = self.results.as_ref().zip(wanted.results.as_ref().filter(|types| !types.is_empty()))?;
        let kinds = |types: &[Type]| Vec::from_iter(types.iter().flat_map(Type::leaves).map(|leaf| leaf.is_float()));
        let text = |types: &[Type]| Vec::from_iter(types.iter().map(Type::to_string)).join(", ");
        (kinds(own) != kinds(wanted)).then(|| format!("it returns ({}), not ({})", text(own), text(wanted)))
    }
}

fn describe(parameter: &Parameter) -> String {
    match parameter {
        Parameter::Copy(ty) => ty.to_string(),
        Parameter::Array { element, rank } => {
            let array = rank.map_or("an array".into(), |rank| format!("a {rank}-D array"));
            array + &element.as_ref().map(|element| format!(" of {element}")).unwrap_or_default()
        }
        Parameter::Template => "a template".into(),
    }
}

/// Whether a parameter of the type `to` serves a host that has given it numbers for one of the type `from`.
fn takes(from: ScalarType, to: ScalarType) -> bool {
    widens(from, to) || !from.is_float() && to.is_float() && to.bits() >= 32
}

/// A host gives a struct as its members' numbers, one after another.
fn is_in_order(own: &Type, given: &Type) -> bool {
    let (Type::Struct(own), Type::Struct(given)) = (own, given) else { return true };
    own.members.len() == given.members.len()
        && own.members.iter().zip(&given.members).all(|(own, given)| own.0 == given.0 && is_in_order(&own.1, &given.1))
}

/// Whether `ty` has each scalar of `part`, by the names of members, in a type that `fits`.
fn holds(ty: &Type, part: &Type, fits: fn(ScalarType, ScalarType) -> bool) -> bool {
    match (ty, part) {
        (Type::Scalar(own), Type::Scalar(part)) => fits(*part, *own),
        (Type::Matrix(shape, own), Type::Matrix(other, part)) => shape == other && fits(*part, *own),
        (Type::Struct(own), Type::Struct(part)) => {
            part.members.iter().all(|(name, part)| own.member(name).is_some_and(|(_, own, _)| holds(own, part, fits)))
        }
        _ => false,
    }
}

impl Need {
    /// None if the name leads to nothing that a host can use.
    fn of(interp: &mut Interp, path: &Path, reliance: Reliance) -> Option<Self> {
        let value = interp.find(path).unwrap_or_default();
        let data = interp.data(path).ok();
        match data.as_ref().map(|data| data.ty.clone()).or(value.downcast::<Field>().and(Carrier::type_in(&value))) {
            Some(ty) => Some(Self::Data { ty, rank: data.map(|data| data.shape().len()), reliance }),
            None => Calls::of(interp, path).ok().map(Self::Call),
        }
    }

    fn shortfall(&self, interp: &mut Interp, path: &Path) -> Result<Option<String>> {
        let (wanted, wanted_rank, reliance) = match self {
            Self::Call(wanted) => return Ok(Calls::of(interp, path)?.shortfall(wanted)),
            Self::Data { ty, rank, reliance } => (ty, rank, *reliance),
        };
        let value = interp.find(path)?;
        let data = if wanted_rank.is_some() || value.downcast::<Field>().is_none() {
            Some(interp.use_data(path)?)
        } else {
            None
        };
        let ty = data.as_ref().map(|data| data.ty.clone()).or(Carrier::type_in(&value)).unwrap_or(wanted.clone());
        let is_held = match (&ty, wanted, reliance) {
            (Type::Struct(_), Type::Struct(_), Reliance::LookedUp) => true,
            (_, _, Reliance::LookedUp) => holds(&ty, wanted, |_, _| true),
            _ => holds(&ty, wanted, |a, b| a == b),
        };
        Ok(match (data, wanted_rank) {
            _ if !is_held => Some(format!("it holds {ty}, not {wanted}")),
            (Some(data), Some(rank)) if data.shape().len() != *rank => {
                Some(format!("it is {}-D, not {rank}-D", data.shape().len()))
            }
            (Some(data), _) if reliance == Reliance::Strided && data.view().is_none() => {
                Some("strides no longer describe it".into())
            }
            _ => None,
        })
    }
}

impl Interface {
    /// What the names are in this version.
    pub(super) fn in_use(interp: &mut Interp, used: &[(&Path, Reliance)]) -> Self {
        let need = |&(path, reliance): &(&Path, Reliance)| Some((path.clone(), Need::of(interp, path, reliance)?));
        // A field that has been destroyed is of no more use.
        let needs = used.iter().filter_map(need).filter(|(_, need)| !matches!(need, Need::Data { rank: None, .. }));
        Self { needs: needs.collect(), is_declared: false }
    }

    /// It finalises the trees of the fields that it needs, and changes nothing else.
    pub fn check(&self, interp: &mut Interp) -> Result<()> {
        for (path, need) in &self.needs {
            let problem = match need.shortfall(interp, path) {
                Ok(None) => continue,
                Ok(Some(problem)) => problem,
                Err(error) if is_stop(&error) => return Err(error),
                Err(error) => error.message().into(),
            };
            return Err(self.refusal(interp, path, &problem));
        }
        Ok(())
    }

    fn refusal(&self, interp: &mut Interp, path: &Path, problem: &str) -> Error {
        let name = path.as_str();
        let error = match self.is_declared {
            true => error!(RuntimeError, "`{name}` is not as the host has declared it: {problem}"),
            false => error!(RuntimeError, "the host uses `{name}`, which would no longer serve it: {problem}")
                .with_help("if the host has changed too, it must first say that it has stopped using that name"),
        };
        match interp.callee(path).ok().as_ref().and_then(|callee| callee.function.function()) {
            Some(function) => error.with_trace(Vec::from_iter(function.code.start())),
            None => error,
        }
    }
}

impl Interp {
    /// `run` runs a program of stubs, in a version of its own. Each of its names counts, unless it starts with `_`.
    pub fn read_interface(&mut self, run: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<Interface> {
        let read = |_: &mut Self, stubs: &mut Self| {
            run(stubs)?;
            let main = stubs.main_module()?;
            let is_own_function =
                |name: &Name| matches!(stubs.globals(main).peek(name), Some(Value::Function(it)) if it.module == main);
            let mut names =
                Vec::from_iter(stubs.globals(main).names().filter(is_own_function).map(|it| it.to_string()));
            names.extend(stubs.named_kernels().into_iter().map(|named| named.name));
            for (name, value) in stubs.named_objects().into_iter().filter(|(_, it)| is_data(it)) {
                value.downcast::<Field>().map(|field| field.allocate_if_pending(stubs)).transpose()?;
                names.push(name);
            }
            let mut needs = Vec::new();
            for name in names.iter().filter(|name| !name.starts_with('_')) {
                let path = Path::parse(name)?;
                needs.extend(Need::of(stubs, &path, Reliance::Typed).map(|need| (path, need)));
            }
            Ok(Interface { needs, is_declared: true })
        };
        self.lending_to(&mut self.blank_version(), read).0
    }

    pub fn has_program(&self) -> bool {
        self.session.main.is_some()
    }
}
