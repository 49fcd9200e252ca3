//! Lowers the greatest of the active lanes' values, on which all else in a walk with a stack waits. So it is guessed,
//! and only a branch waits for the proof.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Op, Reg, Ty};
use smallvec::smallvec;

use super::Lowering;
use super::values::Value;
use crate::mir::{Parts, VReg};
use crate::target::{Address, FRAME_HEADER, Question, Select, Test};

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn greatest(&mut self, dst: Reg, value: Reg, mask: Reg) {
        let least = self.vector_constant(Ty::I32, i32::MIN as u32);
        let lanes = self.groups().fold(least, |old, group| {
            let operands = [self.vector(mask, group), self.vector(value, group), least];
            let active = self.vector_op(Op::SelectI32, &operands);
            if group == 0 { active } else { self.vector_op(Op::MaxI32, &[old, active]) }
        });
        // A variable is a stack's height, which moves in steps. On anything else the lanes mostly agree.
        let height = self.analysis.is_variable(value).then(|| Address::frame(FRAME_HEADER as i32));
        let guess = match height {
            Some(last) => self.step_from(last, lanes),
            None => self.first_above(least, lanes),
        };
        let is_wrong = [self.any_lane(guess, Op::LtI32, lanes), !self.any_lane(guess, Op::EqI32, lanes)];
        let compare_all = |this: &mut Self| {
            let row = this.row(0);
            this.isa.store_vector(Ty::I32, row, lanes);
            smallvec![this.fold_lanes(AtomicOp::Max, ScalarType::I32, row, 1, this.isa.lanes()).into()]
        };
        let greatest = self.fork(&is_wrong, compare_all, |_| smallvec![guess.into()])[0].low();
        height.into_iter().for_each(|last| self.isa.store(ScalarType::U32, last, greatest));
        self.define(dst, Value::Scalar(greatest));
    }

    fn any_lane(&mut self, scalar: VReg, op: Op, lanes: Parts) -> Test {
        let operands = [self.isa.spread(Ty::I32, scalar), lanes];
        Test::that(Question::AnyLane(self.vector_op(op, &operands).low()))
    }

    fn step_from(&mut self, last: Address, lanes: Parts) -> VReg {
        let last = self.isa.load(ScalarType::U32, last);
        let (higher, has_risen) = (self.op_with(Op::AddI32, last, 1u32), self.any_lane(last, Op::LtI32, lanes));
        let guess = self.code().copy(higher);
        self.unless(has_risen, |this| {
            this.code().assign(guess, last);
            let has_stayed = this.any_lane(last, Op::EqI32, lanes);
            this.unless(has_stayed, |this| {
                let lower = this.op_with(Op::SubI32, last, 1u32);
                this.code().assign(guess, lower);
            });
        });
        guess
    }

    fn first_above(&mut self, least: Parts, lanes: Parts) -> VReg {
        let active = self.vector_op(Op::LtI32, &[least, lanes]).low();
        if let Some(packed) = self.isa.compress(active, lanes.low()) {
            return self.isa.first_lane(packed);
        }
        let (row, bits) = (self.row(0), self.isa.lane_bits(active));
        self.isa.store_vector(Ty::I32, row, lanes);
        let bits = self.op_with(Op::OrI32, bits, 1u32 << (self.isa.lanes() - 1));
        let first = self.isa.lowest_bit(bits);
        self.isa.load(ScalarType::U32, row.indexed(first, 4))
    }
}
