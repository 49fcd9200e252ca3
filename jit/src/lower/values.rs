//! Maps bytecode registers to virtual ones, and converts between the classes.

use fajin_vm::bytecode::{Class, Op, Reg, Ty};

use super::Lowering;
use super::analysis::is_assigned_before_use;
use crate::mir::{Bank, Parts, VReg};
use crate::target::Select;

pub const MAX_GROUPS: usize = 2;

#[derive(Clone, Copy)]
pub enum Value {
    Unborn,
    /// A uniform value, or the base of a linear one.
    Scalar(VReg),
    /// A vector for each group of the batch.
    Vectors([Parts; MAX_GROUPS]),
}

impl Value {
    pub fn vregs(self) -> impl Iterator<Item = VReg> {
        let groups = match self {
            Self::Unborn => [Parts::NONE; _],
            Self::Scalar(vreg) => [vreg.into(), Parts::NONE],
            Self::Vectors(groups) => groups,
        };
        groups.into_iter().flat_map(Parts::iter)
    }

    fn map(self, mut change: impl FnMut(VReg) -> VReg) -> Self {
        match self {
            Self::Unborn => self,
            Self::Scalar(vreg) => Self::Scalar(change(vreg)),
            Self::Vectors(groups) => Self::Vectors(groups.map(|parts| parts.map(&mut change))),
        }
    }
}

/// A scalar op, folded if its operands allow.
pub fn scalar_op<S: Select + ?Sized>(isa: &mut S, op: Op, args: &[VReg]) -> VReg {
    let words = [0, 1, 2].map(|number| args.get(number).map_or(Some(0), |&arg| isa.code().word_of(arg)));
    match (op, words) {
        (_, [Some(a), Some(b), Some(c)]) => scalar_constant(isa, op.result(), op.evaluate([a, b, c])),
        (Op::AddI32 | Op::AddI64, [_, Some(0), _]) | (Op::MulI32 | Op::MulI64, [_, Some(1), _]) => args[0],
        _ => isa.scalar(op, args),
    }
}

pub fn scalar_constant<S: Select + ?Sized>(isa: &mut S, ty: Ty, word: u64) -> VReg {
    match Bank::of_scalar(ty) {
        Bank::Int => isa.code().int(word),
        _ => isa.code().repeated(ty.size(), word),
    }
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn ty(&self, reg: Reg) -> Ty {
        self.task.register(reg).ty
    }

    pub(super) fn class(&self, reg: Reg) -> Class {
        self.task.register(reg).class
    }

    pub(super) fn groups(&self) -> std::ops::Range<usize> {
        0..self.batch.as_ref().map_or(1, |batch| batch.groups)
    }

    pub(super) fn int(&mut self, word: impl Into<u64>) -> VReg {
        self.code().int(word.into())
    }

    pub(super) fn op(&mut self, op: Op, args: &[VReg]) -> VReg {
        scalar_op(self.isa, op, args)
    }

    pub(super) fn op_with(&mut self, op: Op, a: VReg, word: impl Into<u64>) -> VReg {
        let b = self.int(word);
        self.op(op, &[a, b])
    }

    pub(super) fn vector_constant(&mut self, ty: Ty, word: impl Into<u64>) -> Parts {
        let scalar = scalar_constant(self.isa, ty, word.into());
        self.isa.spread(ty, scalar)
    }

    /// A uniform register's value, or a linear one's in the first lane of the batch.
    pub(super) fn scalar(&mut self, reg: Reg) -> VReg {
        match (self.values[reg.index()], self.class(reg)) {
            (Value::Scalar(vreg), _) => vreg,
            (_, Class::Constant(word)) => scalar_constant(self.isa, self.task.register(reg).ty, word),
            _ => unreachable!("the verifier has checked the class of each operand and that it was written"),
        }
    }

    /// As [`Self::scalar`], for the first lane of a group.
    pub(super) fn scalar_in(&mut self, reg: Reg, group: usize) -> VReg {
        let base = self.scalar(reg);
        match self.class(reg) {
            Class::Linear { stride } => {
                self.op_with(Op::AddI32, base, stride.wrapping_mul((group * self.isa.lanes()) as i32) as u32)
            }
            _ => base,
        }
    }

    /// A register of any class, in the lanes of a group.
    pub(super) fn vector(&mut self, reg: Reg, group: usize) -> Parts {
        if let Value::Vectors(groups) = self.values[reg.index()] {
            return groups[group];
        }
        if let Some((op, operands)) = self.analysis.offset_of_index(self.task, reg) {
            let operands = operands.map(|operand| self.vector(operand, group));
            return self.vector_op(op, &operands);
        }
        let scalar = self.scalar(reg);
        let spread = self.isa.spread(self.ty(reg), scalar);
        let Class::Linear { stride } = self.class(reg) else { return spread };
        let steps = self.lane_steps(group, stride);
        self.vector_op(Op::AddI32, &[spread, steps])
    }

    /// Each lane's number in the batch, times `stride`.
    pub(super) fn lane_steps(&mut self, group: usize, stride: i32) -> Parts {
        let lanes = self.isa.lanes();
        let first = (group * lanes) as u32;
        self.code().lanes(lanes, |lane| (first + lane).wrapping_mul(stride as u32)).into()
    }

    pub(super) fn each_group(&mut self, mut make: impl FnMut(&mut Self, usize) -> Parts) -> Value {
        let mut groups = [Parts::NONE; _];
        for group in self.groups() {
            groups[group] = make(self, group);
        }
        Value::Vectors(groups)
    }

    /// Writes a register. One that is written once just names `value`, unless that will change under it.
    pub(super) fn define(&mut self, reg: Reg, value: Value) {
        let is_variable = self.analysis.is_variable(reg);
        let old = self.values[reg.index()];
        if !matches!(old, Value::Unborn) {
            return old.vregs().zip(value.vregs()).for_each(|(variable, part)| self.code().assign(variable, part));
        }
        self.values[reg.index()] = value.map(|part| {
            if !is_variable && self.is_variable.get(part.index()) != Some(&true) {
                return part;
            }
            let copy = self.code().copy(part);
            if is_variable { self.note_variable(copy) } else { copy }
        });
    }

    /// Marks the newest virtual register as one that will be written again.
    fn note_variable(&mut self, newest: VReg) -> VReg {
        self.is_variable.resize(newest.index(), false);
        self.is_variable.push(true);
        newest
    }

    pub(super) fn move_value(&mut self, dst: Reg, src: Reg) {
        let value = match self.class(dst) {
            Class::Varying => self.each_group(|this, group| this.vector(src, group)),
            _ => Value::Scalar(self.scalar(src)),
        };
        self.define(dst, value);
    }

    /// It takes no register until it is written, but an `i32` that may be read first needs a clear upper half.
    pub(super) fn declare(&mut self, dst: Reg) {
        let ty = self.ty(dst);
        if !matches!(self.values[dst.index()], Value::Unborn) {
            return;
        }
        let shape = match (self.class(dst), ty) {
            (Class::Varying, _) => self.each_group(|this, _| this.vector_constant(ty, 0u32)),
            (_, Ty::I32) if !is_assigned_before_use(self.task, self.position, dst) => {
                // Not the constant itself: a resumed loop may bring another value, so nothing may be folded with it.
                let zero = self.int(0u32);
                let variable = self.code().copy(zero);
                self.values[dst.index()] = Value::Scalar(self.note_variable(variable));
                return;
            }
            _ => Value::Scalar(scalar_constant(self.isa, ty, 0)),
        };
        self.values[dst.index()] = shape.map(|like| {
            let bank = self.code().bank(like);
            let variable = self.code().declare(bank);
            self.note_variable(variable)
        });
    }

    pub(super) fn merge(&mut self, dst: Reg, src: Reg, mask: Reg) {
        self.compute(Op::select(self.ty(dst)), dst, &[mask, src, dst]);
    }
}
