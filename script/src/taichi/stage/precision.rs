//! Warns of a store that may lose precision, as `s = 0; s += x[i]` does.

use fajin_compiler as ir;
use fajin_vm::ScalarType;

use crate::Interp;

const IN_A_VARIABLE: &str = "a variable keeps the type of its first value: start it with one such as `0.0` or \
    `ti.f64(0.0)`, or cast this value with `ti.cast`";
const IN_A_CELL: &str = "if that is meant, cast the value with `ti.cast`";

impl Interp {
    /// For a value that is about to be cast to `to` and stored.
    pub(super) fn check_precision(&mut self, value: ir::Value, to: ScalarType, is_variable: bool) {
        let builder = self.builder();
        let from = builder.type_of(value);
        let may_lose = match builder.as_constant(value) {
            _ if from == to => false,
            // A literal is rounded wherever it goes.
            Some(constant) => !to.is_float() && constant.cast(to).cast(from) != constant,
            None if from.is_float() != to.is_float() => from.is_float(),
            // Cells of 8 or 16 bits are chosen to save memory, and every operation on them gives something wider.
            None if !is_variable && from.bits() < 64 => false,
            None => to.bits() < from.bits() && (from.is_float() || !builder.seems_to_fit(value, to)),
        };
        if may_lose && self.python.here.as_ref().is_some_and(|(code, _)| !code.source.is_library) {
            let (holder, help) = if is_variable { ("variable", IN_A_VARIABLE) } else { ("cell", IN_A_CELL) };
            self.warn_while_staging(&format!("storing {from} in a {holder} of {to} may lose precision"), help);
        }
    }
}
