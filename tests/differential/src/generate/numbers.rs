//! The values of constants, arguments and cells.

use fajin_vm::{Scalar, ScalarType};
use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub enum Flavour {
    /// Whole numbers from -8 to 8.
    Small,
    Ordinary,
    /// Ordinary, with some edge values.
    Mixed,
    Edge,
}

impl Flavour {
    pub const ALL: [Self; 4] = [Self::Small, Self::Ordinary, Self::Mixed, Self::Edge];

    pub fn draw(self, ty: ScalarType, rng: &mut Rng) -> Scalar {
        match self {
            _ if ty == ScalarType::U1 => Scalar::from_int(ty, rng.bool().into()),
            Self::Small => Scalar::from_int(ty, rng.i8(-8..=8).into()),
            Self::Ordinary if ty.is_float() => Scalar::from_float(ty, (rng.f64() - 0.3) * f64::from(1 << rng.u8(..8))),
            Self::Ordinary => Scalar::from_int(ty, (rng.i64(..) >> rng.u32(64 - ty.bits()..64)).into()),
            Self::Mixed => if rng.u8(..6) == 0 { Self::Edge } else { Self::Ordinary }.draw(ty, rng),
            Self::Edge => edge(ty, rng),
        }
    }
}

fn edge(ty: ScalarType, rng: &mut Rng) -> Scalar {
    let sign = rng.u64(..2) << (ty.bits() - 1);
    let near = |bits: u64, rng: &mut Rng| Scalar::from_memory(ty, bits.wrapping_add_signed(rng.i64(-1..=1)) ^ sign);
    if !ty.is_float() {
        let power = if rng.bool() { 0 } else { 1 << rng.u32(..ty.bits()) };
        // Just above half of a float's last place, where rounding twice goes wrong.
        let tie = 1 << (ty.bits() - 2) | 1 << (ty.bits() - 2).saturating_sub(if rng.bool() { 24 } else { 53 });
        return near(if rng.u8(..8) == 0 { tie } else { power }, rng);
    }
    let landmarks = [0.0, 0.0, 0.5, 1.0, 2.5, 65520.0, f64::INFINITY, f64::INFINITY, std::f64::consts::FRAC_PI_2, 88.7];
    // Where floats turn subnormal, run out of fraction bits, and overflow each integer type.
    let exponents = [-1022, -149, -126, -24, -14, 7, 15, 23, 24, 31, 32, 52, 53, 63, 64, 127];
    let landmark = match rng.u8(..8) {
        0 => return Scalar::from_memory(ty, rng.u64(..)),
        1..5 => landmarks[rng.usize(..landmarks.len())],
        _ => 2f64.powi(exponents[rng.usize(..exponents.len())]),
    };
    near(Scalar::from_float(ty, landmark).memory_bits(), rng)
}

pub fn literal(scalar: Scalar) -> String {
    match scalar.ty() {
        ScalarType::I32 => scalar.to_int().to_string(),
        ty if !ty.is_float() => format!("ti.{ty}({})", scalar.to_int()),
        ty if scalar.to_float().is_finite() => format!("ti.{ty}({:?})", scalar.to_float()),
        ty => format!("ti.{ty}(float('{}'))", scalar.to_float()),
    }
}
