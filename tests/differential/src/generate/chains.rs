//! Makes neighbouring loops over the same cells, most of which the compiler may fuse and some of which it must not.

use fajin_vm::Scalar;
use fajin_vm::ScalarType::I32;

use super::buffers::Home;
use super::{Generator, Role, Term};

impl Generator<'_> {
    pub(super) fn chain(&mut self) {
        let bound = |this: &mut Self, bound: i32| {
            let bound = Scalar::from_int(I32, bound.into());
            if this.choices.one_in(6) { this.parameter(bound) } else { this.constant(bound) }
        };
        let bounds: Vec<_> =
            self.shape.clone().into_iter().map(|extent| [0, extent].map(|at| bound(self, at))).collect();
        // A loop that makes a call is never fused.
        let functions = std::mem::take(&mut self.functions);
        self.link(&bounds);
        self.repeat(3, 12, |this| {
            if this.choices.one_in(3) {
                this.plain_statement();
            }
            this.link(&bounds);
        });
        self.functions = functions;
    }

    fn link(&mut self, bounds: &[[Term; 2]]) {
        let (opened, range) = self.begin_range(bounds, true);
        let indices = self.name_indices(&opened, &range);
        let (outer, serial_roles) = (self.scope.clone(), self.roles.clone());
        for number in 0..self.buffers.len() {
            let buffer = self.buffers[number].clone();
            let is_overlapped = self.buffers.iter().filter(|other| other.memory == buffer.memory).count() > 1;
            self.roles[number] = match self.choices.below(12) {
                1.. if matches!(&buffer.home, Home::Fields(fields, _) if fields[0].is_sparse()) => Role::Unused,
                _ if buffer.is_constant || is_overlapped => Role::Read,
                0..10 if buffer.shape.len() >= indices.len() => {
                    Role::Own((0..indices.len()).map(|axis| (axis, 1, 0)).collect())
                }
                0..4 => self.combining_role(buffer.ty, buffer.is_tally),
                _ => Role::Read,
            };
        }
        for number in 0..self.scope.variables.len() {
            let (ty, is_tally) = (self.scope.variables[number].ty, self.scope.variables[number].is_tally);
            self.scope.variables[number].role = match self.choices.below(4) {
                0 => self.combining_role(ty, is_tally),
                1 => Role::Unused,
                _ => Role::Read,
            };
        }
        (self.scope.parallel_rank, self.scope.indices) = (indices.len(), indices);
        (self.scope.depth, self.indent) = (1, self.indent + 1);
        self.line("pass".into());
        self.write();
        self.repeat(3, 1, |this| {
            if this.choices.one_in(5) {
                let condition = this.condition();
                this.builder.exit_if(condition.value, opened.iteration);
                this.line(format!("if {}: continue", condition.text));
            }
            this.plain_statement();
        });
        self.builder.end(opened.whole);
        (self.scope, self.roles, self.indent) = (outer, serial_roles, self.indent - 1);
    }

    fn plain_statement(&mut self) {
        if self.choices.one_in(4) {
            self.assign()
        } else {
            self.write()
        };
    }
}
