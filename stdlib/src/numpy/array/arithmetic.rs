//! Operations cell by cell, with NumPy's broadcasting and promotion, and the matrix product.

use std::cmp::Ordering;

use fajin_script::python::modulo;
use fajin_script::python::value::Value;
use fajin_script::taichi::views::{cells, default_type, dtype_name, from_cells, promote, shape_text, to_view};
use fajin_script::{Comparison, Interp, Operator, Result, bail};
use fajin_vm::ScalarType::{F16, F64, I8, U1};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};
use num_integer::Integer;

use super::index::{assign, common_shape};
use super::{array, map_cells, zip_cells};

/// Booleans, then integers, then floats.
fn kind(ty: ScalarType) -> u8 {
    u8::from(ty != U1) + u8::from(ty.is_float())
}

/// Two operands as arrays of one type, which `widen` may change. A Python number takes the array's type if it can.
pub fn unify(interp: &mut Interp, operands: [&Value; 2], widen: fn(ScalarType) -> ScalarType) -> Result<[View; 2]> {
    let mut as_array = |value: &Value| {
        if value.is_number() { Ok(value.clone()) } else { to_view(interp, value, None).map(array) }
    };
    let [a, b] = [as_array(operands[0])?, as_array(operands[1])?];
    let type_of = |value: &Value| value.view().map_or(default_type(value), View::ty);
    let yields_to = |number: &Value, array: &Value| {
        number.is_number() && !array.is_number() && kind(type_of(number)) <= kind(type_of(array))
    };
    let ty = match (yields_to(&a, &b), yields_to(&b, &a)) {
        (true, _) => type_of(&b),
        (_, true) => type_of(&a),
        _ => promote(type_of(&a), type_of(&b)),
    };
    Ok([to_view(interp, &a, Some(widen(ty)))?, to_view(interp, &b, Some(widen(ty)))?])
}

/// The type in which a function of floats, such as `sin`, takes values of this type.
pub fn real_type(ty: ScalarType) -> ScalarType {
    promote(ty, F16)
}

pub(super) fn binary(interp: &mut Interp, op: Operator, left: &Value, right: &Value) -> Result<View> {
    use Operator::*;
    let widen: fn(ScalarType) -> ScalarType = match op {
        Div => |ty| if ty.is_float() { ty } else { F64 },
        FloorDiv | Mod | Pow | Shl | Shr => |ty| promote(ty, if ty == U1 { I8 } else { ty }),
        _ => |ty| ty,
    };
    let operands = unify(interp, [left, right], widen)?;
    let ty = operands[0].ty();
    match op {
        MatMul => return matmul(interp, operands),
        Shl | Shr | And | Or | Xor if ty.is_float() => {
            bail!(TypeError, "the operator {} does not take arrays of {}", op.symbol(), dtype_name(ty))
        }
        Sub if ty == U1 => bail!(TypeError, "boolean arrays cannot be subtracted; use the operator ^"),
        Pow if ty.is_signed() && cells(interp, &operands[1])?.iter().any(|exponent| exponent.to_int() < 0) => {
            bail!(ValueError, "Integers to negative integer powers are not allowed.")
        }
        _ => {}
    }
    zip_cells(interp, ty, &operands, |a, b| apply(op, a, b))
}

/// For cells of one type that the operator takes. Integers wrap, and give zero when divided by zero.
pub(super) fn apply(op: Operator, a: Scalar, b: Scalar) -> Scalar {
    use Operator::*;
    let ty = a.ty();
    if ty.is_float() {
        let (a, b) = (a.to_float(), b.to_float());
        let result = match op {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            FloorDiv if b != 0.0 => ((a - modulo(a, b)) / b).round().copysign(a / b),
            Mod => modulo(a, b),
            Pow if b == 2.0 => a * a,
            Pow => libm::pow(a, b),
            _ => a / b,
        };
        return Scalar::from_float(ty, result);
    }
    let (a, b) = (a.to_int(), b.to_int());
    let shift = if (0..64).contains(&b) { b } else { 64 };
    let result = match op {
        Add => a + b,
        Sub => a - b,
        Mul | MatMul => a.wrapping_mul(b),
        Div | FloorDiv | Mod if b == 0 => 0,
        Div | FloorDiv => Integer::div_floor(&a, &b),
        Mod => a.mod_floor(&b),
        Pow => a
            .wrapping_pow(b as u32)
            .wrapping_mul(a.wrapping_pow((b >> 32) as u32).wrapping_pow(1 << 16).wrapping_pow(1 << 16)),
        Shl => a << shift,
        Shr => a >> shift,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
    };
    Scalar::from_int(ty, result)
}

/// `view op= other`
pub(super) fn update(interp: &mut Interp, op: Operator, view: &View, other: &Value) -> Result<()> {
    let result = binary(interp, op, &array(view.clone()), other)?;
    if kind(result.ty()) > kind(view.ty())
        || (result.ty().is_signed() && !view.ty().is_signed() && !view.ty().is_float())
    {
        let (from, to) = (dtype_name(result.ty()), dtype_name(view.ty()));
        bail!(TypeError, "the result of {}= is {from}, which an array of {to} cannot hold", op.symbol());
    }
    assign(interp, view, &array(result))
}

/// None if either is NaN.
pub(super) fn order(a: Scalar, b: Scalar) -> Option<Ordering> {
    if a.ty().is_float() || b.ty().is_float() {
        a.to_float().partial_cmp(&b.to_float())
    } else {
        Some(a.to_int().cmp(&b.to_int()))
    }
}

/// Whether `new` takes the place of `best` in a search for the least or the greatest. NaN beats everything.
pub fn beats(better: Ordering, new: Scalar, best: Scalar) -> bool {
    order(new, best).map_or(!best.to_float().is_nan(), |found| found == better)
}

pub(super) fn compare(interp: &mut Interp, op: Comparison, left: &Value, right: &Value) -> Result<View> {
    let exact = [to_view(interp, left, None)?, to_view(interp, right, None)?];
    let has_float = exact.iter().any(|view| view.ty().is_float());
    let operands = if has_float { unify(interp, [left, right], |ty| ty)? } else { exact };
    zip_cells(interp, U1, &operands, |a, b| Scalar::from_int(U1, op.holds(order(a, b)).into()))
}

pub(super) fn negative(interp: &Interp, view: &View) -> Result<View> {
    if view.ty() == U1 {
        bail!(TypeError, "a boolean array cannot be negated; use the operator ~");
    }
    map_cells(interp, view.ty(), view, |cell| apply(Operator::Mul, cell, Scalar::from_int(cell.ty(), -1)))
}

pub(super) fn absolute(interp: &Interp, view: &View) -> Result<View> {
    map_cells(interp, view.ty(), view, |cell| match cell.ty() {
        ty if ty.is_float() => Scalar::from_float(ty, cell.to_float().abs()),
        ty => Scalar::from_int(ty, cell.to_int().abs()),
    })
}

pub(super) fn invert(interp: &Interp, view: &View) -> Result<View> {
    if view.ty().is_float() {
        bail!(TypeError, "the operator ~ does not take arrays of {}", dtype_name(view.ty()));
    }
    map_cells(interp, view.ty(), view, |cell| apply(Operator::Xor, cell, Scalar::from_int(cell.ty(), -1)))
}

/// Multiplies the last two axes, and broadcasts the others. An array with one axis is a row or a column.
fn matmul(interp: &Interp, [left, right]: [View; 2]) -> Result<View> {
    let (left_rank, right_rank, ty) = (left.shape().len(), right.shape().len(), left.ty());
    let a = if left_rank == 1 { left.with_axis(0) } else { left.clone() };
    let b = if right_rank == 1 { right.with_axis(1) } else { right.clone() };
    let (batch, rows, inner, columns) = match (a.shape().split_last_chunk(), b.shape().split_last_chunk()) {
        (Some((a_batch, &[rows, inner])), Some((b_batch, &[height, columns]))) if inner == height => {
            (common_shape(&[a_batch, b_batch])?, rows, inner, columns)
        }
        _ => bail!(ValueError, "shapes {} and {} not aligned", shape_text(left.shape()), shape_text(right.shape())),
    };
    let read = |view: &View, last: [usize; 2]| {
        cells(interp, &view.broadcast_to(&[&batch[..], &last].concat()).expect("the batch is their common shape"))
    };
    let (a, b) = (read(&a, [rows, inner])?, read(&b, [inner, columns])?);
    let entry = |at: usize| {
        let (row, first) = (at / columns, at / (rows * columns) * inner * columns + at % columns);
        let products = (0..inner).map(|k| apply(Operator::Mul, a[row * inner + k], b[first + k * columns]));
        products.fold(Scalar::from_int(ty, 0), |sum, product| apply(Operator::Add, sum, product))
    };
    let kept = [(left_rank > 1).then_some(rows), (right_rank > 1).then_some(columns)];
    let shape = Vec::from_iter(batch.iter().copied().chain(kept.into_iter().flatten()));
    from_cells(interp, ty, &shape, (0..).map(entry))
}
