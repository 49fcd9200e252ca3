//! The elementary functions, as straight-line sequences of primitive ops, so that every tier gives the same bits.
//!
//! Each is within 4 ulp over its whole domain and has C99's special values. One formula serves `f32` and `f64`:
//! only the constants differ, and no formula leaves its width.

mod constants;
mod exponential;
mod formula;
mod inverse_trig;
mod logarithm;
mod power;
#[cfg(test)]
mod tests;
mod trig;

use fajin_vm::bytecode::{Op, Ty};

use formula::Formula;

/// Where the ops of a function go.
pub(crate) trait Emit {
    type Value: Copy;
    /// `word` is as [`Op::evaluate`] takes it.
    fn constant(&mut self, ty: Ty, word: u64) -> Self::Value;
    fn compute(&mut self, op: Op, operands: &[Self::Value]) -> Self::Value;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Tanh,
    Exp,
    Log,
    Pow,
    Atan2,
}

/// `ty` is `F32` or `F64`; `Pow` takes `[base, exponent]` and `Atan2` takes `[y, x]`.
pub(crate) fn expand<E: Emit>(emit: &mut E, function: Function, ty: Ty, operands: &[E::Value]) -> E::Value {
    let formula = Formula::new(ty);
    let first = formula.operand(0);
    let result = match function {
        Function::Sin => trig::sin(first),
        Function::Cos => trig::cos(first),
        Function::Tan => trig::tan(first),
        Function::Asin => inverse_trig::asin(first),
        Function::Acos => inverse_trig::acos(first),
        Function::Tanh => exponential::tanh(first),
        Function::Exp => exponential::exp(first),
        Function::Log => logarithm::log(first),
        Function::Pow => power::pow(first, formula.operand(1)),
        Function::Atan2 => inverse_trig::atan2(first, formula.operand(1)),
    };
    result.emit(emit, operands)
}
