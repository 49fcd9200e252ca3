//! The entry points of `elimination.py`, for matrices that are too large to expand by cofactors.

use fajin_vm::ScalarType;

use super::{Matrix, Shape};
use crate::python::value::{Native, Value};
use crate::taichi::stage;
use crate::{Interp, Library, Result};

pub(crate) static ELIMINATION: Library = Library {
    name: "_elimination",
    define: |_, module| {
        const NAMES: &[Native] = &[Native::new("pyfunc", |interp, args| stage::func(interp, args, true))];
        module.add(NAMES);
        module.set("static", Value::Native(&stage::STATIC));
    },
    source: Some(|| include_str!("elimination.py").into()),
};

pub(super) fn determinant(interp: &mut Interp, shape: Shape, entries: &[Value]) -> Result<Value> {
    // It is a copy, since at module scope the functions change their arguments.
    let matrix = Matrix::new(interp, shape, entries.into())?;
    match float_type(interp, &matrix) {
        Some(ty) => interp.cast(&Value::Int(1), ty).and_then(|one| run(interp, "determinant", &[matrix.into(), one])),
        None => run(interp, "integer_determinant", &[matrix.into()]),
    }
}

pub(super) fn inverse(interp: &mut Interp, shape: Shape, entries: &[Value]) -> Result<Value> {
    let matrix = Matrix::new(interp, shape, entries.into())?;
    let ty = float_type(interp, &matrix).unwrap_or(default_float(interp));
    let identity = Matrix::from_fn(interp, shape, |interp, row, column| interp.cast(&(row == column).into(), ty))?;
    interp.cast(&matrix.into(), ty).and_then(|matrix| run(interp, "solve", &[matrix, identity]))
}

/// None for a matrix of integers.
fn float_type(interp: &Interp, matrix: &Matrix) -> Option<ScalarType> {
    match &matrix.entries()[0] {
        Value::Staged(entry) => entry.ty.is_float().then_some(entry.ty),
        entry => entry.is_float().then(|| default_float(interp)),
    }
}

fn default_float(interp: &Interp) -> ScalarType {
    if interp.is_staging() { interp.taichi.settings.default_float } else { ScalarType::F64 }
}

fn run(interp: &mut Interp, name: &str, operands: &[Value]) -> Result<Value> {
    let library = Value::Module(interp.import(ELIMINATION.name)?);
    interp.with_serial_loop(|interp| interp.call_method(&library, name, operands))
}
