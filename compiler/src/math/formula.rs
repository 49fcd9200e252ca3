//! Values with operators, so that a sequence of ops reads as a formula and serves both float widths.
//!
//! Every operator and method records exactly the op that it names; nothing is fused or reordered.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Shl, Shr, Sub};

use fajin_vm::bytecode::{Op, Ty};
use smallvec::SmallVec;

use super::Emit;
use super::constants::{Constants, DOUBLE, SINGLE};

/// What tells one float width from the other.
pub struct Format {
    pub bits: u64,
    pub fraction_bits: u64,
    pub bias: f64,
    pub largest: f64,
    pub smallest_normal: f64,
    pub constants: Constants,
}

impl Format {
    const F32: Self = Self {
        bits: 32,
        fraction_bits: 23,
        bias: 127.0,
        largest: f32::MAX as f64,
        smallest_normal: f32::MIN_POSITIVE as f64,
        constants: SINGLE,
    };
    const F64: Self = Self {
        bits: 64,
        fraction_bits: 52,
        bias: 1023.0,
        largest: f64::MAX,
        smallest_normal: f64::MIN_POSITIVE,
        constants: DOUBLE,
    };

    /// The power of two from which floats are one apart, so that their low bits count whole numbers.
    pub fn whole(&self) -> f64 {
        (1_u64 << self.fraction_bits) as f64
    }

    /// Adding this rounds a small number of either sign to a whole one, which the sum's low bits then hold.
    pub fn rounder(&self) -> f64 {
        1.5 * self.whole()
    }

    pub fn word(&self, value: f64) -> u64 {
        self.pick(u64::from((value as f32).to_bits()), value.to_bits())
    }

    pub fn pick<T>(&self, single: T, double: T) -> T {
        if self.bits == 32 { single } else { double }
    }
}

enum Step {
    Operand(usize),
    Constant(Ty, u64),
    Compute(Op, SmallVec<[usize; 3]>),
}

/// The steps recorded so far, each of which refers to earlier ones by index.
pub struct Formula {
    format: &'static Format,
    steps: RefCell<Vec<Step>>,
}

impl Formula {
    pub fn new(ty: Ty) -> Self {
        Self { format: if ty == Ty::F32 { &Format::F32 } else { &Format::F64 }, steps: RefCell::default() }
    }

    pub fn operand(&self, position: usize) -> Float<'_> {
        Float(self.record(Step::Operand(position)))
    }

    fn record(&self, step: Step) -> Node<'_> {
        let mut steps = self.steps.borrow_mut();
        steps.push(step);
        Node { formula: self, index: steps.len() - 1 }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    formula: &'a Formula,
    index: usize,
}

impl Node<'_> {
    fn apply(self, single: Op, double: Op, others: &[Self]) -> Self {
        let operands = [self].iter().chain(others).map(|node| node.index).collect();
        self.formula.record(Step::Compute(self.formula.format.pick(single, double), operands))
    }
}

#[derive(Clone, Copy)]
pub struct Float<'a>(Node<'a>);

/// An integer as wide as the floats.
#[derive(Clone, Copy)]
pub struct Bits<'a>(Node<'a>);

#[derive(Clone, Copy)]
pub struct Bool<'a>(Node<'a>);

/// A `T`, or a literal that stands for one.
pub trait Operand<'a, T>: Copy {
    fn node(self, formula: &'a Formula) -> Node<'a>;
}

impl<'a> Operand<'a, Float<'a>> for f64 {
    fn node(self, formula: &'a Formula) -> Node<'a> {
        formula.record(Step::Constant(formula.format.pick(Ty::F32, Ty::F64), formula.format.word(self)))
    }
}

impl<'a> Operand<'a, Bits<'a>> for u64 {
    fn node(self, formula: &'a Formula) -> Node<'a> {
        formula.record(Step::Constant(formula.format.pick(Ty::I32, Ty::I64), self))
    }
}

macro_rules! operators {
    ($($ty:ident { $($operator:ident $method:ident: $single:ident $double:ident,)* })*) => {$(
        impl<'a> Operand<'a, Self> for $ty<'a> {
            fn node(self, _: &'a Formula) -> Node<'a> {
                self.0
            }
        }

        $(impl<'a, T: Operand<'a, Self>> $operator<T> for $ty<'a> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                Self(self.0.apply(Op::$single, Op::$double, &[other.node(self.0.formula)]))
            }
        })*
    )*};
}

operators! {
    Float {
        Add add: AddF32 AddF64,
        Sub sub: SubF32 SubF64,
        Mul mul: MulF32 MulF64,
        Div div: DivF32 DivF64,
    }
    Bits {
        Add add: AddI32 AddI64,
        Sub sub: SubI32 SubI64,
        BitAnd bitand: AndI32 AndI64,
        BitOr bitor: OrI32 OrI64,
        BitXor bitxor: XorI32 XorI64,
        Shl shl: ShlI32 ShlI64,
        Shr shr: ShrU32 ShrU64,
    }
    Bool {
        BitAnd bitand: AndBool AndBool,
        BitOr bitor: OrBool OrBool,
    }
}

macro_rules! methods {
    ($($ty:ident { $($method:ident($($name:ident: $operand:ident),*) -> $result:ident: $single:ident $double:ident,)* })*) => {$(
        impl<'a> $ty<'a> {$(
            pub fn $method(self $(, $name: impl Operand<'a, $operand<'a>>)*) -> $result<'a> {
                $result(self.0.apply(Op::$single, Op::$double, &[$($name.node(self.0.formula)),*]))
            }
        )*}
    )*};
}

methods! {
    Float {
        fma(factor: Float, addend: Float) -> Float: FmaF32 FmaF64,
        fms(factor: Float, subtrahend: Float) -> Float: FmsF32 FmsF64,
        fnma(factor: Float, minuend: Float) -> Float: FnmaF32 FnmaF64,
        // `min` and `max` give `other` if either side is a NaN.
        min(other: Float) -> Float: MinF32 MinF64,
        max(other: Float) -> Float: MaxF32 MaxF64,
        abs() -> Float: AbsF32 AbsF64,
        sqrt() -> Float: SqrtF32 SqrtF64,
        trunc() -> Float: TruncF32 TruncF64,
        eq(other: Float) -> Bool: EqF32 EqF64,
        ne(other: Float) -> Bool: NeF32 NeF64,
        lt(other: Float) -> Bool: LtF32 LtF64,
        bits() -> Bits: F32ToBits F64ToBits,
    }
    Bits {
        eq(other: Bits) -> Bool: EqI32 EqI64,
        lt(other: Bits) -> Bool: LtI32 LtI64,
        float() -> Float: F32FromBits F64FromBits,
    }
    Bool {
        and_not(other: Bool) -> Bool: AndNotBool AndNotBool,
        select(set: Float, clear: Float) -> Float: SelectF32 SelectF64,
        sin_where(x: Float, inline: Float) -> Float: SinWhereF32 SinWhereF64,
        cos_where(x: Float, inline: Float) -> Float: CosWhereF32 CosWhereF64,
        tan_where(x: Float, inline: Float) -> Float: TanWhereF32 TanWhereF64,
    }
}

impl Neg for Float<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.apply(Op::NegF32, Op::NegF64, &[]))
    }
}

impl<'a> Sub<Float<'a>> for f64 {
    type Output = Float<'a>;
    fn sub(self, other: Float<'a>) -> Float<'a> {
        other.constant(self) - other
    }
}

impl<'a> Div<Float<'a>> for f64 {
    type Output = Float<'a>;
    fn div(self, other: Float<'a>) -> Float<'a> {
        other.constant(self) / other
    }
}

impl Bits<'_> {
    pub fn format(self) -> &'static Format {
        self.0.formula.format
    }
}

impl<'a> Float<'a> {
    pub fn format(self) -> &'static Format {
        self.0.formula.format
    }

    pub fn constants(self) -> &'static Constants {
        &self.format().constants
    }

    /// A constant in the same formula.
    pub fn constant(self, value: f64) -> Self {
        Self(value.node(self.0.formula))
    }

    pub fn gt(self, bound: f64) -> Bool<'a> {
        self.constant(bound).lt(self)
    }

    /// Limits the magnitude. A NaN stays one.
    pub fn clamp(self, limit: f64) -> Self {
        self.constant(limit).min(self.constant(-limit).max(self))
    }

    pub fn nan_if_infinite(self) -> Self {
        self.fma(0.0, self)
    }

    /// `self` must have a clear sign bit.
    pub fn with_sign_of(self, other: Self) -> Self {
        (self.bits() | (other.bits() & self.format().word(-0.0))).float()
    }

    /// By Horner's rule, which takes the fewest ops.
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        let terms = coefficients.iter().rev().map(|&coefficient| self.constant(coefficient));
        terms.reduce(|sum, term| sum.fma(self, term)).expect("a polynomial has a term")
    }

    /// `self` times a polynomial in `square` that starts with one. That term is added last, for the least error.
    pub fn odd_polynomial(self, square: Self, coefficients: &[f64]) -> Self {
        (self * square).fma(square.polynomial(&coefficients[1..]), self)
    }

    /// Plays the formula into `emit`, and gives what `self` has become.
    pub(super) fn emit<E: Emit>(self, emit: &mut E, operands: &[E::Value]) -> E::Value {
        let steps = self.0.formula.steps.borrow();
        let mut values = Vec::with_capacity(steps.len());
        for step in steps.iter() {
            values.push(match step {
                Step::Operand(position) => operands[*position],
                Step::Constant(ty, word) => emit.constant(*ty, *word),
                Step::Compute(op, inputs) => {
                    emit.compute(*op, &inputs.iter().map(|&input| values[input]).collect::<SmallVec<[_; 3]>>())
                }
            });
        }
        values[self.0.index]
    }
}
