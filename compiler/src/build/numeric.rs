//! The language's arithmetic in terms of the op table. A narrow integer is computed in 32 bits and wrapped, and an
//! `f16` is computed in `f32` and rounded, after each operation.

use fajin_vm::bytecode::Op::{self, *};
use fajin_vm::bytecode::{Cause, Ty};
use fajin_vm::{Scalar, ScalarType};

use super::Walk;
use crate::ir::{Id, Interval};
use crate::math::{self, Function};
use crate::staged::{BinaryOp, CompareOp, Fusion, UnaryOp};

/// The op for the type's width.
fn sized(ty: ScalarType, narrow: Op, wide: Op) -> Op {
    if ty.bits() == 64 { wide } else { narrow }
}

/// The op for an integer type, out of those for `i32`, `u32`, `i64` and `u64`.
fn typed(ty: ScalarType, ops: [Op; 4]) -> Op {
    ops[2 * usize::from(ty.bits() == 64) + usize::from(matches!(ty, ScalarType::U32 | ScalarType::U64))]
}

impl Walk<'_, '_> {
    fn op<const N: usize>(&mut self, op: Op, operands: [Id; N]) -> Id {
        self.graph.compute(op, &operands)
    }

    fn number(&mut self, ty: ScalarType, value: i128) -> Id {
        self.constant(Scalar::from_int(ty, value))
    }

    /// Records the range of a value that is known to be of type `ty`.
    pub(super) fn assume_type(&mut self, value: Id, ty: ScalarType) -> Id {
        if Ty::of(ty) == Ty::I32 && ty.bits() < 32 {
            self.graph.assume(value, interval_of(ty));
        }
        value
    }

    /// Brings the result of an operation in a wider type back to `ty`.
    fn wrap(&mut self, value: Id, ty: ScalarType) -> Id {
        match ty {
            ScalarType::F16 => {
                let bits = self.op(F16ToBits, [value]);
                self.op(F16FromBits, [bits])
            }
            ScalarType::U1 => {
                let bit = self.graph.with_int(AndI32, value, 1);
                self.graph.with_int(NeI32, bit, 0)
            }
            _ if ty.bits() >= 32 || self.graph[value].interval.is_within(interval_of(ty)) => value,
            _ if ty.is_signed() => {
                let spare = 32 - ty.bits() as i32;
                let raised = self.graph.with_int(ShlI32, value, spare);
                self.graph.with_int(ShrI32, raised, spare)
            }
            _ => self.low_bits(value, ty),
        }
    }

    fn low_bits(&mut self, value: Id, ty: ScalarType) -> Id {
        if ty.bits() < 32 { self.graph.with_int(AndI32, value, (1 << ty.bits()) - 1) } else { value }
    }

    pub(super) fn cast(&mut self, value: Id, from: ScalarType, to: ScalarType) -> Id {
        use ScalarType::*;
        let converted = match (from, to) {
            _ if from == to => return value,
            (_, U1) => {
                let zero = self.number(from, 0);
                return self.compare(CompareOp::Ne, from, value, zero);
            }
            (U1, _) => {
                let (one, zero) = (self.number(to, 1), self.number(to, 0));
                return self.graph.select(value, one, zero);
            }
            (F16 | F32, F16 | F32) => value,
            (F16 | F32, F64 | U32 | I64 | U64) => {
                let double = self.op(F32ToF64, [value]);
                return self.cast(double, F64, to);
            }
            (F16 | F32, _) => self.op(F32ToI32, [value]),
            (F64, F16 | F32) => self.op(F64ToF32, [value]),
            (F64, _) => self.op(typed(to, [F64ToI32, F64ToU32, F64ToI64, F64ToU64]), [value]),
            (_, F16 | F32) => self.op(typed(from, [I32ToF32, U32ToF32, I64ToF32, U64ToF32]), [value]),
            (_, F64) => self.op(typed(from, [I32ToF64, U32ToF64, I64ToF64, U64ToF64]), [value]),
            (I64 | U64, I64 | U64) => value,
            (I64 | U64, _) => self.op(I64ToI32, [value]),
            (_, I64 | U64) => self.op(if from == U32 { U32ToI64 } else { I32ToI64 }, [value]),
            _ => value,
        };
        self.wrap(converted, to)
    }

    pub(super) fn bit_cast(&mut self, value: Id, from: ScalarType, to: ScalarType) -> Id {
        use ScalarType::*;
        match (from, to) {
            _ if from == to => value,
            (F16 | F32 | F64, _) => {
                let (is_nan, nan) = (
                    self.op(sized(from, NeF32, NeF64), [value, value]),
                    self.constant(Scalar::from_float(from, f64::NAN)),
                );
                let canonical = self.graph.select(is_nan, nan, value);
                let bits =
                    self.op(if from == F16 { F16ToBits } else { sized(from, F32ToBits, F64ToBits) }, [canonical]);
                self.wrap(bits, to)
            }
            (_, F16) => self.op(F16FromBits, [value]),
            (_, F32 | F64) => self.op(sized(to, F32FromBits, F64FromBits), [value]),
            _ => self.wrap(value, to),
        }
    }

    pub(super) fn compare(&mut self, op: CompareOp, ty: ScalarType, a: Id, b: Id) -> Id {
        if ty == ScalarType::U1 {
            let [a, b] = [a, b].map(|value| self.cast(value, ty, ScalarType::I32));
            return self.compare(op, ScalarType::I32, a, b);
        }
        let (floats, integers) = match op {
            CompareOp::Eq => ([EqF32, EqF64], [EqI32, EqI32, EqI64, EqI64]),
            CompareOp::Ne => ([NeF32, NeF64], [NeI32, NeI32, NeI64, NeI64]),
            CompareOp::Lt | CompareOp::Gt => ([LtF32, LtF64], [LtI32, LtU32, LtI64, LtU64]),
            CompareOp::Le | CompareOp::Ge => ([LeF32, LeF64], [LeI32, LeU32, LeI64, LeU64]),
        };
        let operands = if matches!(op, CompareOp::Gt | CompareOp::Ge) { [b, a] } else { [a, b] };
        self.op(if ty.is_float() { sized(ty, floats[0], floats[1]) } else { typed(ty, integers) }, operands)
    }

    pub(super) fn fused(&mut self, fusion: Fusion, ty: ScalarType, operands: &[Id]) -> Id {
        let op = match fusion {
            Fusion::Add => sized(ty, FmaF32, FmaF64),
            Fusion::Sub => sized(ty, FmsF32, FmsF64),
            Fusion::SubFrom => sized(ty, FnmaF32, FnmaF64),
        };
        self.graph.compute(op, operands)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: ScalarType, a: Id) -> Id {
        let result = match ty {
            ScalarType::U1 if matches!(op, UnaryOp::BitNot | UnaryOp::LeadingZeros) => return self.op(NotBool, [a]),
            ScalarType::U1 => return a,
            _ if ty.is_float() => self.float_unary(op, ty, a),
            _ => self.integer_unary(op, ty, a),
        };
        self.wrap(result, ty)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, ty: ScalarType, a: Id, b: Id) -> Id {
        let result = match (ty, op) {
            (ScalarType::U1, BinaryOp::And | BinaryOp::Mul | BinaryOp::Min) => return self.op(AndBool, [a, b]),
            (ScalarType::U1, BinaryOp::Or | BinaryOp::Max) => return self.op(OrBool, [a, b]),
            (ScalarType::U1, BinaryOp::Xor | BinaryOp::Add | BinaryOp::Sub) => return self.op(XorBool, [a, b]),
            (ScalarType::U1, _) => {
                let [a, b] = [a, b].map(|value| self.cast(value, ty, ScalarType::I32));
                self.integer_binary(op, ScalarType::I32, a, b)
            }
            _ if ty.is_float() => self.float_binary(op, ty, a, b),
            _ => self.integer_binary(op, ty, a, b),
        };
        self.wrap(result, ty)
    }

    fn float_unary(&mut self, op: UnaryOp, ty: ScalarType, a: Id) -> Id {
        let function = match op {
            UnaryOp::Neg => return self.op(sized(ty, NegF32, NegF64), [a]),
            UnaryOp::Abs => return self.op(sized(ty, AbsF32, AbsF64), [a]),
            UnaryOp::Floor => return self.op(sized(ty, FloorF32, FloorF64), [a]),
            UnaryOp::Ceil => return self.op(sized(ty, CeilF32, CeilF64), [a]),
            UnaryOp::Sqrt => return self.op(sized(ty, SqrtF32, SqrtF64), [a]),
            UnaryOp::Round => return self.round(ty, a),
            UnaryOp::Rsqrt => {
                let (one, root) = (self.number(ty, 1), self.op(sized(ty, SqrtF32, SqrtF64), [a]));
                return self.op(sized(ty, DivF32, DivF64), [one, root]);
            }
            UnaryOp::Sin => Function::Sin,
            UnaryOp::Cos => Function::Cos,
            UnaryOp::Tan => Function::Tan,
            UnaryOp::Asin => Function::Asin,
            UnaryOp::Acos => Function::Acos,
            UnaryOp::Tanh => Function::Tanh,
            UnaryOp::Exp => Function::Exp,
            UnaryOp::Log => Function::Log,
            UnaryOp::BitNot | UnaryOp::CountOnes | UnaryOp::LeadingZeros => unreachable!("{op:?} on {ty}"),
        };
        math::expand(&mut self.graph, function, Ty::of(ty), &[a])
    }

    /// Adds the float just below a half, with the sign of `a`, and truncates. A whole half would carry 0.49999997 up.
    fn round(&mut self, ty: ScalarType, a: Id) -> Id {
        let (bits_type, sign, almost_half) = match ty {
            ScalarType::F64 => (Ty::I64, 1 << 63, 0.5f64.next_down().to_bits()),
            _ => (Ty::I32, 1 << 31, 0.5f32.next_down().to_bits().into()),
        };
        let (sign, almost_half) = (self.graph.constant(bits_type, sign), self.graph.constant(bits_type, almost_half));
        let bits = self.op(sized(ty, F32ToBits, F64ToBits), [a]);
        let sign = self.op(sized(ty, AndI32, AndI64), [bits, sign]);
        let nudge = self.op(sized(ty, OrI32, OrI64), [sign, almost_half]);
        let nudge = self.op(sized(ty, F32FromBits, F64FromBits), [nudge]);
        let nudged = self.op(sized(ty, AddF32, AddF64), [a, nudge]);
        self.op(sized(ty, TruncF32, TruncF64), [nudged])
    }

    fn float_binary(&mut self, op: BinaryOp, ty: ScalarType, a: Id, b: Id) -> Id {
        let (single, double) = match op {
            BinaryOp::Add => (AddF32, AddF64),
            BinaryOp::Sub => (SubF32, SubF64),
            BinaryOp::Mul => (MulF32, MulF64),
            BinaryOp::Div => (DivF32, DivF64),
            BinaryOp::Min => return self.graph.extreme(sized(ty, MinF32, MinF64), a, b),
            BinaryOp::Max => return self.graph.extreme(sized(ty, MaxF32, MaxF64), a, b),
            BinaryOp::Pow => return math::expand(&mut self.graph, Function::Pow, Ty::of(ty), &[a, b]),
            BinaryOp::Atan2 => return math::expand(&mut self.graph, Function::Atan2, Ty::of(ty), &[a, b]),
            BinaryOp::DifferentiatedAs => return a,
            BinaryOp::FloorDiv => {
                let quotient = self.binary(BinaryOp::Div, ty, a, b);
                return self.float_unary(UnaryOp::Floor, ty, quotient);
            }
            BinaryOp::Mod => {
                let quotient = self.float_binary(BinaryOp::FloorDiv, ty, a, b);
                let whole = self.binary(BinaryOp::Mul, ty, quotient, b);
                return self.float_binary(BinaryOp::Sub, ty, a, whole);
            }
            BinaryOp::Rem => {
                let doubles = [a, b].map(|value| self.cast(value, ty, ScalarType::F64));
                let remainder = self.op(RemF64, doubles);
                return self.cast(remainder, ScalarType::F64, ty);
            }
            _ => unreachable!("{op:?} on {ty}"),
        };
        self.op(sized(ty, single, double), [a, b])
    }

    fn integer_unary(&mut self, op: UnaryOp, ty: ScalarType, a: Id) -> Id {
        let zero = self.number(ty, 0);
        match op {
            UnaryOp::Neg => self.op(sized(ty, SubI32, SubI64), [zero, a]),
            UnaryOp::BitNot => self.graph.with_int(sized(ty, XorI32, XorI64), a, -1),
            UnaryOp::Abs if !ty.is_signed() => a,
            UnaryOp::Abs if ty.bits() < 64 => self.op(AbsI32, [a]),
            UnaryOp::Abs => {
                let negated = self.op(SubI64, [zero, a]);
                self.integer_binary(BinaryOp::Max, ty, a, negated)
            }
            UnaryOp::CountOnes | UnaryOp::LeadingZeros if ty.bits() == 64 => {
                let high = self.graph.with_int(ShrU64, a, 32);
                let [high, low] = [high, a].map(|half| {
                    let half = self.op(I64ToI32, [half]);
                    self.integer_unary(op, ScalarType::U32, half)
                });
                let both = self.op(AddI32, [high, low]);
                let low_counts = if op == UnaryOp::CountOnes {
                    self.graph.boolean(true)
                } else {
                    self.graph.with_int(EqI32, high, 32)
                };
                let count = self.graph.select(low_counts, both, high);
                self.op(U32ToI64, [count])
            }
            UnaryOp::CountOnes | UnaryOp::LeadingZeros => {
                let bits = self.low_bits(a, ty);
                let (count, unused) =
                    if op == UnaryOp::CountOnes { (CountOnesI32, 0) } else { (LeadingZerosI32, 32 - ty.bits()) };
                let count = self.op(count, [bits]);
                self.graph.with_int(SubI32, count, unused as i32)
            }
            _ => unreachable!("{op:?} on {ty}"),
        }
    }

    fn integer_binary(&mut self, op: BinaryOp, ty: ScalarType, a: Id, b: Id) -> Id {
        let op = match op {
            BinaryOp::Add => sized(ty, AddI32, AddI64),
            BinaryOp::Sub => sized(ty, SubI32, SubI64),
            BinaryOp::Mul => sized(ty, MulI32, MulI64),
            BinaryOp::And => sized(ty, AndI32, AndI64),
            BinaryOp::Or => sized(ty, OrI32, OrI64),
            BinaryOp::Xor => sized(ty, XorI32, XorI64),
            BinaryOp::Shl => sized(ty, ShlI32, ShlI64),
            BinaryOp::Shr => typed(ty, [ShrI32, ShrU32, ShrI64, ShrU64]),
            BinaryOp::LogicalShr => {
                let bits = self.low_bits(a, ty);
                return self.op(sized(ty, ShrU32, ShrU64), [bits, b]);
            }
            BinaryOp::Min | BinaryOp::Max if ty.bits() == 64 => {
                let keeps_a = self.compare(if op == BinaryOp::Min { CompareOp::Lt } else { CompareOp::Gt }, ty, a, b);
                return self.graph.select(keeps_a, a, b);
            }
            BinaryOp::Min if ty == ScalarType::U32 => MinU32,
            BinaryOp::Max if ty == ScalarType::U32 => MaxU32,
            BinaryOp::Min => MinI32,
            BinaryOp::Max => MaxI32,
            BinaryOp::Div | BinaryOp::FloorDiv => return self.divide(ty, a, b, op == BinaryOp::FloorDiv).0,
            BinaryOp::Rem | BinaryOp::Mod => return self.divide(ty, a, b, op == BinaryOp::Mod).1,
            BinaryOp::Pow | BinaryOp::Atan2 | BinaryOp::DifferentiatedAs => unreachable!("{op:?} on {ty}"),
        };
        self.op(op, [a, b])
    }

    /// The quotient and the remainder. Whichever is not used is dropped later.
    fn divide(&mut self, ty: ScalarType, a: Id, b: Id, floors: bool) -> (Id, Id) {
        let [a_is_natural, b_is_natural] = [a, b].map(|value| !ty.is_signed() || self.graph[value].interval.low >= 0);
        let known = self.graph.as_constant(b).map(|word| Scalar::from_word(ty, word).to_int());
        match known.filter(|&divisor| divisor > 0 && (floors || a_is_natural)) {
            Some(divisor) if ty.bits() == 64 => return self.graph.floor_divide_wide(a, divisor as u64, ty.is_signed()),
            Some(divisor) if let Ok(divisor) = i32::try_from(divisor) => {
                let is_unsigned = ty == ScalarType::U32;
                return if is_unsigned {
                    self.graph.divide_unsigned(a, divisor)
                } else {
                    self.graph.floor_divide(a, divisor)
                };
            }
            _ => {}
        }
        let zero = self.number(ty, 0);
        let is_zero = self.compare(CompareOp::Eq, ty, b, zero);
        self.fail(Cause::DivisionByZero, &[is_zero]);
        let op = match (a_is_natural && b_is_natural, floors) {
            (true, _) => sized(ty, DivU32, DivU64),
            (false, true) => sized(ty, FloorDivI32, FloorDivI64),
            (false, false) => sized(ty, DivI32, DivI64),
        };
        let quotient = self.op(op, [a, b]);
        let whole = self.integer_binary(BinaryOp::Mul, ty, quotient, b);
        (quotient, self.integer_binary(BinaryOp::Sub, ty, a, whole))
    }
}

fn interval_of(narrow: ScalarType) -> Interval {
    let (low, high) = narrow.int_range();
    Interval::new(low as i64, high as i64)
}
