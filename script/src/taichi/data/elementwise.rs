//! Operations that apply to each entry of a vector or a matrix.

use super::Matrix;
use crate::python::eval::Values;
use crate::python::value::Value;
use crate::syntax::Operator;
use crate::{Interp, Result, bail};

impl Interp {
    /// Applies an operation on scalars to each entry. A scalar operand goes with every entry of the others.
    pub fn elementwise<const N: usize>(
        &mut self,
        operands: [&Value; N],
        mut operation: impl FnMut(&mut Self, [&Value; N]) -> Result<Value>,
    ) -> Result<Value> {
        let (mut shape, mut columns) = (None, [const { None }; N]);
        for (column, operand) in columns.iter_mut().zip(operands) {
            let Some((found, entries)) = Matrix::parts_of(operand)? else { continue };
            if let Some(first) = shape.replace(found).filter(|&first| first != found) {
                bail!(TypeError, "the shapes do not match: a {first} and a {found}");
            }
            *column = Some(Matrix::new(self, found, entries)?.entries());
        }
        let Some(shape) = shape else { return operation(self, operands) };
        Matrix::from_fn(self, shape, |interp, row, column| {
            let position = row * shape.columns() + column;
            operation(interp, std::array::from_fn(|n| columns[n].as_ref().map_or(operands[n], |all| &all[position])))
        })
    }
}

/// An operator on entries of matrices. Where Python's floats raise an error, these give infinity or NaN as NumPy's do.
pub fn on_entries(interp: &mut Interp, op: Operator, a: &Value, b: &Value) -> Result<Value> {
    let is_real = op == Operator::Div || a.is_float() || b.is_float();
    if !(is_real && a.is_number() && b.is_number()) {
        return interp.binary(op, a, b);
    }
    match (op, a.as_float()?, b.as_float()?) {
        (Operator::Div | Operator::FloorDiv, a, zero @ 0.0) => Ok((a / zero).into()),
        (Operator::Mod, _, 0.0) => Ok(f64::NAN.into()),
        (Operator::Pow, base, exponent) => Ok(libm::pow(base, exponent).into()),
        _ => interp.binary(op, a, b),
    }
}

/// A short cut for the commonest arithmetic outside kernels: a small matrix of floats, with another or with a number.
///
/// It gives what [`Interp::elementwise`] does with [`on_entries`], but calls the evaluator for no entry. None leaves the
/// operation to those.
pub fn on_floats(op: Operator, left: &Value, right: &Value) -> Option<Value> {
    let shape = match (left, right) {
        (Value::Matrix(a), Value::Matrix(b)) if a.shape == b.shape => a.shape,
        (Value::Matrix(matrix), Value::Float(_) | Value::Int(_))
        | (Value::Float(_) | Value::Int(_), Value::Matrix(matrix)) => matrix.shape,
        _ => return None,
    };
    let mut room = [[0.0; 16]; 2];
    for (floats, operand) in room.iter_mut().zip([left, right]) {
        match operand {
            Value::Matrix(matrix) => matrix.copy_floats(floats.get_mut(..shape.count())?)?,
            number => floats.fill(number.as_float().ok()?),
        }
    }
    let mut entries = Values::new();
    for (a, b) in room[0].iter().zip(&room[1]).take(shape.count()) {
        entries.push(Value::Float(match op {
            Operator::Add => a + b,
            Operator::Sub => a - b,
            Operator::Mul => a * b,
            Operator::Div => a / b,
            _ => return None,
        }));
    }
    Some(Matrix::of_one_type(shape, entries).into())
}
