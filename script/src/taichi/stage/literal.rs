//! Literals that meet a declared type: that of a variable, a parameter or a cell.

use fajin_compiler as ir;
use fajin_vm::ScalarType;

use crate::python::value::Value;
use crate::{Interp, Result};

impl Interp {
    /// Stages a scalar that is about to be cast to `ty`. A literal that the type can hold has it from the start, so
    /// it need not fit the default type, and is not rounded to that.
    pub(super) fn stage_for_type(&mut self, value: &Value, ty: ScalarType) -> Result<ir::Value> {
        let fits = value.is_number() && (ty.is_float() || holds(ty, &value.untyped()));
        if fits {
            self.cast_exactly(value, ty).and_then(|typed| self.stage_scalar(&typed))
        } else {
            self.stage_scalar(value)
        }
    }
}

/// Whether a number is an integer in the range of an integer type.
pub(super) fn holds(ty: ScalarType, number: &Value) -> bool {
    number.to_scalar(ty).is_ok_and(|wrapped| Value::from(wrapped).is(number))
}
