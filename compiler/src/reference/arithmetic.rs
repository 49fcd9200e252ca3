//! The language's arithmetic. Integers are computed exactly and wrapped. Floats use the op table's `f64` ops and are
//! then rounded, which for one basic operation gives the same as computing in the narrower type.

use fajin_vm::bytecode::{Op, Ty};
use fajin_vm::{Scalar, ScalarType};
use rustc_hash::FxHashMap;

use super::Stop;
use crate::math::{self, Emit, Function};
use crate::staged::{BinaryOp, CompareOp, Fusion, UnaryOp};

/// The ops that define each maths function, recorded when it is first used.
#[derive(Default)]
pub(super) struct Formulas(FxHashMap<(Function, Ty), (Recording, usize)>);

struct Recording {
    /// The two operands, and then the constants and the results.
    words: Vec<u64>,
    ops: Vec<(usize, Op, [usize; 3])>,
}

impl Emit for Recording {
    type Value = usize;

    fn constant(&mut self, _: Ty, word: u64) -> usize {
        self.words.push(word);
        self.words.len() - 1
    }

    fn compute(&mut self, op: Op, operands: &[usize]) -> usize {
        let result = self.constant(op.result(), 0);
        self.ops.push((result, op, [0, 1, 2].map(|position| operands.get(position).copied().unwrap_or(0))));
        result
    }
}

impl Formulas {
    fn apply(&mut self, function: Function, a: Scalar, b: Scalar) -> Scalar {
        let ty = Ty::of(a.ty());
        let (Recording { words, ops }, result) = self.0.entry((function, ty)).or_insert_with(|| {
            let mut recording = Recording { words: vec![0; 2], ops: Vec::new() };
            let result = math::expand(&mut recording, function, ty, &[0, 1]);
            (recording, result)
        });
        words[..2].copy_from_slice(&[a.word(), b.word()]);
        for &(result, op, operands) in &*ops {
            words[result] = op.evaluate(operands.map(|operand| words[operand]));
        }
        Scalar::from_word(working_type(a.ty()), words[*result]).cast(a.ty())
    }

    pub fn unary(&mut self, op: UnaryOp, a: Scalar) -> Scalar {
        let ty = a.ty();
        if !ty.is_float() {
            return wrap(ty, integer_unary(op, ty, a.to_int()));
        }
        match op {
            UnaryOp::Neg => float(Op::NegF64, a, a),
            UnaryOp::Abs => float(Op::AbsF64, a, a),
            UnaryOp::Floor => float(Op::FloorF64, a, a),
            UnaryOp::Ceil => float(Op::CeilF64, a, a),
            UnaryOp::Sqrt => float(Op::SqrtF64, a, a),
            UnaryOp::Round => Scalar::from_float(ty, a.to_float().round()),
            UnaryOp::Rsqrt => {
                let wide = a.cast(working_type(ty));
                float(Op::DivF64, Scalar::from_int(wide.ty(), 1), float(Op::SqrtF64, wide, wide)).cast(ty)
            }
            UnaryOp::Sin => self.apply(Function::Sin, a, a),
            UnaryOp::Cos => self.apply(Function::Cos, a, a),
            UnaryOp::Tan => self.apply(Function::Tan, a, a),
            UnaryOp::Asin => self.apply(Function::Asin, a, a),
            UnaryOp::Acos => self.apply(Function::Acos, a, a),
            UnaryOp::Tanh => self.apply(Function::Tanh, a, a),
            UnaryOp::Exp => self.apply(Function::Exp, a, a),
            UnaryOp::Log => self.apply(Function::Log, a, a),
            UnaryOp::BitNot | UnaryOp::CountOnes | UnaryOp::LeadingZeros => unreachable!("{op:?} on {ty}"),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Scalar, b: Scalar) -> Result<Scalar, Stop> {
        let ty = a.ty();
        if !ty.is_float() {
            return integer_binary(op, ty, a.to_int(), b.to_int()).map(|exact| wrap(ty, exact)).ok_or(Stop::Fault);
        }
        let floored_quotient = || float(Op::FloorF64, float(Op::DivF64, a, b), b);
        Ok(match op {
            BinaryOp::Add => float(Op::AddF64, a, b),
            BinaryOp::Sub => float(Op::SubF64, a, b),
            BinaryOp::Mul => float(Op::MulF64, a, b),
            BinaryOp::Div => float(Op::DivF64, a, b),
            BinaryOp::Rem => float(Op::RemF64, a, b),
            BinaryOp::Min | BinaryOp::Max if b.to_float().is_nan() => a,
            BinaryOp::Min => float(Op::MinF64, a, b),
            BinaryOp::Max => float(Op::MaxF64, a, b),
            BinaryOp::FloorDiv => floored_quotient(),
            BinaryOp::Mod => float(Op::SubF64, a, float(Op::MulF64, floored_quotient(), b)),
            BinaryOp::Pow => self.apply(Function::Pow, a, b),
            BinaryOp::Atan2 => self.apply(Function::Atan2, a, b),
            BinaryOp::DifferentiatedAs => a,
            _ => unreachable!("{op:?} on {ty}"),
        })
    }
}

fn working_type(float: ScalarType) -> ScalarType {
    float.promote(ScalarType::F32)
}

fn float(op: Op, a: Scalar, b: Scalar) -> Scalar {
    Scalar::from_float(a.ty(), f64::from_bits(op.evaluate([a.to_float().to_bits(), b.to_float().to_bits(), 0])))
}

fn unsigned(ty: ScalarType, value: i128) -> i128 {
    value & ((1 << ty.bits()) - 1)
}

fn wrap(ty: ScalarType, exact: i128) -> Scalar {
    Scalar::from_int(ty, unsigned(ty, exact))
}

fn integer_unary(op: UnaryOp, ty: ScalarType, a: i128) -> i128 {
    match op {
        UnaryOp::Neg => -a,
        UnaryOp::Abs => a.abs(),
        UnaryOp::BitNot => !a,
        UnaryOp::CountOnes => unsigned(ty, a).count_ones().into(),
        UnaryOp::LeadingZeros => (unsigned(ty, a).leading_zeros() + ty.bits() - i128::BITS).into(),
        _ => unreachable!("{op:?} on {ty}"),
    }
}

/// `None` for a division by zero.
fn integer_binary(op: BinaryOp, ty: ScalarType, a: i128, b: i128) -> Option<i128> {
    let shift = b.rem_euclid(ty.bits().max(32).into());
    let floored_quotient = || (a * b.signum()).checked_div_euclid(b.abs());
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::FloorDiv => floored_quotient()?,
        BinaryOp::Mod => a - floored_quotient()? * b,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << shift,
        BinaryOp::Shr => a >> shift,
        BinaryOp::LogicalShr => unsigned(ty, a) >> shift,
        BinaryOp::Pow | BinaryOp::Atan2 | BinaryOp::DifferentiatedAs => unreachable!("{op:?} on {ty}"),
    })
}

pub(super) fn fused(fusion: Fusion, operands: [Scalar; 3]) -> Scalar {
    let ops = match fusion {
        Fusion::Add => [Op::FmaF32, Op::FmaF64],
        Fusion::Sub => [Op::FmsF32, Op::FmsF64],
        Fusion::SubFrom => [Op::FnmaF32, Op::FnmaF64],
    };
    let ty = operands[0].ty();
    Scalar::from_word(ty, ops[usize::from(ty == ScalarType::F64)].evaluate(operands.map(Scalar::word)))
}

pub(super) fn compare(op: CompareOp, a: Scalar, b: Scalar) -> Scalar {
    let order =
        if a.ty().is_float() { a.to_float().partial_cmp(&b.to_float()) } else { Some(a.to_int().cmp(&b.to_int())) };
    let holds = order.map_or(op == CompareOp::Ne, |order| match op {
        CompareOp::Eq => order.is_eq(),
        CompareOp::Ne => order.is_ne(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
        CompareOp::Gt => order.is_gt(),
        CompareOp::Ge => order.is_ge(),
    });
    Scalar::from_int(ScalarType::U1, holds.into())
}

pub(super) fn bit_cast(a: Scalar, ty: ScalarType) -> Scalar {
    let canonical = if a.to_float().is_nan() { Scalar::from_float(a.ty(), f64::NAN) } else { a };
    Scalar::from_memory(ty, canonical.memory_bits())
}
