//! Holds each function to a wider reference: `libm`'s `f64` for `f32`, and multi-precision arithmetic for `f64`.

use std::f64::consts::{FRAC_PI_2, LN_2, PI, SQRT_2};

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use fajin_vm::bytecode::{Op, Ty};
use fastrand::Rng;

use super::Function::{self, *};
use super::{Emit, expand};

const FUNCTIONS: [Function; 10] = [Sin, Cos, Tan, Asin, Acos, Tanh, Exp, Log, Pow, Atan2];
const WIDTHS: [Width; 2] = [
    Width { ty: Ty::F32, fraction_bits: 23, max_exponent: 127, samples: 5_000 },
    Width { ty: Ty::F64, fraction_bits: 52, max_exponent: 1023, samples: 500 },
];

/// Runs ops as they are emitted, and checks their types.
#[derive(Default)]
struct Evaluator {
    mended: bool,
}

impl Emit for Evaluator {
    type Value = (Ty, u64);

    fn constant(&mut self, ty: Ty, word: u64) -> Self::Value {
        (ty, word)
    }

    fn compute(&mut self, op: Op, operands: &[Self::Value]) -> Self::Value {
        assert_eq!(operands.len(), op.operands().len(), "{op:?}");
        let mut words = [0; 3];
        for (position, &(ty, word)) in operands.iter().enumerate() {
            assert_eq!(ty, op.operands()[position], "{op:?}");
            words[position] = word;
        }
        self.mended |= op.mends_rare_lanes() && words[0] != 0;
        (op.result(), op.evaluate(words))
    }
}

/// A float type. Its values travel as `f64`.
#[derive(Clone, Copy)]
struct Width {
    ty: Ty,
    fraction_bits: i32,
    max_exponent: i32,
    samples: usize,
}

impl Width {
    fn word(self, value: f64) -> u64 {
        if self.ty == Ty::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    fn value(self, word: u64) -> f64 {
        if self.ty == Ty::F32 { f32::from_bits(word as u32).into() } else { f64::from_bits(word) }
    }

    fn round(self, value: f64) -> f64 {
        self.value(self.word(value))
    }

    /// The float that is `steps` further from zero.
    fn step(self, value: f64, steps: i64) -> f64 {
        self.value(self.word(value).wrapping_add_signed(steps))
    }

    fn run(self, evaluator: &mut Evaluator, function: Function, operands: [f64; 2]) -> f64 {
        self.value(expand(evaluator, function, self.ty, &operands.map(|value| (self.ty, self.word(value)))).1)
    }

    fn call(self, function: Function, operands: [f64; 2]) -> f64 {
        self.run(&mut Evaluator::default(), function, operands)
    }

    /// In ulp. Where the right result is zero, infinite or a NaN, anything else is infinitely wrong.
    fn error(self, function: Function, operands: [f64; 2]) -> f64 {
        let (actual, expected) = (self.call(function, operands), libm_result(function, operands));
        let rounded = self.round(expected);
        if rounded == 0.0 || !rounded.is_finite() || !actual.is_finite() {
            let same = actual.to_bits() == rounded.to_bits() || (actual.is_nan() && rounded.is_nan());
            return if same { 0.0 } else { f64::INFINITY };
        }
        let ulp = libm::ilogb(expected).max(1 - self.max_exponent) - self.fraction_bits;
        let special = operands.iter().any(|value| *value == 0.0 || !value.is_finite());
        if self.ty == Ty::F32 || special {
            return libm::scalbn(actual - expected, -ulp).abs();
        }
        ((wide(actual) - wide_result(function, operands)) >> ulp as isize).to_f64().value().abs()
    }

    #[track_caller]
    fn check(self, function: Function, operands: [f64; 2]) {
        let operands = operands.map(|value| self.round(value));
        let error = self.error(function, operands);
        assert!(error <= 4.0, "{function:?}{operands:?} in {:?} is {error} ulp out", self.ty);
    }

    /// Operands from the whole domain, with many where a reduction cancels or a result leaves the normal range.
    fn sample(self, function: Function, rng: &mut Rng) -> [f64; 2] {
        let mut signed = || 2.0 * rng.f64() - 1.0;
        let (a, b) = (signed(), signed());
        let (any, other) = (self.value(rng.u64(..)), self.value(rng.u64(..)));
        let small = libm::scalbn(a, -rng.i32(0..=self.fraction_bits));
        let large = libm::scalbn(a, rng.i32(0..self.fraction_bits));
        let log_range = f64::from(self.max_exponent + self.fraction_bits + 2) * LN_2;
        let spanning = |base: f64| [base, b * log_range / libm::log(self.round(base))];
        match (function, rng.u8(0..5)) {
            (_, 0) => [any, other],
            (Sin | Cos | Tan, 1 | 2) => [self.step(large.round() * FRAC_PI_2, rng.i64(-2..=2)), b],
            (Sin | Cos | Tan, 3) => [large, b],
            (Asin | Acos | Log, 1) => [(1.0 - small).copysign(b), b],
            (Asin | Acos, _) => [a, b],
            (Exp, 1 | 2) => [a * log_range, b],
            (Log, 2) => [any.abs(), b],
            (Pow, 1) => spanning(any.abs()),
            (Pow, 2) => spanning(1.0 + small),
            (Pow, 3) => spanning(1.25 + 0.75 * a),
            (Pow, _) => [10.0 * a, (40.0 * b).round()],
            (Atan2, 1) => [any, any * b],
            (_, 3) => [small, b],
            _ => [10.0 * a, 10.0 * b],
        }
    }

    fn special_values(self) -> Vec<f64> {
        let smallest_normal = libm::scalbn(1.0, 1 - self.max_exponent);
        let extremes = [0.0, self.value(1), smallest_normal, self.step(f64::INFINITY, -1), f64::INFINITY, f64::NAN];
        let largest_odd = libm::scalbn(2.0, self.fraction_bits) - 1.0;
        let ordinary = [0.5, self.step(1.0, -1), 1.0, self.step(1.0, 1), SQRT_2, 2.0, 3.0, largest_odd];
        extremes.into_iter().chain(ordinary).flat_map(|value| [value, -value]).collect()
    }
}

fn libm_result(function: Function, [a, b]: [f64; 2]) -> f64 {
    match function {
        Sin => libm::sin(a),
        Cos => libm::cos(a),
        Tan => libm::tan(a),
        Asin => libm::asin(a),
        Acos => libm::acos(a),
        Tanh => libm::tanh(a),
        Exp => libm::exp(a),
        Log => libm::log(a),
        Pow => libm::pow(a, b),
        Atan2 => libm::atan2(a, b),
    }
}

fn wide(value: f64) -> FBig<HalfEven> {
    FBig::try_from(value).expect("the value is a number").with_precision(70).value()
}

fn wide_result(function: Function, [a, b]: [f64; 2]) -> FBig<HalfEven> {
    match function {
        Sin => wide(a).sin(),
        Cos => wide(a).cos(),
        Tan => wide(a).tan(),
        Asin => wide(a).asin(),
        Acos => wide(a).acos(),
        // Beyond this limit no bit of the result changes.
        Tanh => wide(a.clamp(-100.0, 100.0)).tanh(),
        Exp => wide(a).exp(),
        Log => wide(a).ln(),
        Pow => {
            let magnitude = (wide(a.abs()).with_precision(90).value().ln() * wide(b)).exp();
            if a < 0.0 && b % 2.0 != 0.0 { -magnitude } else { magnitude }
        }
        Atan2 => wide(a).atan2(&wide(b)),
    }
}

#[test]
fn every_function_is_within_four_ulp() {
    let mut rng = Rng::with_seed(1);
    for width in WIDTHS {
        for function in FUNCTIONS {
            for _ in 0..width.samples {
                width.check(function, width.sample(function, &mut rng));
            }
        }
    }
}

#[test]
fn special_values_follow_c99() {
    for width in WIDTHS {
        let values = width.special_values();
        for function in FUNCTIONS {
            let seconds = if matches!(function, Pow | Atan2) { &values[..] } else { &[1.0] };
            for &first in &values {
                for &second in seconds {
                    width.check(function, [first, second]);
                }
            }
        }
    }
}

#[test]
fn familiar_results_are_exact() {
    for width in WIDTHS {
        let exact = |function, operands, expected| {
            assert_eq!(width.call(function, operands), width.round(expected), "{function:?}{operands:?}");
        };
        let unary = [(Sin, FRAC_PI_2, 1.0), (Cos, 0.0, 1.0), (Cos, PI, -1.0), (Cos, 2.0 * PI, 1.0), (Exp, 0.0, 1.0)];
        let limits = [(Asin, 1.0, FRAC_PI_2), (Acos, 0.0, FRAC_PI_2), (Acos, -1.0, PI), (Tanh, f64::INFINITY, 1.0)];
        for (function, operand, expected) in unary.into_iter().chain(limits) {
            exact(function, [operand, 0.0], expected);
        }
        exact(Atan2, [0.0, -1.0], PI);
        exact(Atan2, [1.0, 0.0], FRAC_PI_2);
        exact(Atan2, [1.0, 1.0], PI / 4.0);
        exact(Pow, [-1.0, f64::INFINITY], 1.0);
        for exponent in 1 - width.max_exponent - width.fraction_bits..=width.max_exponent + 1 {
            exact(Pow, [2.0, exponent.into()], libm::scalbn(1.0, exponent));
        }
        for base in -12..=12_i32 {
            for exponent in 0..=6 {
                exact(Pow, [base.into(), exponent.into()], base.pow(exponent).into());
            }
        }
    }
}

#[test]
fn bounded_functions_never_pass_one() {
    let mut rng = Rng::with_seed(2);
    for width in WIDTHS {
        for _ in 0..5_000 {
            let offset = libm::scalbn(rng.f64() - 0.5, 2 - width.fraction_bits / 2);
            for (function, x) in [(Sin, FRAC_PI_2 + offset), (Cos, offset), (Tanh, 20.0 * rng.f64())] {
                assert!(width.call(function, [x, 0.0]) <= 1.0, "{function:?}({x}) in {:?}", width.ty);
            }
        }
    }
}

#[test]
fn only_large_finite_angles_are_mended() {
    for width in WIDTHS {
        let inline = if width.ty == Ty::F32 { 1e5 } else { 1e9 };
        let cases = [(0.0, false), (inline, false), (1e30, true), (f64::INFINITY, false), (f64::NAN, false)];
        for function in [Sin, Cos, Tan] {
            for (angle, mended) in cases.into_iter().flat_map(|(angle, mended)| [(angle, mended), (-angle, mended)]) {
                let mut evaluator = Evaluator::default();
                width.run(&mut evaluator, function, [angle, 0.0]);
                assert_eq!(evaluator.mended, mended, "{function:?}({angle}) in {:?}", width.ty);
            }
        }
    }
}
