//! `exp` and `tanh`: a power of two, built in the exponent field, and a polynomial for what remains.

use std::f64::consts::{LN_2, LOG2_E};

use super::formula::{Bits, Float};

pub fn exp(x: Float) -> Float {
    // exp(x) = exp(r) · 2ⁿ · 2ⁿ. Two factors reach the subnormals and infinity with a single rounding.
    let format = x.format();
    let x = x.clamp(2.0 * format.bias * LN_2);
    let rounder = format.rounder() + format.bias;
    let biased = x.fma(LOG2_E / 2.0, rounder);
    let n = biased - rounder;
    let r = x.constants().ln2.iter().fold(x, |rest, part| n.fnma(2.0 * part, rest));
    let scale = power_of_two(biased.bits());
    r.polynomial(x.constants().exp) * scale * scale
}

pub fn tanh(x: Float) -> Float {
    // With x = n ln(2)/2 + r and g = r/(1 - exp(-2r)), tanh(x) = ((2ⁿ - 1) g + r) / ((2ⁿ + 1) g - r).
    let format = x.format();
    let x = x.clamp(20.0);
    let rounder = format.rounder() + format.bias;
    let biased = x.fma(2.0 * LOG2_E, rounder);
    // One part of ln(2) is enough: the curve flattens faster than the error grows.
    let r = (biased - rounder).fnma(LN_2 / 2.0, x);
    let g = r.fma(0.5, (r * r).polynomial(x.constants().coth));
    let scale = power_of_two(biased.bits());
    (1.0 - scale).fnma(g, r) / (scale + 1.0).fms(g, r)
}

/// The float whose exponent field is the low bits of `biased`.
pub fn power_of_two(biased: Bits) -> Float {
    (biased << biased.format().fraction_bits).float()
}
