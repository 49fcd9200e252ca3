//! Lowers ops and reductions, and fuses comparisons into the branches and selections that read them.

use fajin_vm::bytecode::{Class, Op, Reg, Ty};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::cells::cell_of;
use super::values::Value;
use crate::mir::{Parts, VReg};
use crate::target::{Address, Question, Select, Test};

/// Older comparisons are read as booleans, rather than keep their operands alive.
const REMEMBERED_COMPARISONS: usize = 8;

/// The comparison that made a uniform boolean. It can be made again while its operands have these versions.
#[derive(Clone, Copy)]
pub struct Comparison {
    op: Op,
    operands: [VReg; 2],
    versions: [u32; 2],
    answer: bool,
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn compute(&mut self, op: Op, dst: Reg, args: &[Reg]) {
        let value = if self.class(dst) == Class::Varying {
            self.each_group(|this, group| this.compute_group(op, args, group))
        } else {
            Value::Scalar(self.compute_scalar(op, dst, args))
        };
        self.define(dst, value);
    }

    fn compute_scalar(&mut self, op: Op, dst: Reg, args: &[Reg]) -> VReg {
        let operands: SmallVec<[VReg; 3]> = args.iter().map(|&arg| self.scalar(arg)).collect();
        if op == Op::RemF64 {
            return self.by_reference(None)[0].low();
        }
        if op.mends_rare_lanes() {
            let rare = self.is_true(args[0]);
            return self.fork(&[rare], |this| this.by_reference(None), |_| smallvec![operands[2].into()])[0].low();
        }
        if op == Op::select(op.result()) {
            let test = self.is_true(args[0]);
            return self.isa.choose(test, op.result(), operands[1], operands[2]);
        }
        if op.result() == Ty::Bool && !self.analysis.is_variable(dst) {
            self.remember_comparison(op, dst, args, &operands);
        }
        self.expand_scalar(op, &operands)
    }

    fn remember_comparison(&mut self, op: Op, dst: Reg, args: &[Reg], operands: &[VReg]) {
        let comparison = match *operands {
            [_] => self.comparison(args[0]).map(|inner| Comparison { answer: !inner.answer, ..inner }),
            [a, b] if op.operands()[0] != Ty::Bool => {
                let versions = [a, b].map(|operand| self.code().version(operand));
                Some(Comparison { op, operands: [a, b], versions, answer: true })
            }
            _ => None,
        };
        self.comparisons.extend(comparison.map(|comparison| (dst, comparison)));
        if self.comparisons.len() > REMEMBERED_COMPARISONS {
            self.comparisons.remove(0);
        }
    }

    fn comparison(&mut self, condition: Reg) -> Option<Comparison> {
        let &(_, comparison) = self.comparisons.iter().find(|(reg, _)| *reg == condition)?;
        (comparison.operands.map(|operand| self.code().version(operand)) == comparison.versions).then_some(comparison)
    }

    /// Whether a boolean is set: in some lane of the batch, if it is varying.
    pub(super) fn is_true(&mut self, condition: Reg) -> Test {
        if self.class(condition) == Class::Varying {
            let mut any = self.vector(condition, 0);
            for group in self.groups().skip(1) {
                let next = self.vector(condition, group);
                any = self.vector_op(Op::OrBool, &[any, next]);
            }
            return Test::that(Question::AnyLane(any.low()));
        }
        if let Some(Comparison { op, operands: [a, b], answer, .. }) = self.comparison(condition) {
            return Test { question: Question::Compare(op, a, b), answer };
        }
        let value = self.scalar(condition);
        self.is_nonzero(value)
    }

    pub(super) fn is_nonzero(&mut self, value: VReg) -> Test {
        Test::compare(Op::NeI32, value, self.int(0u32))
    }

    fn compute_group(&mut self, op: Op, args: &[Reg], group: usize) -> Parts {
        if op == Op::RemF64 {
            return self.by_reference(Some(group))[0];
        }
        let operands: SmallVec<[Parts; 3]> = args.iter().map(|&arg| self.vector(arg, group)).collect();
        if op.mends_rare_lanes() {
            let rare = Test::that(Question::AnyLane(operands[0].low()));
            return self.fork(&[rare], |this| this.by_reference(Some(group)), |_| smallvec![operands[2]])[0];
        }
        self.expand_vector(op, &operands)
    }

    pub(super) fn vector_op(&mut self, op: Op, args: &[Parts]) -> Parts {
        self.isa.vector(op, args).unwrap_or_else(|| self.lane_by_lane(op, args))
    }

    /// For an op that the target has only for scalars.
    pub(super) fn lane_by_lane(&mut self, op: Op, args: &[Parts]) -> Parts {
        let rows: SmallVec<[Address; 4]> = (0..=args.len()).map(|number| self.row(number)).collect();
        for ((&arg, &ty), &row) in args.iter().zip(op.operands()).zip(&rows) {
            self.isa.store_vector(ty, row, arg);
        }
        let all = self.int((1u32 << self.isa.lanes()) - 1);
        self.each_lane(all, |this, lane| {
            let operands = op.operands().iter().zip(&rows);
            let operands = operands.map(|(&ty, row)| this.isa.load(cell_of(ty), row.indexed(lane, ty.size())));
            let operands: SmallVec<[VReg; 3]> = operands.collect();
            let result = this.expand_scalar(op, &operands);
            this.isa.store(cell_of(op.result()), rows[args.len()].indexed(lane, op.result().size()), result);
        });
        self.isa.load_vector(op.result(), rows[args.len()])
    }
}
