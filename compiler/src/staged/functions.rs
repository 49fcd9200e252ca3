//! Records functions, for the calls that cannot be inlined because they are recursive.
//!
//! The count of random draws goes in as a last parameter and comes back as a last result.

use std::mem::{replace, take};

use fajin_vm::ScalarType;

use super::control::Open;
use super::{Action, Builder, Label, Local, Signature, Step, Value, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(crate) u32);

/// A function that is being recorded, with the recording that it has interrupted.
pub struct OpenFunction {
    /// It can be called at once, also from its own body.
    pub function: Function,
    pub parameters: Vec<Value>,
    label: Label,
    steps: Vec<Step>,
    open: Vec<Open>,
    scopes: Vec<bool>,
    draws: Local,
}

impl Builder {
    /// The steps that follow are the function's, until [`Builder::end_function`]. They cannot use the values or the
    /// locals of any other code.
    pub fn begin_function(&mut self, parameters: &[ScalarType], results: &[ScalarType]) -> OpenFunction {
        let (steps, open, scopes) = (take(&mut self.program.steps), take(&mut self.open), self.scopes.clone());
        self.scopes.fill(false);
        let (label, _) = self.begin(Action::Function, 0);
        let [parameters, results] = [parameters, results].map(|types| [types, &[ScalarType::U32]].concat());
        let mut values: Vec<_> =
            (0..).zip(&parameters).map(|(number, &ty)| self.record_value(Action::Parameter(number), ty)).collect();
        let draws = self.local(values.pop().expect("the draws were just added"));

        let function = Function(self.program.functions.len() as u32);
        self.program.functions.push(Signature { label, parameters, results, returned: Vec::new() });
        OpenFunction {
            function,
            parameters: values,
            label,
            steps,
            open,
            scopes,
            draws: replace(&mut self.draws, draws),
        }
    }

    /// `results` must have the types that the function was begun with.
    pub fn end_function(&mut self, function: OpenFunction, results: &[Value]) {
        let returned = [results, &[self.get(self.draws)]].concat();
        self.check_scopes(&Action::Print(returned[..].into()));
        self.program.functions[function.function.0 as usize].returned = returned;
        self.end(function.label);
        self.function_steps.append(&mut replace(&mut self.program.steps, function.steps));
        self.scopes[..function.scopes.len()].copy_from_slice(&function.scopes);
        (self.open, self.draws) = (function.open, function.draws);
    }

    /// Recursion that goes too deep is a fault at the current site.
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Vec<Value> {
        let Signature { parameters, results, .. } = self.program.functions[function.0 as usize].clone();
        let arguments = [arguments, &[self.get(self.draws)]].concat();
        let arguments: Values =
            arguments.into_iter().zip(parameters).map(|(argument, ty)| self.cast(argument, ty)).collect();
        let first = self.record(Action::Call(function, arguments), results.iter().copied());
        let mut results: Vec<_> = (first.0..).take(results.len()).map(Value).collect();
        self.set(self.draws, results.pop().expect("the draws come back"));
        results
    }
}
