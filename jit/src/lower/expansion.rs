//! Lowers the ops that are not one sequence of a target's: those made of other ops, and those with a quick usual case.

use fajin_vm::bytecode::Op::{self, *};
use fajin_vm::bytecode::Ty;
use smallvec::smallvec;

use super::Lowering;
use crate::mir::{Parts, VReg};
use crate::target::{Select, Test};

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn expand_scalar(&mut self, op: Op, args: &[VReg]) -> VReg {
        match op {
            _ if args.iter().all(|&arg| self.isa.code().word_of(arg).is_some()) => self.op(op, args),
            FloorDivI32 | FloorDivI64 => self.floor_divide(op.result(), args[0], args[1]),
            F32ToI32 | F64ToI32 | F64ToI64 => self.float_to_int(op, args[0]),
            _ => self.op(op, args),
        }
    }

    pub(super) fn expand_vector(&mut self, op: Op, args: &[Parts]) -> Parts {
        match op {
            DivI32 | DivU32 | FloorDivI32 => self.divide_narrow_lanes(op, args[0], args[1]),
            DivI64 | DivU64 | FloorDivI64 => self.divide_wide_lanes(op, args[0], args[1]),
            MulHighU64 => self.high_products(args[0], args[1]),
            _ => self.vector_op(op, args),
        }
    }

    /// An op whose second operand has `word` in each lane.
    pub(super) fn vector_op_with(&mut self, op: Op, a: Parts, word: impl Into<u64>) -> Parts {
        let b = self.vector_constant(op.operands()[1], word);
        self.vector_op(op, &[a, b])
    }

    fn float_to_int(&mut self, op: Op, float: VReg) -> VReg {
        let Some(whole) = self.isa.truncate_or_least(op, float) else { return self.op(op, &[float]) };
        let is_least = match op.result() {
            Ty::I32 => Test::compare(EqI32, whole, self.int(i32::MIN as u32)),
            _ => Test::compare(EqI64, whole, self.int(i64::MIN as u64)),
        };
        self.fork(&[is_least], |this| smallvec![this.op(op, &[float]).into()], |_| smallvec![whole.into()])[0].low()
    }

    /// The upper halves of 128-bit products, from those of the operands' halves, since no vector unit has them.
    fn high_products(&mut self, a: Parts, b: Parts) -> Parts {
        let halves = |this: &mut Self, whole: Parts| match this.code().word_of(whole.low()) {
            Some(word) => [word >> 32, word & 0xFFFF_FFFF].map(|half| this.vector_constant(Ty::I64, half)),
            None => [this.vector_op_with(ShrU64, whole, 32u32), this.vector_op_with(AndI64, whole, u32::MAX)],
        };
        let product_plus = |this: &mut Self, factors: [Parts; 2], carry: Parts| {
            let product = this.vector_op(MulI64, &factors);
            this.vector_op(AddI64, &[product, carry])
        };
        let [[a_high, a_low], [b_high, b_low]] = [a, b].map(|whole| halves(self, whole));
        let lowest = self.vector_op(MulI64, &[a_low, b_low]);
        let [carry, _] = halves(self, lowest);
        let middle = product_plus(self, [a_high, b_low], carry);
        let [first_carry, middle] = halves(self, middle);
        let middle = product_plus(self, [a_low, b_high], middle);
        let [second_carry, _] = halves(self, middle);
        let carries = self.vector_op(AddI64, &[first_carry, second_carry]);
        product_plus(self, [a_high, b_high], carries)
    }
}
