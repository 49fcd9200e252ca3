//! The commonest functions of `f32`, in forms that LLVM vectorises. Those of one operand may ignore a second.
//!
//! A kernel's own may be off by 4 ulp. These sum Taylor series in `f64`, so that only the last bit can be wrong.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, PI};

/// Adding it rounds to an integer, which the sum then has in its low bits.
const UNITS: f64 = (3u64 << 51) as f64;
/// The first 30 bits of π, so that a product with a modest integer is exact.
const PI_HIGH: f64 = f64::from_bits(PI.to_bits() >> 23 << 23);
const PI_LOW: f64 = (PI - PI_HIGH) + 1.224_646_799_147_353_2e-16;

#[inline(always)]
fn series<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let (mut sum, mut at) = (coefficients[N - 1], N - 1);
    while at > 0 {
        at -= 1;
        sum = sum * x + coefficients[at];
    }
    sum
}

/// `sign^k / (first + step * k)!` for each `k`.
const fn inverse_factorials<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let (mut terms, mut k) = ([1.0; N], 1);
    while k < N {
        let (mut factor, last) = (first + step * (k - 1) + 1, first + step * k);
        terms[k] = sign * terms[k - 1];
        while factor <= last {
            terms[k] /= factor as f64;
            factor += 1;
        }
        k += 1;
    }
    terms
}

#[inline(always)]
pub(super) fn is_modest_angle(x: f32, _: f32) -> bool {
    x.abs() < 1e6
}

/// The sine of `x + phase * π`.
#[inline(always)]
fn shifted_sine(x: f32, phase: f64) -> f32 {
    let rounded = f64::from(x) * FRAC_1_PI + phase + UNITS;
    let turns = (rounded - UNITS) - phase;
    let rest = (f64::from(x) - turns * PI_HIGH) - turns * PI_LOW;
    let sine = rest * series(rest * rest, const { inverse_factorials::<7>(1, 2, -1.0) });
    f64::from_bits(sine.to_bits() ^ rounded.to_bits() << 63) as f32
}

#[inline(always)]
pub(super) fn sin(x: f32, _: f32) -> f32 {
    shifted_sine(x, 0.0)
}

#[inline(always)]
pub(super) fn cos(x: f32, _: f32) -> f32 {
    shifted_sine(x, 0.5)
}

#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    exp_of_wide(x.into())
}

#[inline(always)]
fn exp_of_wide(x: f64) -> f32 {
    let x = x.clamp(-200.0, 200.0);
    let rounded = x * LOG2_E + UNITS;
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    (series(x - (rounded - UNITS) * LN_2, const { inverse_factorials::<10>(0, 1, 1.0) }) * power) as f32
}

#[inline(always)]
pub(super) fn is_normal_and_positive(x: f32, _: f32) -> bool {
    x.to_bits().wrapping_sub(f32::MIN_POSITIVE.to_bits()) <= f32::MAX.to_bits() - f32::MIN_POSITIVE.to_bits()
}

#[inline(always)]
pub(super) fn log(x: f32, _: f32) -> f32 {
    wide_log(x) as f32
}

#[inline(always)]
fn wide_log(x: f32) -> f64 {
    let exponent = x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let near_one = f64::from(f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32)));
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let odd_powers = series(ratio * ratio, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0]);
    f64::from(exponent) * LN_2 + ratio * odd_powers
}

#[inline(always)]
pub(super) fn is_usual_power(base: f32, exponent: f32) -> bool {
    is_normal_and_positive(base, base) & (exponent.abs() <= f32::MAX) | (base.to_bits() == 0) & (exponent > 0.0)
}

#[inline(always)]
pub(super) fn power(base: f32, exponent: f32) -> f32 {
    std::hint::select_unpredictable(base == 0.0, 0.0, exp_of_wide(f64::from(exponent) * wide_log(base)))
}
