//! `asin`, `acos` and `atan2`. Each works on magnitudes and restores the quadrant at the end.

use std::f64::consts::{FRAC_PI_2, PI};

use super::formula::Float;

pub fn asin(x: Float) -> Float {
    // Above ½, asin(x) = π/2 - 2 asin(√((1 - x)/2)).
    let size = x.abs();
    let steep = size.gt(0.5);
    let reflected = size.fnma(0.5, 0.5);
    let square = reflected.min(x * x);
    let angle = steep.select(reflected.sqrt(), size).odd_polynomial(square, x.constants().asin);
    steep.select(angle.fnma(2.0, FRAC_PI_2), angle).with_sign_of(x)
}

pub fn acos(x: Float) -> Float {
    let size = x.abs();
    let (root, factor) = ((1.0 - size).sqrt(), size.polynomial(x.constants().acos));
    x.lt(0.0).select(root.fnma(factor, PI), root * factor)
}

pub fn atan2<'a>(y: Float<'a>, x: Float<'a>) -> Float<'a> {
    let (rise, run) = (y.abs(), x.abs());
    let smallest = x.format().smallest_normal / x.format().whole();
    // In this order of operands a NaN reaches one side of the quotient. Two zeros give 0, and two infinities 1.
    let (short, long) = (run.min(rise), x.constant(smallest).max(rise.max(run)));
    let slope = short.eq(long).select(1.0, short / long);
    let octant = slope.odd_polynomial(slope * slope, x.constants().atan);
    let quadrant = run.lt(rise).select(FRAC_PI_2 - octant, octant);
    x.bits().lt(0).select(PI - quadrant, quadrant).with_sign_of(y)
}
