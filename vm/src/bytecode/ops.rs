//! The op table: every pure operation, with its name, its types and its reference semantics.
//!
//! Each op is total and has one answer on every CPU, except that a NaN result may be any NaN.
//! The interpreter's handlers, constant folding, the verifier and the disassembler all come from here.

use half::f16;

use crate::ScalarType;

/// The type of a register. Signedness belongs to the ops; narrow integers live in `I32` and `f16` in `F32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// As a word or in an operand buffer: 32 bits, all set or all clear.
    Bool,
    I32,
    I64,
    F32,
    F64,
}

impl Ty {
    pub const fn of(ty: ScalarType) -> Self {
        match ty {
            ScalarType::U1 => Self::Bool,
            ScalarType::I64 | ScalarType::U64 => Self::I64,
            ScalarType::F16 | ScalarType::F32 => Self::F32,
            ScalarType::F64 => Self::F64,
            _ => Self::I32,
        }
    }

    /// Bytes in a lane.
    pub const fn size(self) -> usize {
        if matches!(self, Self::I64 | Self::F64) { 8 } else { 4 }
    }

    pub const fn name(self) -> &'static str {
        ["bool", "i32", "i64", "f32", "f64"][self as usize]
    }
}

/// A Rust type that stands for the content of one lane.
pub(crate) trait Lane: Copy + Default {
    const TY: Ty;
    fn from_word(word: u64) -> Self;
    fn word(self) -> u64;
}

macro_rules! lanes {
    ($($lane:ty: $ty:ident, |$word:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Lane for $lane {
            const TY: Ty = Ty::$ty;
            #[inline(always)]
            fn from_word($word: u64) -> Self { $from }
            #[inline(always)]
            fn word(self) -> u64 { let $value = self; $to }
        }
    )*};
}

lanes! {
    Mask: Bool, |word| Mask(word as i32), |mask| u64::from(mask.0 as u32);
    i32: I32, |word| word as i32, |value| u64::from(value as u32);
    u32: I32, |word| word as u32, |value| u64::from(value);
    i64: I64, |word| word as i64, |value| value as u64;
    u64: I64, |word| word, |value| value;
    f32: F32, |word| f32::from_bits(word as u32), |value| u64::from(value.to_bits());
    f64: F64, |word| f64::from_bits(word), |value| value.to_bits();
}

/// A boolean as wide as the values that it selects between, so that loops over lanes vectorise.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(crate) struct Mask(pub i32);

impl Mask {
    #[inline(always)]
    pub fn of(value: bool) -> Self {
        Self(-i32::from(value))
    }

    #[inline(always)]
    pub fn is_set(self) -> bool {
        self.0 < 0
    }

    #[inline(always)]
    pub fn pick<T>(self, set: T, clear: T) -> T {
        std::hint::select_unpredictable(self.is_set(), set, clear)
    }
}

/// One op's semantics as a type, for handlers to be instantiated with. Missing operands are ignored.
pub(crate) trait Semantics: 'static {
    type A: Lane;
    type B: Lane;
    type C: Lane;
    type Result: Lane;
    const ARITY: usize;
    fn apply(a: Self::A, b: Self::B, c: Self::C) -> Self::Result;
}

/// Something to do with an op's [`Semantics`], which [`Op::visit`] supplies.
pub(crate) trait Visitor {
    type Output;
    fn visit<S: Semantics>(self) -> Self::Output;
}

macro_rules! operand_type {
    () => {
        i32
    };
    ($ty:ty) => {
        $ty
    };
}

macro_rules! operand_name {
    () => {
        _
    };
    ($name:ident) => {
        $name
    };
}

macro_rules! ops {
    ($($(#[$doc:meta])* $op:ident $name:literal ($a:ident: $A:ty $(, $b:ident: $B:ty $(, $c:ident: $C:ty)?)?) -> $R:ty = $body:expr;)*) => {
        /// A pure operation on one to three values.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Op { $($(#[$doc])* $op,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];

            pub const fn name(self) -> &'static str {
                match self { $(Op::$op => $name,)* }
            }

            pub const fn operands(self) -> &'static [Ty] {
                match self { $(Op::$op => &[<$A>::TY $(, <$B>::TY $(, <$C>::TY)?)?],)* }
            }

            pub const fn result(self) -> Ty {
                match self { $(Op::$op => <$R>::TY,)* }
            }

            pub(crate) fn visit<V: Visitor>(self, visitor: V) -> V::Output {
                match self { $(Op::$op => {
                    struct $op;
                    impl Semantics for $op {
                        type A = $A;
                        type B = operand_type!($($B)?);
                        type C = operand_type!($($($C)?)?);
                        type Result = $R;
                        const ARITY: usize = Op::$op.operands().len();
                        #[inline(always)]
                        fn apply($a: $A, operand_name!($($b)?): Self::B, operand_name!($($($c)?)?): Self::C) -> $R {
                            $body
                        }
                    }
                    visitor.visit::<$op>()
                })* }
            }
        }
    };
}

ops! {
    AndBool "and.bool" (a: Mask, b: Mask) -> Mask = Mask(a.0 & b.0);
    /// `a` and not `b`.
    AndNotBool "andnot.bool" (a: Mask, b: Mask) -> Mask = Mask(a.0 & !b.0);
    OrBool "or.bool" (a: Mask, b: Mask) -> Mask = Mask(a.0 | b.0);
    XorBool "xor.bool" (a: Mask, b: Mask) -> Mask = Mask(a.0 ^ b.0);
    NotBool "not.bool" (a: Mask) -> Mask = Mask(!a.0);

    SelectBool "select.bool" (m: Mask, a: Mask, b: Mask) -> Mask = m.pick(a, b);
    SelectI32 "select.i32" (m: Mask, a: i32, b: i32) -> i32 = m.pick(a, b);
    SelectI64 "select.i64" (m: Mask, a: i64, b: i64) -> i64 = m.pick(a, b);
    SelectF32 "select.f32" (m: Mask, a: f32, b: f32) -> f32 = m.pick(a, b);
    SelectF64 "select.f64" (m: Mask, a: f64, b: f64) -> f64 = m.pick(a, b);

    AddI32 "add.i32" (a: i32, b: i32) -> i32 = a.wrapping_add(b);
    SubI32 "sub.i32" (a: i32, b: i32) -> i32 = a.wrapping_sub(b);
    MulI32 "mul.i32" (a: i32, b: i32) -> i32 = a.wrapping_mul(b);
    /// The upper half of the product, for division by a constant.
    MulHighU32 "mulhigh.u32" (a: u32, b: u32) -> u32 = ((u64::from(a) * u64::from(b)) >> 32) as u32;
    /// Truncates. `MIN / -1` wraps. A zero divisor gives zero: masked lanes may hold one, and the compiler
    /// checks the others.
    DivI32 "div.i32" (a: i32, b: i32) -> i32 = divide_32(a.into(), b.into());
    DivU32 "div.u32" (a: u32, b: u32) -> u32 = divide_32(a.into(), b.into()) as u32;
    /// As `DivI32`, but it rounds down.
    FloorDivI32 "floordiv.i32" (a: i32, b: i32) -> i32 = {
        let quotient = divide_32(a.into(), b.into());
        quotient - i32::from(((a ^ b) < 0) & (b != 0) & (quotient.wrapping_mul(b) != a))
    };
    AndI32 "and.i32" (a: i32, b: i32) -> i32 = a & b;
    OrI32 "or.i32" (a: i32, b: i32) -> i32 = a | b;
    XorI32 "xor.i32" (a: i32, b: i32) -> i32 = a ^ b;
    /// Every shift takes its count modulo the width.
    ShlI32 "shl.i32" (a: i32, b: u32) -> i32 = a.wrapping_shl(b);
    ShrI32 "shr.i32" (a: i32, b: u32) -> i32 = a.wrapping_shr(b);
    ShrU32 "shr.u32" (a: u32, b: u32) -> u32 = a.wrapping_shr(b);
    MinI32 "min.i32" (a: i32, b: i32) -> i32 = a.min(b);
    MaxI32 "max.i32" (a: i32, b: i32) -> i32 = a.max(b);
    MinU32 "min.u32" (a: u32, b: u32) -> u32 = a.min(b);
    MaxU32 "max.u32" (a: u32, b: u32) -> u32 = a.max(b);
    AbsI32 "abs.i32" (a: i32) -> i32 = a.wrapping_abs();
    CountOnesI32 "popcnt.i32" (a: u32) -> u32 = a.count_ones();
    LeadingZerosI32 "clz.i32" (a: u32) -> u32 = a.leading_zeros();
    EqI32 "eq.i32" (a: i32, b: i32) -> Mask = Mask::of(a == b);
    NeI32 "ne.i32" (a: i32, b: i32) -> Mask = Mask::of(a != b);
    LtI32 "lt.i32" (a: i32, b: i32) -> Mask = Mask::of(a < b);
    LeI32 "le.i32" (a: i32, b: i32) -> Mask = Mask::of(a <= b);
    LtU32 "lt.u32" (a: u32, b: u32) -> Mask = Mask::of(a < b);
    LeU32 "le.u32" (a: u32, b: u32) -> Mask = Mask::of(a <= b);

    AddI64 "add.i64" (a: i64, b: i64) -> i64 = a.wrapping_add(b);
    SubI64 "sub.i64" (a: i64, b: i64) -> i64 = a.wrapping_sub(b);
    MulI64 "mul.i64" (a: i64, b: i64) -> i64 = a.wrapping_mul(b);
    MulHighU64 "mulhigh.u64" (a: u64, b: u64) -> u64 = ((u128::from(a) * u128::from(b)) >> 64) as u64;
    DivI64 "div.i64" (a: i64, b: i64) -> i64 = if b == 0 { 0 } else { a.wrapping_div(b) };
    DivU64 "div.u64" (a: u64, b: u64) -> u64 = a.checked_div(b).unwrap_or(0);
    FloorDivI64 "floordiv.i64" (a: i64, b: i64) -> i64 =
        if b == 0 { 0 } else { a.wrapping_div(b) - i64::from((a ^ b) < 0 && a.wrapping_rem(b) != 0) };
    AndI64 "and.i64" (a: i64, b: i64) -> i64 = a & b;
    OrI64 "or.i64" (a: i64, b: i64) -> i64 = a | b;
    XorI64 "xor.i64" (a: i64, b: i64) -> i64 = a ^ b;
    ShlI64 "shl.i64" (a: i64, b: u64) -> i64 = a << (b & 63);
    ShrI64 "shr.i64" (a: i64, b: u64) -> i64 = a >> (b & 63);
    ShrU64 "shr.u64" (a: u64, b: u64) -> u64 = a >> (b & 63);
    EqI64 "eq.i64" (a: i64, b: i64) -> Mask = Mask::of(a == b);
    NeI64 "ne.i64" (a: i64, b: i64) -> Mask = Mask::of(a != b);
    LtI64 "lt.i64" (a: i64, b: i64) -> Mask = Mask::of(a < b);
    LeI64 "le.i64" (a: i64, b: i64) -> Mask = Mask::of(a <= b);
    LtU64 "lt.u64" (a: u64, b: u64) -> Mask = Mask::of(a < b);
    LeU64 "le.u64" (a: u64, b: u64) -> Mask = Mask::of(a <= b);

    AddF32 "add.f32" (a: f32, b: f32) -> f32 = a + b;
    SubF32 "sub.f32" (a: f32, b: f32) -> f32 = a - b;
    MulF32 "mul.f32" (a: f32, b: f32) -> f32 = a * b;
    DivF32 "div.f32" (a: f32, b: f32) -> f32 = a / b;
    /// `a * b + c`, rounded once.
    FmaF32 "fma.f32" (a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
    /// `a * b - c`, rounded once.
    FmsF32 "fms.f32" (a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, -c);
    /// `c - a * b`, rounded once.
    FnmaF32 "fnma.f32" (a: f32, b: f32, c: f32) -> f32 = (-a).mul_add(b, c);
    /// A NaN on either side, or two zeros, gives `b`, as `minps` does. AArch64's `fmin` differs in both cases.
    MinF32 "min.f32" (a: f32, b: f32) -> f32 = if a < b { a } else { b };
    MaxF32 "max.f32" (a: f32, b: f32) -> f32 = if a > b { a } else { b };
    NegF32 "neg.f32" (a: f32) -> f32 = -a;
    AbsF32 "abs.f32" (a: f32) -> f32 = a.abs();
    SqrtF32 "sqrt.f32" (a: f32) -> f32 = a.sqrt();
    FloorF32 "floor.f32" (a: f32) -> f32 = a.floor();
    CeilF32 "ceil.f32" (a: f32) -> f32 = a.ceil();
    TruncF32 "trunc.f32" (a: f32) -> f32 = a.trunc();
    EqF32 "eq.f32" (a: f32, b: f32) -> Mask = Mask::of(a == b);
    /// The only comparison that holds for a NaN.
    NeF32 "ne.f32" (a: f32, b: f32) -> Mask = Mask::of(a != b);
    LtF32 "lt.f32" (a: f32, b: f32) -> Mask = Mask::of(a < b);
    LeF32 "le.f32" (a: f32, b: f32) -> Mask = Mask::of(a <= b);

    AddF64 "add.f64" (a: f64, b: f64) -> f64 = a + b;
    SubF64 "sub.f64" (a: f64, b: f64) -> f64 = a - b;
    MulF64 "mul.f64" (a: f64, b: f64) -> f64 = a * b;
    DivF64 "div.f64" (a: f64, b: f64) -> f64 = a / b;
    /// C's `fmod`.
    RemF64 "rem.f64" (a: f64, b: f64) -> f64 = libm::fmod(a, b);
    FmaF64 "fma.f64" (a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c);
    FmsF64 "fms.f64" (a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, -c);
    FnmaF64 "fnma.f64" (a: f64, b: f64, c: f64) -> f64 = (-a).mul_add(b, c);
    MinF64 "min.f64" (a: f64, b: f64) -> f64 = if a < b { a } else { b };
    MaxF64 "max.f64" (a: f64, b: f64) -> f64 = if a > b { a } else { b };
    NegF64 "neg.f64" (a: f64) -> f64 = -a;
    AbsF64 "abs.f64" (a: f64) -> f64 = a.abs();
    SqrtF64 "sqrt.f64" (a: f64) -> f64 = a.sqrt();
    FloorF64 "floor.f64" (a: f64) -> f64 = a.floor();
    CeilF64 "ceil.f64" (a: f64) -> f64 = a.ceil();
    TruncF64 "trunc.f64" (a: f64) -> f64 = a.trunc();
    EqF64 "eq.f64" (a: f64, b: f64) -> Mask = Mask::of(a == b);
    NeF64 "ne.f64" (a: f64, b: f64) -> Mask = Mask::of(a != b);
    LtF64 "lt.f64" (a: f64, b: f64) -> Mask = Mask::of(a < b);
    LeF64 "le.f64" (a: f64, b: f64) -> Mask = Mask::of(a <= b);

    /// The `Where` ops mend the rare lanes `m` in which `x` is too large for the inline polynomial that gave
    /// `inline`. A tier copies `inline`, and calls out only if some lane of `m` is set.
    SinWhereF32 "sinwhere.f32" (m: Mask, x: f32, inline: f32) -> f32 = if m.is_set() { libm::sinf(x) } else { inline };
    CosWhereF32 "coswhere.f32" (m: Mask, x: f32, inline: f32) -> f32 = if m.is_set() { libm::cosf(x) } else { inline };
    TanWhereF32 "tanwhere.f32" (m: Mask, x: f32, inline: f32) -> f32 = if m.is_set() { libm::tanf(x) } else { inline };
    SinWhereF64 "sinwhere.f64" (m: Mask, x: f64, inline: f64) -> f64 = if m.is_set() { libm::sin(x) } else { inline };
    CosWhereF64 "coswhere.f64" (m: Mask, x: f64, inline: f64) -> f64 = if m.is_set() { libm::cos(x) } else { inline };
    TanWhereF64 "tanwhere.f64" (m: Mask, x: f64, inline: f64) -> f64 = if m.is_set() { libm::tan(x) } else { inline };

    I32ToI64 "i64.from.i32" (a: i32) -> i64 = i64::from(a);
    U32ToI64 "i64.from.u32" (a: u32) -> i64 = i64::from(a);
    I64ToI32 "i32.from.i64" (a: i64) -> i32 = a as i32;
    I32ToF32 "f32.from.i32" (a: i32) -> f32 = a as f32;
    U32ToF32 "f32.from.u32" (a: u32) -> f32 = a as f32;
    I64ToF32 "f32.from.i64" (a: i64) -> f32 = a as f32;
    U64ToF32 "f32.from.u64" (a: u64) -> f32 = a as f32;
    I32ToF64 "f64.from.i32" (a: i32) -> f64 = f64::from(a);
    U32ToF64 "f64.from.u32" (a: u32) -> f64 = f64::from(a);
    I64ToF64 "f64.from.i64" (a: i64) -> f64 = a as f64;
    U64ToF64 "f64.from.u64" (a: u64) -> f64 = a as f64;
    /// Every conversion to an integer truncates and saturates, and gives zero for a NaN.
    F32ToI32 "i32.from.f32" (a: f32) -> i32 = saturate_to_i32(a);
    F64ToI32 "i32.from.f64" (a: f64) -> i32 = saturate_double_to_i32(a);
    F64ToU32 "u32.from.f64" (a: f64) -> u32 = a as u32;
    F64ToI64 "i64.from.f64" (a: f64) -> i64 = a as i64;
    F64ToU64 "u64.from.f64" (a: f64) -> u64 = a as u64;
    F32ToF64 "f64.from.f32" (a: f32) -> f64 = f64::from(a);
    F64ToF32 "f32.from.f64" (a: f64) -> f32 = a as f32;
    /// Rounds to the nearest `f16` and gives its 16 bits.
    F16ToBits "bits.f16" (a: f32) -> u32 = u32::from(f16::from_f32(a).to_bits());
    /// Widens the `f16` in the low 16 bits.
    F16FromBits "f16.from.bits" (a: u32) -> f32 = f16::from_bits(a as u16).to_f32();
    F32ToBits "bits.f32" (a: f32) -> u32 = a.to_bits();
    F32FromBits "f32.from.bits" (a: u32) -> f32 = f32::from_bits(a);
    F64ToBits "bits.f64" (a: f64) -> u64 = a.to_bits();
    F64FromBits "f64.from.bits" (a: u64) -> f64 = f64::from_bits(a);
}

/// The low half of the truncated quotient of two 32-bit integers, or zero, in a form that LLVM vectorises.
#[inline(always)]
fn divide_32(a: f64, b: f64) -> i32 {
    /// Adding it rounds to an integer, which the sum then has in its low bits.
    const UNITS: f64 = (3u64 << 51) as f64;
    let quotient = a / b;
    let sum = quotient.abs() + UNITS;
    let magnitude = (sum.to_bits() as i32).wrapping_sub((sum - UNITS > quotient.abs()).into());
    Mask::of(b == 0.0).pick(0, Mask::of(quotient < 0.0).pick(magnitude.wrapping_neg(), magnitude))
}

/// `a as i32`, in a form that LLVM vectorises.
#[inline(always)]
pub(crate) fn saturate_to_i32(a: f32) -> i32 {
    const LIMIT: f32 = 2_147_483_648.0;
    let fits = if a.abs() < LIMIT { a } else { 0.0 };
    // SAFETY: `fits` is not a NaN and is smaller in magnitude than 2^31.
    let truncated: i32 = unsafe { fits.to_int_unchecked() };
    truncated | Mask::of(a >= LIMIT).pick(i32::MAX, 0) | Mask::of(a <= -LIMIT).pick(i32::MIN, 0)
}

/// The same for an `f64`, which holds both bounds exactly.
#[inline(always)]
pub(crate) fn saturate_double_to_i32(a: f64) -> i32 {
    let fits = if a.is_nan() { 0.0 } else { a.clamp(i32::MIN.into(), i32::MAX.into()) };
    // SAFETY: `fits` is within the range.
    unsafe { fits.to_int_unchecked() }
}

impl Op {
    /// The reference semantics, on words as [`crate::Scalar::word`] describes them. Spare operands are ignored.
    pub fn evaluate(self, operands: [u64; 3]) -> u64 {
        struct Evaluate([u64; 3]);
        impl Visitor for Evaluate {
            type Output = u64;
            fn visit<S: Semantics>(self) -> u64 {
                let [a, b, c] = self.0;
                S::apply(Lane::from_word(a), Lane::from_word(b), Lane::from_word(c)).word()
            }
        }
        self.visit(Evaluate(operands))
    }

    /// Whether the result is the last operand unless a lane of the first is set, which is rare.
    pub const fn mends_rare_lanes(self) -> bool {
        use Op::*;
        matches!(self, SinWhereF32 | CosWhereF32 | TanWhereF32 | SinWhereF64 | CosWhereF64 | TanWhereF64)
    }

    pub const fn select(ty: Ty) -> Self {
        [Self::SelectBool, Self::SelectI32, Self::SelectI64, Self::SelectF32, Self::SelectF64][ty as usize]
    }
}
