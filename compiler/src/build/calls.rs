//! Builds functions and calls of them.
//!
//! A call also passes the iteration's identity, which keeps the callee's messages in order and its random numbers apart,
//! and the count of draws, which comes back. If no function prints or draws, it passes neither.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{FIRST_ARGUMENT_WORD, RANDOM_KEY_WORD, Ty};

use super::{Identity, Walk};
use crate::ir::{self, Kind, ROOT};
use crate::meter::Result;
use crate::staged::{Action, Function, Signature, Value};

/// Of a function that was built without it.
pub(super) fn needs_identity(function: &ir::Function<'_>) -> bool {
    function.graph.nodes.iter().any(|node| matches!(node.kind, Kind::Print { .. } | Kind::Argument(RANDOM_KEY_WORD)))
}

impl<'a> Walk<'_, 'a> {
    /// Drops the count of draws, which is last, if it is not passed.
    fn passed<'l, T>(&self, list: &'l [T]) -> &'l [T] {
        &list[..list.len() - usize::from(!self.survey.functions_need_identity)]
    }

    pub(super) fn function(mut self, signature: &Signature) -> Result<ir::Function<'a>> {
        let mut parameters = self.passed(&signature.parameters).to_vec();
        if self.survey.functions_need_identity {
            let first = FIRST_ARGUMENT_WORD + parameters.len() as u32;
            let [order, iteration, stream] =
                [0, 1, 2].map(|number| self.graph.numbered(Kind::Argument(first + number), Ty::I32, &[]));
            self.identity = Identity { order, iteration, stream };
            parameters.extend([ScalarType::I32; 3]);
        }
        let opening = self.program.steps.iter().position(|step| step.action == Action::Function(signature.label));
        (self.position, self.in_function) = (opening.expect("every function has a body") + 1, true);
        self.region();
        let returned = self.passed(&signature.returned);
        self.finish(parameters, returned)
    }

    pub(super) fn call(&mut self, function: Function, arguments: &[Value], first_result: Value) {
        let Identity { order, iteration, stream } = self.identity;
        let mut operands = self.all(self.passed(arguments));
        operands.extend([order, iteration, stream].into_iter().filter(|_| self.survey.functions_need_identity));
        let call = self.graph.effect(Kind::Call { function: function.0, site: self.site }, &operands);
        self.forget_all_of(&self.survey.written_by_calls);
        let types = self.passed(&self.program.functions[function.0 as usize].results);
        let mut results: ir::Ids = (0..)
            .zip(types)
            .map(|(number, &ty)| self.graph.float(Kind::Part(number), Ty::of(ty), &[call], ROOT))
            .collect();
        if !self.survey.functions_need_identity {
            results.push(self.value(*arguments.last().expect("the count of draws is an argument")));
        }
        self.define(first_result, &results);
    }
}
