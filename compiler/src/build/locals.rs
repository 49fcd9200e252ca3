//! Builds the uses of locals. A local is an SSA value, unless the iterations of a parallel loop share it: then it lies
//! in scratch memory. The top of the tape is an ordinary local, so it is uniform wherever the lanes agree on it.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Op, Ty};
use smallvec::{SmallVec, smallvec};

use super::Walk;
use crate::ir::{Id, Ids, Kind};
use crate::staged::Local;

impl Walk<'_, '_> {
    pub(super) fn type_of_local(&self, local: Local) -> ScalarType {
        let (number, surveyed) = (local.0 as usize, &self.survey.locals);
        surveyed.get(number).map_or_else(|| self.added_locals[number - surveyed.len()], |info| info.ty)
    }

    /// The SSA value of a local that is not in memory.
    pub(super) fn current(&mut self, local: Local) -> Id {
        self.locals[local.0 as usize].unwrap_or_else(|| self.graph.constant(Ty::of(self.type_of_local(local)), 0))
    }

    pub(super) fn current_all(&mut self, locals: &[Local]) -> Ids {
        locals.iter().map(|&local| self.current(local)).collect()
    }

    pub(super) fn bind_all(&mut self, locals: &[Local], ids: &[Id]) {
        locals.iter().zip(ids).for_each(|(local, &id)| self.locals[local.0 as usize] = Some(id));
    }

    pub(super) fn read(&mut self, local: Local) -> Id {
        match self.shared_cell(local) {
            Some(byte) => self.load_scratch(local, byte),
            None => self.current(local),
        }
    }

    pub(super) fn assign(&mut self, local: Local, value: Id) {
        match self.shared_cell(local) {
            Some(byte) => self.store_scratch(local, byte, value),
            None => self.locals[local.0 as usize] = Some(value),
        }
    }

    /// Gives the old value.
    pub(super) fn update(&mut self, op: AtomicOp, local: Local, value: Id) -> Id {
        if let Some(byte) = self.shared_cell(local) {
            let access = self.scratch_access(local, byte);
            return self.locked(op, access, &[value], &[])[0];
        }
        let old = self.current(local);
        self.locals[local.0 as usize] = Some(self.combine(op, self.type_of_local(local), old, value));
        old
    }

    pub(super) fn is_shared(&self, local: Local) -> bool {
        self.shared_cell(local).is_some()
    }

    fn shared_cell(&self, local: Local) -> Option<u64> {
        self.iteration.as_ref()?.cells.get(&local).copied()
    }

    fn scratch_access(&mut self, local: Local, byte: u64) -> u32 {
        self.address_in(self.scratch(), self.type_of_local(local), SmallVec::new(), Ids::new(), smallvec![byte]).access
    }

    pub(super) fn load_scratch(&mut self, local: Local, byte: u64) -> Id {
        let access = self.scratch_access(local, byte);
        let load = self.graph.effect(Kind::Load(access), &[]);
        self.parts(load, access)[0]
    }

    pub(super) fn store_scratch(&mut self, local: Local, byte: u64, value: Id) {
        let access = self.scratch_access(local, byte);
        self.graph.effect(Kind::Store(access), &[value]);
    }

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
