//! The functions of cells, with NumPy's meanings. Integers wrap, and give zero when they are divided by zero.

use std::hint::select_unpredictable as pick;

use super::elementary::{cos, exp, is_modest_angle, is_normal_and_positive, is_usual_power, log, power, sin};
use super::rows::{Flag, Loop, Row, binary, call_function, mended, one_by_one, ternary, unary};
use crate::{Scalar, ScalarType};

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    /// With the sign of the divisor.
    Remainder,
    /// For integers, whose exponent must not be negative, and for `f32`.
    Power,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    /// A NaN on either side gives NaN.
    Minimum,
    Maximum,
    CopySign,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Negative,
    Absolute,
    Invert,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Halves go to the even neighbour.
    Round,
    IsNan,
    IsInfinite,
    IsFinite,
    /// These four are for `f32` alone, and are in vectors.
    Sin,
    Cos,
    Exp,
    Log,
    /// The second operand where the first is true, and else the third.
    Select,
    Real(fn(f64) -> f64),
    RealOfTwo(fn(f64, f64) -> f64),
}

macro_rules! comparisons {
    ($function:expr, $T:ty, $value:expr) => {
        match $function {
            Function::Equal => binary(|a: $T, b| Flag::of($value(a) == $value(b))),
            Function::NotEqual => binary(|a: $T, b| Flag::of($value(a) != $value(b))),
            Function::Less => binary(|a: $T, b| Flag::of($value(a).lt(&$value(b)))),
            Function::LessOrEqual => binary(|a: $T, b| Flag::of($value(a) <= $value(b))),
            _ => return None,
        }
    };
}

/// `$Bits` is the unsigned type, whose loops serve wherever the sign makes no difference.
macro_rules! integers {
    ($function:expr, $T:ty, $Bits:ty, $unsigned:expr) => {{
        #[allow(unused_comparisons)]
        let code = match $function {
            Function::FloorDivide => one_by_one(|a: $T, b| match b {
                0 => 0,
                _ => a.wrapping_div(b) - <$T>::from(a.wrapping_rem(b) != 0 && (a < 0) != (b < 0)),
            }),
            Function::Remainder => one_by_one(|a: $T, b| match if b == 0 { 0 } else { a.wrapping_rem(b) } {
                rest if rest != 0 && (rest < 0) != (b < 0) => rest + b,
                rest => rest,
            }),
            Function::ShiftRight => binary(|a: $T, b| {
                let last = <$T>::BITS as $Bits - 1;
                a >> (b as $Bits).min(last) >> u8::from(b as $Bits > last)
            }),
            Function::Minimum => binary(<$T>::min),
            Function::Maximum => binary(<$T>::max),
            Function::Absolute => unary(|a: $T| pick(a < 0, a.wrapping_neg(), a)),
            Function::Less => binary(|a: $T, b| Flag::of(a < b)),
            Function::LessOrEqual => binary(|a: $T, b| Flag::of(a <= b)),
            _ => return $unsigned($function),
        };
        Some(code)
    }};
}

macro_rules! bits {
    ($($name:ident $T:ty),*) => {$(
        fn $name(function: Function) -> Option<Loop> {
            Some(match function {
                Function::Add => binary(<$T>::wrapping_add),
                Function::Subtract => binary(<$T>::wrapping_sub),
                Function::Multiply => binary(<$T>::wrapping_mul),
                Function::Power => one_by_one(|base: $T, exponent| wrapping_power(base.into(), exponent.into()) as $T),
                Function::ShiftLeft => binary(|a: $T, b| pick(b < <$T>::BITS as $T, a.wrapping_shl(b as u32), 0)),
                Function::And => binary(|a: $T, b| a & b),
                Function::Or => binary(|a: $T, b| a | b),
                Function::Xor => binary(|a: $T, b| a ^ b),
                Function::Equal => binary(|a: $T, b| Flag::of(a == b)),
                Function::NotEqual => binary(|a: $T, b| Flag::of(a != b)),
                Function::Negative => unary(<$T>::wrapping_neg),
                Function::Invert => unary(|a: $T| !a),
                Function::Select => ternary(|flag: Flag, yes: $T, no: $T| pick(flag.is_set(), yes, no)),
                _ => return None,
            })
        }
    )*};
}

#[allow(clippy::useless_conversion)]
mod signless {
    use super::*;
    bits!(of_8 u8, of_16 u16, of_32 u32, of_64 u64);
    pub(super) const BY_SIZE: [fn(Function) -> Option<Loop>; 4] = [of_8, of_16, of_32, of_64];
}

fn wrapping_power(base: u64, exponent: u64) -> u64 {
    let high = base.wrapping_pow((exponent >> 32) as u32);
    base.wrapping_pow(exponent as u32).wrapping_mul(if high == 1 {
        1
    } else {
        high.wrapping_pow(1 << 16).wrapping_pow(1 << 16)
    })
}

macro_rules! floats {
    ($function:expr, $T:ty, $fmod:path, $bits:expr) => {
        Some(match $function {
            Function::Add => binary(|a: $T, b| a + b),
            Function::Subtract => binary(|a: $T, b| a - b),
            Function::Multiply => binary(|a: $T, b| a * b),
            Function::Divide => binary(|a: $T, b| a / b),
            Function::FloorDivide => one_by_one(|a: $T, b| {
                let rest = $fmod(a, b);
                let quotient = (a - rest) / b - <$T>::from(rest != 0.0 && (rest < 0.0) != (b < 0.0));
                let whole = quotient.floor() + <$T>::from(quotient - quotient.floor() > 0.5);
                if b == 0.0 {
                    a / b
                } else if quotient == 0.0 {
                    quotient.copysign(a / b)
                } else {
                    whole
                }
            }),
            Function::Remainder => one_by_one(|a: $T, b| match $fmod(a, b) {
                0.0 => <$T>::copysign(0.0, b),
                rest if (rest < 0.0) != (b < 0.0) => rest + b,
                rest => rest,
            }),
            Function::Minimum => binary(|a: $T, b| pick((a < b) | a.is_nan(), a, b)),
            Function::Maximum => binary(|a: $T, b| pick((a > b) | a.is_nan(), a, b)),
            Function::CopySign => binary(<$T>::copysign),
            Function::Negative => unary(|a: $T| -a),
            Function::Absolute => unary(<$T>::abs),
            Function::Sqrt => unary(<$T>::sqrt),
            Function::Floor => unary(<$T>::floor),
            Function::Ceil => unary(<$T>::ceil),
            Function::Trunc => unary(<$T>::trunc),
            Function::Round => unary(<$T>::round_ties_even),
            Function::IsNan => unary(|a: $T| Flag::of(a.is_nan())),
            Function::IsInfinite => unary(|a: $T| Flag::of(a.abs() == <$T>::INFINITY)),
            Function::IsFinite => unary(|a: $T| Flag::of(a.abs() < <$T>::INFINITY)),
            Function::Select => return $bits($function),
            _ => comparisons!($function, $T, std::convert::identity),
        })
    };
}

impl Function {
    /// How many operands it takes.
    pub fn arity(self) -> usize {
        use Function::*;
        match self {
            Select => 3,
            Negative | Absolute | Invert | Sqrt | Floor | Ceil | Trunc | Round | IsNan | IsInfinite | IsFinite
            | Sin | Cos | Exp | Log | Real(_) => 1,
            _ => 2,
        }
    }

    /// The type of its results, for operands of this type. None if it does not take them.
    pub fn result_type(self, ty: ScalarType) -> Option<ScalarType> {
        self.row(ty).map(|row| if row.result == ScalarType::U1 { row.result } else { ty })
    }

    /// For single cells, which are cast to `ty`. None as for [`Self::result_type`].
    #[inline]
    pub fn apply(self, ty: ScalarType, operands: &[Scalar]) -> Option<Scalar> {
        let (row, mut words) = (self.row(ty)?, [0; 3]);
        for (number, (word, cell)) in words.iter_mut().zip(operands).enumerate() {
            *word = self.operand_word(&row, ty, number, *cell);
        }
        let result = row.apply(words);
        Some(if result.ty() == ScalarType::U1 || result.ty() == ty { result } else { result.cast(ty) })
    }

    pub(crate) fn operand_type(self, ty: ScalarType, number: usize) -> ScalarType {
        if matches!(self, Self::Select) && number == 0 { ScalarType::U1 } else { ty }
    }

    #[inline]
    pub(crate) fn operand_word(self, row: &Row, ty: ScalarType, number: usize, cell: Scalar) -> u64 {
        let cast = |cell: Scalar, ty| if cell.ty() == ty { cell } else { cell.cast(ty) };
        cast(cast(cell, self.operand_type(ty, number)), self.operand_type(row.operand, number)).memory_bits()
    }

    /// It may work in a wider float than `ty`.
    pub(crate) fn row(self, ty: ScalarType) -> Option<Row> {
        use Function::*;
        let operand = match (self, ty) {
            (Real(_) | RealOfTwo(_), _) if ty.is_float() => ScalarType::F64,
            (_, ScalarType::F16) => ScalarType::F32,
            _ => ty,
        };
        let is_test = matches!(self, Equal | NotEqual | Less | LessOrEqual | IsNan | IsInfinite | IsFinite);
        let result = if is_test { ScalarType::U1 } else { operand };
        Some(Row { code: self.code(operand)?, function: Some(self), operand, result })
    }

    fn code(self, ty: ScalarType) -> Option<Loop> {
        use Function::*;
        let signless = signless::BY_SIZE[ty.size().trailing_zeros() as usize];
        match ty {
            ScalarType::U1 => Some(match self {
                Add | Or | Maximum => binary(|a: Flag, b| Flag::of(a.is_set() | b.is_set())),
                Multiply | And | Minimum => binary(|a: Flag, b| Flag::of(a.is_set() & b.is_set())),
                Xor => return NotEqual.code(ty),
                Absolute => unary(|a: Flag| a),
                Invert => unary(|a: Flag| Flag::of(!a.is_set())),
                Select => return signless(self),
                _ => comparisons!(self, Flag, Flag::is_set),
            }),
            ScalarType::I8 => integers!(self, i8, u8, signless),
            ScalarType::I16 => integers!(self, i16, u16, signless),
            ScalarType::I32 => integers!(self, i32, u32, signless),
            ScalarType::I64 => integers!(self, i64, u64, signless),
            ScalarType::U8 => integers!(self, u8, u8, signless),
            ScalarType::U16 => integers!(self, u16, u16, signless),
            ScalarType::U32 => integers!(self, u32, u32, signless),
            ScalarType::U64 => integers!(self, u64, u64, signless),
            ScalarType::F16 | ScalarType::F32 => match self {
                Sin => Some(mended(is_modest_angle, sin, |x, _| libm::sinf(x))),
                Cos => Some(mended(is_modest_angle, cos, |x, _| libm::cosf(x))),
                Exp => Some(unary(exp)),
                Log => Some(mended(is_normal_and_positive, log, |x, _| libm::logf(x))),
                Power => Some(mended(is_usual_power, power, libm::powf)),
                _ => floats!(self, f32, libm::fmodf, signless),
            },
            ScalarType::F64 => match self {
                Real(_) | RealOfTwo(_) => Some(call_function),
                _ => floats!(self, f64, libm::fmod, signless),
            },
        }
    }
}
