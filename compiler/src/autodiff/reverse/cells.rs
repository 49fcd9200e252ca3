//! Reverses accesses: a read adds to a gradient, and a write takes from one.

use fajin_vm::bytecode::AtomicOp;

use super::Reverse;
use crate::autodiff::rules::Seed;
use crate::error::Reason;
use crate::staged::{Action, Cells, CompareOp, Shadow, SparseOp, Step, Value};

impl Reverse<'_> {
    pub(super) fn access(&mut self, step: &Step, results: &[Value]) {
        let copy = self.sweep.with_copies(&step.action);
        let (Some(old_cells), Some(cells)) = (step.action.cells(), copy.cells()) else { return };
        let has_own_cell = self
            .parallel
            .as_ref()
            .is_none_or(|parallel| parallel.identity.iter().all(|index| old_cells.indices.contains(index)));
        match &step.action {
            Action::Load(_) => self.load(cells, results),
            Action::Store(_, values) => {
                if let Some(shadow) = self.builder().shadow(cells, |_| true) {
                    self.claim(&shadow, values, has_own_cell);
                }
            }
            Action::Atomic(op, _, values) => {
                self.refuse_if_reached(results, step.site, Reason::OldValue);
                match op {
                    AtomicOp::Add => self.addition(cells, values),
                    AtomicOp::Mul => self.product(cells, values, step.site),
                    _ if op.reduces() => self.extremum(cells, values, has_own_cell),
                    _ => match self.builder().shadow(cells, |_| true) {
                        Some(shadow) if *op == AtomicOp::Exchange => self.claim(&shadow, values, has_own_cell),
                        Some(_) => self.refuse(step.site, Reason::OldValue),
                        None => {}
                    },
                }
            }
            Action::Sparse(SparseOp::Deactivate, _) => self.refuse(step.site, Reason::Deactivate),
            _ => {}
        }
    }

    fn load(&mut self, cells: &Cells, results: &[Value]) {
        let seeds = self.take_all(results);
        let Some(shadow) = self.builder().shadow(cells, |at| seeds[at].is_some()) else { return };
        let terms: Vec<_> = shadow.components.iter().filter_map(|&at| Some(seeds[at]?.value)).collect();
        let add = |reverse: &mut Self| _ = reverse.builder().atomic(AtomicOp::Add, shadow.element(), &terms);
        // Activating a cell would make the reverse of an earlier loop visit it, which that loop never did.
        match self.builder().activated_by_derivative(cells.fields[0]) {
            Some(field) => {
                let is_active = self.builder().sparse(SparseOp::IsActive, &field, &cells.indices);
                self.when(is_active.expect("it gives a value"), add)
            }
            None => add(self),
        }
    }

    /// Moves a gradient to the values that replaced the cells. Of iterations that wrote one cell, only one gets it.
    fn claim(&mut self, shadow: &Shadow, values: &[Value], has_own_cell: bool) {
        let values: Vec<_> = shadow.components.iter().map(|&at| values[at]).collect();
        let zeros: Vec<_> = values.iter().map(|&value| self.value_or_zero(None, value)).collect();
        let gradients = if has_own_cell || !values.iter().any(|&value| self.varies(value)) {
            self.builder().load(shadow.element())
        } else {
            self.builder().atomic(AtomicOp::Mul, shadow.element(), &zeros)
        };
        self.builder().store(shadow.element(), &zeros);
        self.pass_all(&values, gradients.into_iter().map(|gradient| Some(Seed::certain(gradient))));
    }

    fn addition(&mut self, cells: &Cells, values: &[Value]) {
        if let Some(shadow) = self.sweep.builder.shadow(cells, |at| self.varies(values[at])) {
            let gradients = self.builder().load(shadow.element());
            shadow
                .components
                .iter()
                .zip(gradients)
                .for_each(|(&at, gradient)| self.pass(values[at], Seed::certain(gradient)));
        }
    }

    fn product(&mut self, cells: &Cells, values: &[Value], site: u32) {
        let Some(shadow) = self.builder().shadow(cells, |_| true) else { return };
        if shadow.components.iter().any(|&at| self.varies(values[at])) {
            return self.refuse(site, Reason::OldValue);
        }
        let factors: Vec<_> = shadow.components.iter().map(|&at| self.sweep.copy_of(values[at])).collect();
        self.builder().atomic(AtomicOp::Mul, shadow.element(), &factors);
    }

    /// The gradient goes to a value that the cell still holds.
    fn extremum(&mut self, cells: &Cells, values: &[Value], has_own_cell: bool) {
        let types: Vec<_> = values.iter().map(|&value| self.builder().type_of(value)).collect();
        let first_held = self.builder().record(Action::Load(cells.clone()), types);
        for (component, &value) in values.iter().enumerate() {
            if self.sweep.must_stop(values.len()) {
                return;
            }
            let Some(shadow) = self.builder().shadow(cells, |at| at == component) else { continue };
            let (copy, held) = (self.sweep.copy_of(value), Value(first_held.0 + component as u32));
            let has_lasted = self.builder().compare(CompareOp::Eq, copy, held);
            self.when(has_lasted, |reverse| reverse.claim(&shadow, values, has_own_cell));
        }
    }
}
