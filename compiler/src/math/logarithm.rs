//! The natural logarithm, at working precision and, for `pow`, with about a dozen more bits.
//!
//! With x = 2ᵉ m and u = 2(m - 1)/(m + 1), ln(x) = e ln(2) + u + u³/12 + u⁵/80 + …

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::formula::Float;

pub fn log(x: Float) -> Float {
    let (e, m) = decompose(x);
    let u = (m - 1.0) / m.fma(0.5, 0.5);
    let ordinary = e.fma(LN_2, u.odd_polynomial(u * u, x.constants().log));
    x.lt(0.0).select(f64::NAN, mend_extremes(x, ordinary))
}

/// The logarithm of a positive finite `x` as the sum of a head and a much smaller tail. Both are finite for any `x`.
pub fn extended_log(x: Float) -> (Float, Float) {
    const TWELFTH: f64 = 1.0 / 12.0;
    let constants = x.constants();
    let (e, m) = decompose(x);

    let (f, reciprocal) = (m - 1.0, 1.0 / m.fma(0.5, 0.5));
    let u = f * reciprocal;
    let u_error = u.fnma(f * 0.5, f - u) * reciprocal;
    let square = u * u;
    let cube = square * u;
    let cube_error = u.fms(u, square).fma(u, square.fms(u, cube));

    let [ln2_head, ln2_tail] = constants.ln2;
    let linear = e.fma(ln2_head, u);
    let linear_error = e.fms(ln2_head, linear) + u;
    let head = cube.fma(TWELFTH, linear);
    let head_error = cube.fma(TWELFTH, linear - head);

    let errors = cube_error.fma(TWELFTH, linear_error + head_error);
    let errors = u_error.fma(square.polynomial(constants.log_slope), errors);
    (head, cube.fma(square.polynomial(constants.log_tail), e.fma(ln2_tail, errors)))
}

/// Replaces `ordinary`, the logarithm as computed, where `x` is zero, infinity or a NaN.
pub fn mend_extremes<'a>(x: Float<'a>, ordinary: Float<'a>) -> Float<'a> {
    // The difference is below the logarithm of every finite `x`, and `max` prefers it when it is a NaN.
    x.eq(0.0).select(f64::NEG_INFINITY, ordinary.max(x - x.format().largest))
}

/// `e` and `m` such that x = 2ᵉ m and √½ ≤ m < √2.
fn decompose(x: Float) -> (Float, Float) {
    let format = x.format();
    let subnormal = x.lt(format.smallest_normal);
    let normal = x * subnormal.select(format.whole(), 1.0);
    // The offset makes the exponent field step at √2 instead of 2.
    let lowest = format.word(FRAC_1_SQRT_2);
    let shifted = normal.bits() + (format.word(1.0) - lowest);
    let m = ((shifted & ((1 << format.fraction_bits) - 1)) + lowest).float();
    let biased = ((shifted >> format.fraction_bits) | format.word(format.whole())).float();
    let bias = format.whole() + format.bias;
    (biased - subnormal.select(bias + format.fraction_bits as f64, bias), m)
}
