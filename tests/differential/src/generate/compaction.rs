//! Makes a loop in which some iterations take a number from a counter, and store at that index.

use fajin_vm::ScalarType::I32;
use fajin_vm::bytecode::AtomicOp;

use super::{Generator, Role, Term};

impl Generator<'_> {
    pub(super) fn compaction(&mut self) {
        let suitable = (0..self.buffers.len()).filter(|&number| {
            let buffer = &self.buffers[number];
            !buffer.is_constant && !buffer.is_tally && !buffer.shape.is_empty()
        });
        let Some(kept) = self.choices.pick_any(suitable).map(|number| self.buffers[number].clone()) else { return };
        self.needs_one_thread |= !self.options.deterministic;
        let first = self.choices.pick(&[0, 0, 2, -3]);
        let first = self.int(first);
        self.bind(&[first.value], &first.text);
        let counter = self.scope.variables.last().expect("it was just bound").clone();

        let (opened, range) = self.begin_parallel_range();
        let indices = self.name_indices(&opened, &range);
        let (outer, serial_roles) = (self.scope.clone(), self.roles.clone());
        let role = |memory| if memory == kept.memory { Role::Unused } else { Role::Read };
        self.roles = self.buffers.iter().map(|buffer| role(buffer.memory)).collect();
        self.scope.variables.pop();
        self.scope.variables.iter_mut().for_each(|variable| variable.role = Role::Read);
        (self.scope.parallel_rank, self.scope.indices) = (indices.len(), indices);
        (self.scope.depth, self.indent) = (1, self.indent + 1);

        let (condition, step) = (self.condition(), self.choices.pick(&[1, 1, 1, 2]));
        self.builder.exit_if(condition.value, opened.iteration);
        self.line(format!("if {}: continue", condition.text));
        let amount = self.builder.int(I32, step);
        let value = self.builder.update(AtomicOp::Add, counter.local, amount);
        let text = self.name("t");
        self.line(format!("{text} = ti.atomic_add({}, {step})", counter.name));
        self.store_along(kept, &Term { value, text });
        self.builder.end(opened.whole);
        (self.scope, self.roles, self.indent) = (outer, serial_roles, self.indent - 1);
    }
}
