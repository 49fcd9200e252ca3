//! Compiles a kernel to find its errors, and launches nothing.

use fajin_vm::{Scalar, ScalarType};

use super::arrays::Arrays;
use super::gradient::Purpose;
use super::instance::Instance;
use super::{Kernel, is_stop};
use crate::python::value::{Args, Value};
use crate::taichi::data::{Shape, Type};
use crate::taichi::stage::Passing;
use crate::{Error, ErrorKind, Interp, Result, Warning};

/// What the program's calls have come to while they launch nothing.
#[derive(Default)]
pub struct DryRun {
    pub calls: usize,
    pub errors: Vec<Error>,
}

pub enum Trial {
    /// Its annotations say all that its code depends on.
    Exact(Result<Vec<Warning>>),
    /// It has an error only if each guess at its arguments gave the same one.
    Guessed(Option<Error>),
}

/// The guesses at an array: each rank with each element, the likeliest first.
const RANKS: [usize; 3] = [1, 2, 3];
const ELEMENTS: [Type; 3] =
    [Type::Scalar(ScalarType::F32), Type::Matrix(Shape::Vector(3), ScalarType::F32), Type::Scalar(ScalarType::I32)];

impl Kernel {
    /// Whether a call has compiled it, for this receiver if one is given.
    pub(crate) fn is_compiled(&self, interp: &Interp, receiver: Option<&Value>) -> bool {
        let entries = self.entries(interp);
        entries.iter().any(|entry| receiver.is_none_or(|it| entry.templates.first().is_some_and(|key| key.matches(it))))
    }

    /// It leaves no instance behind, so the trial does not count as a call.
    pub(crate) fn try_out(&self, interp: &mut Interp, receiver: Option<&Value>) -> Result<Trial> {
        let is_open = |passing: &Passing| match passing {
            Passing::Array(_, annotation) => !matches!(annotation.outline(interp), Ok((Some(_), Some(_)))),
            _ => matches!(passing, Passing::Template),
        };
        let is_exact = !self.signature.parameters.iter().skip(receiver.iter().len()).any(is_open);
        let mut common: Option<Error> = None;
        let mut do_errors_differ = false;
        for (number, (element, rank)) in ELEMENTS.iter().flat_map(|it| RANKS.map(|rank| (it, rank))).enumerate() {
            let template = if number % 2 == 0 { Value::None } else { Value::Int(1) };
            let mut arrays = Arrays::default();
            let filled = self
                .guess_arguments(interp, receiver, element, rank, &template)
                .and_then(|arguments| arrays.fill(interp, &self.signature, &arguments).map(|()| arguments));
            // An annotation may leave only a part of the element open, and then refuses most guesses.
            let Ok(arguments) = filled else { continue };
            let (staged, warnings) =
                interp.holding_warnings(|interp| Instance::stage(interp, &self.signature, &arguments, &mut arrays));
            match staged {
                Err(error) if is_stop(&error) => return Err(error),
                _ if is_exact => return Ok(Trial::Exact(staged.map(|_| warnings))),
                Ok(_) => return Ok(Trial::Guessed(None)),
                Err(error) => {
                    let place = |error: &Error| error.trace().first().map(|location| location.span);
                    let first = common.get_or_insert_with(|| error.clone());
                    do_errors_differ |= (first.message(), place(first)) != (error.message(), place(&error));
                }
            }
        }
        interp.poll().map(|()| Trial::Guessed(common.filter(|_| !do_errors_differ)))
    }

    fn guess_arguments(
        &self,
        interp: &mut Interp,
        mut receiver: Option<&Value>,
        element: &Type,
        rank: usize,
        template: &Value,
    ) -> Result<Vec<Value>> {
        let guess = |passing: &Passing| match (passing, receiver.take()) {
            (Passing::Template, receiver) => Ok(receiver.unwrap_or(template).clone()),
            (Passing::Array(_, annotation), _) => annotation.stand_in(interp, element, rank),
            _ => Ok(Value::None),
        };
        self.signature.parameters.iter().map(guess).collect()
    }

    /// Its results are zeros. An error in its body is noted, and the program goes on.
    #[cold]
    pub(super) fn call_dry(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        let bound = self.bind(interp, args, |interp, instance, _, _| {
            self.is_gradient.then(|| instance.variant(interp, Purpose::Reverse)).transpose().map(drop)
        });
        let dry_run = interp.taichi.kernels.dry_run.get_or_insert_default();
        dry_run.calls += 1;
        match bound {
            Err(error) if error.kind().is_a(ErrorKind::TaichiCompilationError) && !error.trace().is_empty() => {
                dry_run.errors.push(error)
            }
            bound => bound?,
        }
        let types = self.signature.result_types(interp)?;
        let zeros = |ty: &Type| ty.assemble(&mut ty.leaves().into_iter().map(|leaf| Scalar::from_int(leaf, 0).into()));
        Ok(self.signature.join_results(types.iter().map(zeros)))
    }
}
