//! Records accesses to one of several locals, as `v[k]` makes for a run-time `k`.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;

use super::wide::FROM_ZERO;
use super::{Action, Builder, CompareOp, Indexed, Local, Value};

impl Builder {
    /// The `locals` must have one type. If none has this position, the value is zero.
    pub fn get_at(&mut self, locals: &[Local], position: Value) -> Value {
        let indexed = Indexed { locals: locals.into(), position: self.index(position, &FROM_ZERO) };
        self.record_value(Action::GetAt(indexed), self.type_of_local(locals[0]))
    }

    /// If no local has this position, nothing happens.
    pub fn set_at(&mut self, locals: &[Local], position: Value, value: Value) {
        if self.is_shared(locals[0]) {
            self.by_cases(locals, position, |builder, local| {
                builder.set(local, value);
                value
            });
        } else {
            let indexed = Indexed { locals: locals.into(), position: self.index(position, &FROM_ZERO) };
            let value = self.cast(value, self.type_of_local(locals[0]));
            self.record(Action::SetAt(indexed, value), []);
        }
    }

    /// As [`Builder::update`].
    pub fn update_at(&mut self, op: AtomicOp, locals: &[Local], position: Value, value: Value) -> Value {
        if self.is_shared(locals[0]) {
            return self.by_cases(locals, position, |builder, local| builder.update(op, local, value));
        }
        let (old, value) = (self.get_at(locals, position), self.cast(value, self.type_of_local(locals[0])));
        let new = self.updated(op, old, value, value);
        self.set_at(locals, position, new);
        old
    }

    /// A branch for each local, so that an iteration writes only the one that it means.
    fn by_cases(&mut self, locals: &[Local], position: Value, write: impl Fn(&mut Self, Local) -> Value) -> Value {
        let (position, zero) = (self.index(position, &FROM_ZERO), self.int(self.type_of_local(locals[0]), 0));
        let result = self.local(zero);
        for (number, &local) in (0..).zip(locals) {
            let number = self.int(ScalarType::I32, number);
            let is_chosen = self.compare(CompareOp::Eq, position, number);
            let branch = self.begin_if(is_chosen);
            let value = write(self, local);
            self.set(result, value);
            self.end(branch);
        }
        self.get(result)
    }
}
