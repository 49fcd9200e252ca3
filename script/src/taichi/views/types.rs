//! The names of the scalar types as arrays have them, and the rule for mixing them.

use fajin_vm::ScalarType::{self, F64, U1};

pub fn dtype_name(ty: ScalarType) -> String {
    match dtype_kind(ty) {
        'b' => "bool".into(),
        'f' => format!("float{}", ty.bits()),
        'i' => format!("int{}", ty.bits()),
        _ => format!("uint{}", ty.bits()),
    }
}

pub fn dtype_kind(ty: ScalarType) -> char {
    match ty {
        U1 => 'b',
        _ if ty.is_float() => 'f',
        _ if ty.is_signed() => 'i',
        _ => 'u',
    }
}

/// The smallest type that holds the values of both, or else `float64`.
pub fn promote(a: ScalarType, b: ScalarType) -> ScalarType {
    if a == b {
        return a;
    }
    let holds = |wide: ScalarType, narrow: ScalarType| match (wide.is_float(), narrow.is_float()) {
        (true, true) => wide.bits() >= narrow.bits(),
        (true, false) => wide.bits() > narrow.bits(),
        (false, true) => false,
        (false, false) => wide.int_range().0 <= narrow.int_range().0 && wide.int_range().1 >= narrow.int_range().1,
    };
    let candidates = ScalarType::ALL.into_iter().filter(|&ty| holds(ty, a) && holds(ty, b));
    candidates.min_by_key(|ty| (ty.is_float(), ty.bits())).unwrap_or(F64)
}
