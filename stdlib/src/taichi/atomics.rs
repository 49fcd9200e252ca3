//! `ti.atomic_*`. Each takes a variable or a cell itself, and gives its old value.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::{Interp, Result};
use fajin_vm::bytecode::AtomicOp;

pub const FUNCTIONS: &[Native] = &[
    Native::new("atomic_add", |interp, args| update(interp, args, AtomicOp::Add, false)).taking_places(),
    Native::new("atomic_sub", |interp, args| update(interp, args, AtomicOp::Add, true)).taking_places(),
    Native::new("atomic_mul", |interp, args| update(interp, args, AtomicOp::Mul, false)).taking_places(),
    Native::new("atomic_min", |interp, args| update(interp, args, AtomicOp::Min, false)).taking_places(),
    Native::new("atomic_max", |interp, args| update(interp, args, AtomicOp::Max, false)).taking_places(),
    Native::new("atomic_and", |interp, args| update(interp, args, AtomicOp::And, false)).taking_places(),
    Native::new("atomic_or", |interp, args| update(interp, args, AtomicOp::Or, false)).taking_places(),
    Native::new("atomic_xor", |interp, args| update(interp, args, AtomicOp::Xor, false)).taking_places(),
];

fn update(interp: &mut Interp, args: Args, op: AtomicOp, negated: bool) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    let ([target, operand], []) = args.bind(["x", "y"], [])?;
    let operand = interp.load(operand.clone())?;
    interp.atomic(op, negated, target, &operand)
}
