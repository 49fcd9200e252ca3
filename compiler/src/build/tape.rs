//! Builds pushes and pops. The top of the tape is an ordinary local, so it is uniform wherever the lanes agree on it.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Op, Ty};

use super::Walk;
use crate::ir::{Id, Kind};
use crate::staged::Local;

impl Walk<'_, '_> {
    pub(super) fn push(&mut self, top: Local, value: Id) {
        let position = self.read(top);
        self.graph.effect(Kind::Keep { site: self.site }, &[position, value]);
        let next = self.graph.with_int(Op::AddI32, position, 1);
        self.assign(top, next);
    }

    pub(super) fn pop(&mut self, top: Local, ty: ScalarType) -> Id {
        let next = self.read(top);
        let position = self.graph.with_int(Op::AddI32, next, -1);
        self.assign(top, position);
        let value = self.graph.pin(Kind::Recall, Ty::of(ty), &[position]);
        self.assume_type(value, ty)
    }
}
