//! `ti.atomic_*`. Each takes a variable or a cell itself, and gives its old value.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::{Interp, Result};
use fajin_vm::bytecode::AtomicOp;

pub const FUNCTIONS: &[Native] = &[
    Native::new("atomic_add", |interp, args| update(interp, args, AtomicOp::Add, false))
        .with_doc("atomic_add(x, y)\nAdds `y` to the variable or cell `x`, and gives its old value.")
        .taking_places(),
    Native::new("atomic_sub", |interp, args| update(interp, args, AtomicOp::Add, true))
        .with_doc("atomic_sub(x, y)\nSubtracts `y` from the variable or cell `x`, and gives its old value.")
        .taking_places(),
    Native::new("atomic_mul", |interp, args| update(interp, args, AtomicOp::Mul, false))
        .with_doc("atomic_mul(x, y)\nMultiplies the variable or cell `x` by `y`, and gives its old value.")
        .taking_places(),
    Native::new("atomic_min", |interp, args| update(interp, args, AtomicOp::Min, false))
        .with_doc("atomic_min(x, y)\nLowers the variable or cell `x` to `y`, and gives its old value.")
        .taking_places(),
    Native::new("atomic_max", |interp, args| update(interp, args, AtomicOp::Max, false))
        .with_doc("atomic_max(x, y)\nRaises the variable or cell `x` to `y`, and gives its old value.")
        .taking_places(),
    Native::new("atomic_and", |interp, args| update(interp, args, AtomicOp::And, false))
        .with_doc("atomic_and(x, y)\n`x &= y`, giving the old value.")
        .taking_places(),
    Native::new("atomic_or", |interp, args| update(interp, args, AtomicOp::Or, false))
        .with_doc("atomic_or(x, y)\n`x |= y`, giving the old value.")
        .taking_places(),
    Native::new("atomic_xor", |interp, args| update(interp, args, AtomicOp::Xor, false))
        .with_doc("atomic_xor(x, y)\n`x ^= y`, giving the old value.")
        .taking_places(),
    Native::new("atomic_exchange", |interp, args| {
        let ([target, value], []) = args.bind(["x", "y"], [])?;
        exchange(interp, args, target, None, value)
    })
    .with_doc("atomic_exchange(x, y)\nSets the variable or cell `x` to `y`, and gives its old value.")
    .taking_places(),
    Native::new("atomic_cas", |interp, args| {
        let ([target, expected, value], []) = args.bind(["x", "expected", "desired"], [])?;
        exchange(interp, args, target, Some(expected), value)
    })
    .with_doc(
        "atomic_cas(x, expected, desired)\nSets `x` to `desired` if it equals `expected`, and gives its old value.",
    )
    .taking_places(),
];

fn update(interp: &mut Interp, args: Args, op: AtomicOp, negated: bool) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    let ([target, operand], []) = args.bind(["x", "y"], [])?;
    let operand = interp.load(operand.clone())?;
    interp.atomic(op, negated, target, &operand)
}

fn exchange(interp: &mut Interp, args: Args, target: &Value, expected: Option<&Value>, value: &Value) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    let expected = expected.map(|expected| interp.load(expected.clone())).transpose()?;
    let value = interp.load(value.clone())?;
    interp.exchange(target, expected.as_ref(), &value)
}
