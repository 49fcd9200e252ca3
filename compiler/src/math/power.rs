//! `pow`, as exp(y ln|x|). The product magnifies the logarithm's error, so that comes in two words.
//!
//! Each special case is a conjunction of tests on one operand, so that a constant operand folds most of them away.

use std::f64::consts::{LN_2, LOG2_E};

use super::exponential::power_of_two;
use super::formula::Float;
use super::logarithm::{extended_log, mend_extremes};

pub fn pow<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    let magnitude = positive_pow(x.abs(), y);
    let (fractional, half) = (y.trunc().ne(y), y * 0.5);
    let odd = half.trunc().ne(half).and_not(fractional);
    let signed = (odd & x.bits().lt(0)).select(-magnitude, magnitude);
    let complex = fractional & x.nan_if_infinite().lt(0.0);
    let one = y.eq(0.0) | (y.ne(y) & x.eq(1.0));
    one.select(1.0, complex.select(f64::NAN, signed))
}

fn positive_pow<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    let format = x.format();
    // At this size an exponent takes every base but one out of range, as infinity does.
    let y = y.clamp(4.0 * format.bias * format.whole());
    let (head, tail) = extended_log(x);

    // The result is 2ⁿ exp(r). Unlike in `exp`, n may be odd, so that a power of two has r = 0 and is exact.
    let estimate = (y * mend_extremes(x, head + tail)).clamp(2.0 * format.bias * LN_2);
    let rounder = format.rounder() + 2.0 * format.bias;
    let biased = estimate.fma(LOG2_E, rounder);
    let n = biased - rounder;
    let [ln2_head, ln2_tail] = x.constants().ln2;
    let r = n.fnma(ln2_tail, y.fma(tail, y.fms(head, n * ln2_head)));

    // Where n was limited, it alone gives zero or infinity, provided that exp(r) is positive and finite.
    let growth = r.clamp(1.0).polynomial(x.constants().exp_narrow);
    let biased = biased.bits();
    let half = biased >> 1;
    growth * power_of_two(half) * power_of_two(biased - half)
}
