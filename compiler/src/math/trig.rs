//! `sin`, `cos` and `tan`, after Cody and Waite's reduction by a multiple of π that comes in three parts.
//!
//! `sin` and `cos` each reduce to the nearest of their own zeros and then need one polynomial. A reduction to
//! quadrants could be shared, but would make each of them evaluate two.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI};

use super::formula::{Bool, Float};

pub fn sin(x: Float) -> Float {
    let rounder = x.format().rounder();
    let count = x.fma(FRAC_1_PI, rounder);
    let r = reduce(x, count - rounder, 1.0);
    is_too_large(x).sin_where(x, sin_near_zero(negate_if_odd(r, count)))
}

pub fn cos(x: Float) -> Float {
    // The zeros are at (n + ½)π. Just below `whole`, floats still have halves, so the constant can carry the ½;
    // `max` lifts every sum to `whole` or above, where it is rounded to n.
    let rounder = x.format().whole() - 0.5;
    let size = x.abs();
    let count = size.max(1.0).fma(FRAC_1_PI, rounder);
    let [first, second, third] = x.constants().pi;
    let multiple = count - rounder;
    let r = multiple.fma(third, multiple.fma(second, multiple.fms(first, size)));
    is_too_large(x).cos_where(x, sin_near_zero(negate_if_odd(r, count)))
}

pub fn tan(x: Float) -> Float {
    let rounder = x.format().rounder();
    let count = x.fma(FRAC_2_PI, rounder);
    let r = reduce(x, count - rounder, 0.5);
    let r_cot_r = (r * r).polynomial(x.constants().cot);
    // A quarter turn on, the tangent is -cot(r).
    let even = (count.bits() & 1).eq(0);
    is_too_large(x).tan_where(x, even.select(r, -r_cot_r) / even.select(r_cot_r, r))
}

/// `x - multiple * fraction * π`. The first step is exact.
fn reduce<'a>(x: Float<'a>, multiple: Float<'a>, fraction: f64) -> Float<'a> {
    x.constants().pi.iter().fold(x, |rest, part| multiple.fnma(fraction * part, rest))
}

/// An infinity needs no mending: its inline result is a NaN.
fn is_too_large(x: Float) -> Bool {
    x.abs().nan_if_infinite().gt(x.format().pick(131_072.0, 1e12))
}

/// `count` holds a whole number in its low bits.
fn negate_if_odd<'a>(x: Float<'a>, count: Float<'a>) -> Float<'a> {
    (x.bits() ^ (count.bits() << (x.format().bits - 1))).float()
}

fn sin_near_zero(r: Float) -> Float {
    let square = r * r;
    // The polynomial is negative, so only a cube of +0 lets the sum keep an `r` of -0.
    r.fma(square, 0.0).fma(square.polynomial(&r.constants().sin[1..]), r)
}
