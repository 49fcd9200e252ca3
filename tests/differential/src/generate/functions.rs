//! Makes recursive functions, and calls of them.

use fajin_compiler::{BinaryOp, CompareOp, Function};
use fajin_vm::ScalarType::{self, I32};

use super::{Generator, Role, Scope, Term, listed, values};

#[derive(Clone)]
pub(super) struct Callee {
    name: String,
    function: Function,
    /// After the first, an `i32` that says how deep to recurse.
    parameters: Vec<ScalarType>,
    /// Otherwise it only reads constant buffers, and any loop may call it.
    writes: bool,
}

impl Generator<'_> {
    pub(super) fn function(&mut self) {
        let parameters: Vec<_> = (0..=self.choices.below(3)).map(|_| self.any_type()).collect();
        let results: Vec<_> = (0..=self.choices.below(2)).map(|_| self.any_type()).collect();
        let open = self.builder.begin_function(&[&[I32], &parameters[..]].concat(), &results);
        let callee =
            Callee { name: self.name("f"), function: open.function, parameters, writes: self.choices.one_in(3) };
        let parameters: Vec<_> = open.parameters.iter().map(|&value| Term { value, text: self.name("p") }).collect();
        self.line("@ti.real_func".into());
        self.line(format!("def {}({}):", callee.name, listed(&parameters)));

        let depth = parameters[0].clone();
        (self.scope, self.indent, self.statements_left) = (Scope { parameters, depth: 2, ..Scope::default() }, 1, 4);
        let outer_roles = self.roles.clone();
        for (role, buffer) in self.roles.iter_mut().zip(&self.buffers).filter(|_| !callee.writes) {
            *role = if buffer.is_constant { Role::Read } else { Role::Unused };
        }
        self.declare();
        let zero = self.int(0);
        let recurses = self.compare(CompareOp::Gt, &depth, &zero);
        self.line(format!("if {}:", recurses.text));
        let branch = self.builder.begin_if(recurses.value);
        self.block(|this| {
            let shallower = this.with_int(BinaryOp::Add, &depth, -1);
            this.call_to_depth(&callee, shallower);
        });
        self.builder.end(branch);
        self.repeat(3, 3, Self::statement);
        let returned: Vec<_> = results.into_iter().map(|ty| self.expression(ty, 2)).collect();
        self.line(format!("return {}", listed(&returned)));
        self.builder.end_function(open, &values(&returned));
        (self.scope, self.indent, self.roles) = (Scope::default(), 0, outer_roles);
        self.functions.push(callee);
    }

    pub(super) fn call(&mut self) -> Option<()> {
        let mut roles = self.roles.iter().zip(&self.buffers);
        let may_write = roles.all(|(role, buffer)| buffer.is_constant || matches!(role, Role::Free | Role::Raced));
        let callee = self.choices.pick_any(self.functions.iter().filter(|callee| may_write || !callee.writes))?.clone();
        let depth = if self.choices.one_in(400) { self.int(i32::MAX) } else { self.number_below(3, 1) };
        self.call_to_depth(&callee, depth);
        Some(())
    }

    fn call_to_depth(&mut self, callee: &Callee, depth: Term) {
        let others = callee.parameters.iter().map(|&ty| self.expression(ty, 1));
        let arguments: Vec<_> = [depth].into_iter().chain(others).collect();
        let results = self.builder.call(callee.function, &values(&arguments));
        self.bind(&results, &format!("{}({})", callee.name, listed(&arguments)));
    }
}
