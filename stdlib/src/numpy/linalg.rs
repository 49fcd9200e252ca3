//! Products of matrices, and dense linear systems.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::{promote, shape_text, to_view};
use fajin_script::{Interp, Result, bail};
use fajin_vm::ScalarType::{F16, F32, F64, I64};
use fajin_vm::bulk::Order;
use fajin_vm::storage::View;
use nalgebra::DMatrix;

use super::array::{NumpyArray, array, common_shape, to_array};
use super::ufunc::with_out;

pub const PRODUCTS: &[Native] = &[Native::new("matmul", |interp, args| {
    let ([left, right], [out]) = args.bind(["x1", "x2"], ["out"])?;
    let [left, right] = [to_array(interp, left, None)?, to_array(interp, right, None)?];
    matmul(interp, [&left, &right]).and_then(|product| with_out(interp, product, out))
})];

pub const FUNCTIONS: &[Native] = &[Native::new("_eliminate", eliminate)];

/// Multiplies the last two axes, and broadcasts the others. An array with one axis is a row or a column.
pub fn matmul(interp: &mut Interp, operands @ [left, right]: [&NumpyArray; 2]) -> Result<Value> {
    if left.imaginary.is_some() || right.imaginary.is_some() {
        return super::call(interp, "_complex_product", &operands.map(|operand| operand.clone().into()));
    }
    let (left, right) = (&left.view, &right.view);
    let (left_rank, right_rank, ty) = (left.shape().len(), right.shape().len(), promote(left.ty(), right.ty()));
    let working = match ty {
        F16 | F32 => F32,
        F64 => F64,
        _ => I64,
    };
    let mut cast =
        |view: &View| if view.ty() == working { Ok(view.clone()) } else { interp.packed_copy(view, working) };
    let a = cast(left).map(|a| if left_rank == 1 { a.with_axis(0) } else { a })?;
    let b = cast(right).map(|b| if right_rank == 1 { b.with_axis(1) } else { b })?;
    let (batch, rows, inner, columns) = match (a.shape().split_last_chunk(), b.shape().split_last_chunk()) {
        (Some((a_batch, &[rows, inner])), Some((b_batch, &[height, columns]))) if inner == height => {
            (common_shape([a_batch, b_batch].into_iter())?, rows, inner, columns)
        }
        _ => bail!(ValueError, "shapes {} and {} not aligned", shape_text(left.shape()), shape_text(right.shape())),
    };
    let shape = |last: [usize; 2]| batch.iter().copied().chain(last).collect::<Order>();
    let spread = |view: &View, last| view.broadcast_to(&shape(last)).expect("the batch is their common shape");
    let mut product = interp.unset(working, &shape([rows, columns]))?;
    interp.bulk(|runtime| {
        runtime.multiply_matrices(&product, &spread(&a, [rows, inner]), &spread(&b, [inner, columns]))
    })?;
    for (rank, axis) in [(right_rank, batch.len() + 1), (left_rank, batch.len())] {
        product = if rank == 1 { product.picked(axis, 0) } else { product };
    }
    NumpyArray::from(if ty == working { product } else { interp.packed_copy(&product, ty)? }).or_scalar(interp)
}

/// Takes square matrices, and columns of right-hand sides or `None` for the identity. Gives the determinants, and the
/// solutions unless a matrix is singular.
fn eliminate(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([squares], [sides]) = args.bind(["a"], ["b"])?;
    let squares = to_view(interp, squares, Some(F64))?;
    let sides = sides.map(|sides| to_view(interp, sides, Some(F64))).transpose()?;
    let shapes = [squares.shape(), sides.as_ref().unwrap_or(&squares).shape()];
    let (batch, size, count) = match shapes.map(<[_]>::split_last_chunk) {
        [Some((own, &[size, width])), Some((other, &[height, count]))] if [width, height] == [size; 2] => {
            (common_shape([own, other].into_iter())?, size, count)
        }
        _ => bail!(ValueError, "shapes {} and {} not aligned", shape_text(shapes[0]), shape_text(shapes[1])),
    };
    let shape = |columns| Order::from_iter(batch.iter().copied().chain([size, columns]));
    let (determinants, solutions) = (interp.zeros(F64, &batch)?, interp.zeros(F64, &shape(count))?);
    let order = Order::from_iter((0..batch.len()).chain([batch.len() + 1, batch.len()]));
    let by_columns =
        |view: &View, columns| view.broadcast_to(&shape(columns)).expect("the batch is common").permuted(&order);
    let (squares, sides) = (by_columns(&squares, size), sides.map(|sides| by_columns(&sides, count)));
    interp.reserve::<[f64; 2]>(size * (size + count))?;
    let (mut system, mut is_singular, solved) = (DMatrix::zeros(size, size + count), false, solutions.permuted(&order));
    for number in 0..determinants.len() {
        let (square, rest) = system.as_mut_slice().split_at_mut(size * size);
        squares.read_bytes(number * square.len(), bytemuck::cast_slice_mut(square))?;
        match &sides {
            Some(sides) => sides.read_bytes(number * rest.len(), bytemuck::cast_slice_mut(rest))?,
            None => system.columns_range_mut(size..).fill_with_identity(),
        }
        let determinant = solve_in_place(interp, &mut system)?;
        is_singular |= determinant.is_none();
        determinants.write_bytes(number, &determinant.unwrap_or_default().to_ne_bytes())?;
        solved.write_bytes(number * size * count, bytemuck::cast_slice(&system.as_slice()[size * size..]))?;
    }
    Ok(Value::tuple([array(determinants), if is_singular { Value::None } else { array(solutions) }]))
}

/// The library cannot be interrupted, and is quickest on products, so it gets this many columns at a time.
const PANEL: usize = 24;

/// Leaves the solutions in the columns after the square. Gives the determinant, or none if a pivot is zero.
fn solve_in_place(interp: &Interp, system: &mut DMatrix<f64>) -> Result<Option<f64>> {
    let (size, mut determinant) = (system.nrows(), 1.0);
    let panels = (0..size).step_by(PANEL).map(|first| first..size.min(first + PANEL));
    interp.poll_stop()?;
    for own in panels.clone() {
        let (mut panel, mut rest) = system.columns_range_pair_mut(own.clone(), own.end..);
        let (pivots, lower, upper) = panel.rows_range(own.start..).clone_owned().lu().unpack();
        if upper.diagonal().iter().any(|&pivot| pivot == 0.0) {
            return Ok(None);
        }
        determinant *= pivots.determinant::<f64>() * upper.diagonal().product();
        panel.rows_range_mut(own.clone()).copy_from(&upper);
        pivots.permute_rows(&mut rest.rows_range_mut(own.start..));
        let (mut top, mut below) = rest.rows_range_pair_mut(own.clone(), own.end..);
        lower.rows_range(..own.len()).solve_lower_triangular_with_diag_mut(&mut top, 1.0);
        below.gemm(-1.0, &lower.rows_range(own.len()..), &top, 1.0);
        interp.poll_stop()?;
    }
    for own in panels.rev() {
        let (panel, mut sides) = system.columns_range_pair_mut(own.clone(), size..);
        let (mut above, mut solved) = sides.rows_range_pair_mut(..own.start, own.clone());
        panel.rows_range(own.clone()).solve_upper_triangular_mut(&mut solved);
        above.gemm(-1.0, &panel.rows_range(..own.start), &solved, 1.0);
        interp.poll_stop()?;
    }
    Ok(Some(determinant))
}
