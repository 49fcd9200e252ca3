//! Linear algebra on small matrices. It is written on the evaluator's operators, so it serves both scopes.

use super::{Matrix, Part, Shape, elimination, on_entries};
use crate::python::eval::Values;
use crate::python::value::{Args, Native, Value};
use crate::syntax::Operator::{self, Add, Div, Mul, Sub};
use crate::syntax::{Comparison, UnaryOperator};
use crate::{Interp, Result, bail};

pub const MATRIX_METHODS: &[Native] = &[
    Native::new("dot", |interp, args| vectors(args).and_then(|(a, b)| dot(interp, &a, &b)))
        .with_doc("dot(other)\nThe inner product of two vectors."),
    Native::new("norm_sqr", |interp, args| only(args).and_then(|a| dot(interp, &a.entries, &a.entries)))
        .with_doc("norm_sqr()\nThe sum of the squares of the entries."),
    Native::new("norm", |interp, args| padded_square(interp, args).and_then(|square| interp.sqrt(&square)))
        .with_doc("norm(eps=0)\nThe square root of `norm_sqr() + eps`."),
    Native::new("norm_inv", |interp, args| padded_square(interp, args).and_then(|square| interp.rsqrt(&square)))
        .with_doc("norm_inv(eps=0)\n`1 / norm(eps)`."),
    Native::new("normalized", normalized).with_doc("normalized(eps=0)\nIt divided by `norm() + eps`."),
    Native::new("cross", cross).with_doc("cross(other)\nThe cross product of two vectors of 2 or 3 entries."),
    Native::new("outer_product", |interp, args| {
        let [a, b] = args.exactly()?;
        let (a, b) = (Operand::of(a)?.entries, Operand::of(b)?.entries);
        Matrix::from_fn(interp, Shape::new(a.len(), Some(b.len()))?, |i, row, column| {
            i.binary(Mul, &a[row], &b[column])
        })
    })
    .with_doc("outer_product(other)\nThe matrix of the products of two vectors' entries."),
    Native::new("transpose", |interp, args| {
        let a = only(args)?;
        let shape = Shape::new(a.shape.flat()?.columns(), Some(a.shape.rows()))?;
        Matrix::from_fn(interp, shape, |_, row, column| Ok(a.at(column, row).clone()))
    })
    .with_doc("transpose()\nIts rows as columns."),
    Native::new("trace", |interp, args| {
        let a = only(args)?;
        fold(interp, Add, &Values::from_iter((0..a.order()?).map(|n| a.at(n, n).clone())))
    })
    .with_doc("trace()\nThe sum of the diagonal."),
    Native::new("determinant", |interp, args| {
        let a = only(args)?;
        let all = Vec::from_iter(0..a.order()?);
        if all.len() > MAX_COFACTOR_ORDER {
            return elimination::determinant(interp, a.shape, &a.entries);
        }
        minor(interp, &a, &all, &all)
    })
    .with_doc("determinant()\nThe determinant of a square matrix."),
    Native::new("inverse", inverse).with_doc("inverse()\nThe inverse of a square matrix."),
    Native::new("sum", |interp, args| fold(interp, Add, &only(args)?.entries))
        .with_doc("sum()\nThe sum of the entries."),
    Native::new("min", |interp, args| extreme(interp, args, Comparison::Lt)).with_doc("min()\nThe least entry."),
    Native::new("max", |interp, args| extreme(interp, args, Comparison::Gt)).with_doc("max()\nThe greatest entry."),
    Native::new("any", |interp, args| interp.combine_truths(Operator::Or, &only(args)?.entries))
        .with_doc("any()\nWhether an entry is not zero."),
    Native::new("all", |interp, args| interp.combine_truths(Operator::And, &only(args)?.entries))
        .with_doc("all()\nWhether no entry is zero."),
    Native::new("cast", |interp, args| {
        let ([matrix, dtype], []) = args.bind(["self", "dtype"], [])?;
        interp.cast(matrix, interp.to_scalar_type(dtype)?)
    })
    .with_doc("cast(dtype)\nConverts each entry."),
    Native::new("fill", fill).with_doc("fill(val) -> None\nSets every entry.").taking_places(),
    Native::new("get_shape", |_, args| Ok(Value::tuple(only(args)?.shape.extents().into_iter().map(Value::from))))
        .with_doc("get_shape() -> tuple[int, ...]\nIts extents."),
    Native::new("to_list", |interp, args| interp.collect(&args.exactly::<1>()?[0]).map(Value::list))
        .with_doc("to_list() -> list[Any]\nIts entries, or a list of each row's."),
    Native::new("to_numpy", super::ndarray::transfer::matrix_to_numpy).with_doc("to_numpy()\nA copy as NumPy's array."),
];

/// Expanding by cofactors takes a factorial number of steps.
const MAX_COFACTOR_ORDER: usize = 4;

struct Operand {
    shape: Shape,
    entries: Values,
}

impl Operand {
    fn of(value: &Value) -> Result<Self> {
        let (shape, entries) = Matrix::parts_of(value)?.ok_or_else(|| value.expected("a vector or matrix"))?;
        Ok(Self { shape, entries })
    }

    fn at(&self, row: usize, column: usize) -> &Value {
        &self.entries[row * self.shape.columns() + column]
    }

    /// The size of a square matrix.
    fn order(&self) -> Result<usize> {
        match self.shape.flat()?.rows() {
            rows if rows != self.shape.columns() => {
                bail!(TaichiTypeError, "expected a square matrix, found a {}", self.shape)
            }
            rows => Ok(rows),
        }
    }
}

/// The receiver of a method that takes nothing else.
fn only(args: Args) -> Result<Operand> {
    Operand::of(&args.exactly::<1>()?[0])
}

/// The entries of two vectors of one length.
fn vectors(args: Args) -> Result<(Values, Values)> {
    let ([a, b], []) = args.bind(["self", "other"], [])?;
    let (a, b) = (Operand::of(a)?, Operand::of(b)?);
    if a.shape.rows() != b.shape.rows() || a.shape.columns() != 1 || b.shape.columns() != 1 {
        bail!(TypeError, "{}() takes two vectors of one length, not a {} and a {}", args.callee, a.shape, b.shape);
    }
    Ok((a.entries, b.entries))
}

fn fold(interp: &mut Interp, op: Operator, terms: &[Value]) -> Result<Value> {
    terms[1..].iter().try_fold(terms[0].clone(), |total, term| interp.binary(op, &total, term))
}

fn dot<'v>(
    interp: &mut Interp,
    a: impl IntoIterator<Item = &'v Value>,
    b: impl IntoIterator<Item = &'v Value>,
) -> Result<Value> {
    let mut total = None;
    for (a, b) in a.into_iter().zip(b) {
        let product = interp.binary(Mul, a, b)?;
        total = Some(if let Some(total) = total { interp.binary(Add, &total, &product)? } else { product });
    }
    Ok(total.unwrap_or_default())
}

/// The squared norm plus the optional `eps`.
fn padded_square(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([a], [eps]) = args.bind(["self"], ["eps"])?;
    let entries = Operand::of(a)?.entries;
    let square = dot(interp, &entries, &entries)?;
    eps.map_or(Ok(square.clone()), |eps| interp.binary(Add, &square, eps))
}

fn normalized(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([vector], [eps]) = args.bind(["self"], ["eps"])?;
    let entries = Operand::of(vector)?.entries;
    let norm = dot(interp, &entries, &entries).and_then(|square| interp.sqrt(&square))?;
    let norm = eps.map_or(Ok(norm.clone()), |eps| interp.binary(Add, &norm, eps))?;
    let scale = on_entries(interp, Div, &Value::Int(1), &norm)?;
    interp.binary(Mul, &scale, vector)
}

fn cross(interp: &mut Interp, args: Args) -> Result<Value> {
    let (a, b) = vectors(args)?;
    let area = |interp: &mut Interp, i: usize, j: usize| {
        let (forward, backward) = (interp.binary(Mul, &a[i], &b[j])?, interp.binary(Mul, &a[j], &b[i])?);
        interp.binary(Sub, &forward, &backward)
    };
    match a.len() {
        2 => area(interp, 0, 1),
        3 => Matrix::from_fn(interp, Shape::Vector(3), |interp, row, _| area(interp, (row + 1) % 3, (row + 2) % 3)),
        length => bail!(TypeError, "cross() takes vectors of 2 or 3 entries, not {length}"),
    }
}

/// The determinant of the chosen rows and columns.
fn minor(interp: &mut Interp, a: &Operand, rows: &[usize], columns: &[usize]) -> Result<Value> {
    if let ([row], [column]) = (rows, columns) {
        return Ok(a.at(*row, *column).clone());
    }
    let mut total = None;
    for (position, &column) in columns.iter().enumerate() {
        let rest = minor(interp, a, &rows[1..], &without(columns, column))?;
        let term = interp.binary(Mul, a.at(rows[0], column), &rest)?;
        total =
            Some(if let Some(total) = total { interp.binary([Add, Sub][position % 2], &total, &term)? } else { term });
    }
    Ok(total.unwrap_or(Value::Int(1)))
}

fn without(indices: &[usize], dropped: usize) -> Vec<usize> {
    indices.iter().copied().filter(|&index| index != dropped).collect()
}

fn inverse(interp: &mut Interp, args: Args) -> Result<Value> {
    let a = only(args)?;
    let all = Vec::from_iter(0..a.order()?);
    if all.len() > MAX_COFACTOR_ORDER {
        return elimination::inverse(interp, a.shape, &a.entries);
    }
    let scale = minor(interp, &a, &all, &all).and_then(|det| on_entries(interp, Div, &Value::Int(1), &det))?;
    let scales = [scale.clone(), interp.unary(UnaryOperator::Minus, &scale)?];
    Matrix::from_fn(interp, a.shape, |interp, row, column| {
        let minor = minor(interp, &a, &without(&all, column), &without(&all, row))?;
        interp.binary(Mul, &scales[(row + column) % 2], &minor)
    })
}

fn extreme(interp: &mut Interp, args: Args, better: Comparison) -> Result<Value> {
    let entries = only(args)?.entries;
    entries[1..].iter().try_fold(entries[0].clone(), |best, entry| interp.extreme(better, &best, entry))
}

fn fill(interp: &mut Interp, args: Args) -> Result<Value> {
    let [target, value] = args.exactly()?;
    let value = interp.load(value.clone())?;
    match target {
        Value::Matrix(matrix) => {
            let whole = Part { shape: Some(matrix.shape), positions: (0..matrix.shape.count()).collect() };
            matrix.set_part(interp, &whole, &value)
        }
        _ => interp.store(target, value),
    }
    .map(Value::from)
}

/// `a @ b`. A vector is a row on the left and a column on the right.
pub fn matmul(interp: &mut Interp, a: &Matrix, b: &Matrix) -> Result<Value> {
    let (inner, shape) = match (a.shape, b.shape) {
        (Shape::Matrix(rows, inner), Shape::Matrix(_, columns)) => {
            (inner, Shape::new(rows.into(), Some(columns.into()))?)
        }
        (Shape::Matrix(rows, inner), Shape::Vector(_)) => (inner, Shape::Vector(rows)),
        (Shape::Vector(inner), Shape::Matrix(_, columns)) => (inner, Shape::Vector(columns)),
        (Shape::Vector(_), Shape::Vector(_)) if a.shape == b.shape => return dot(interp, &a.entries(), &b.entries()),
        (Shape::Vector(inner), Shape::Vector(_)) => (inner, a.shape),
        (Shape::Tensor(_), _) | (_, Shape::Tensor(_)) => {
            bail!(TypeError, "cannot multiply a {} by a {}", a.shape, b.shape)
        }
    };
    if usize::from(inner) != b.shape.rows() {
        bail!(TypeError, "cannot multiply a {} by a {}", a.shape, b.shape);
    }
    let (left, right, stride) = (a.entries(), b.entries(), b.shape.columns());
    let mut products = Values::new();
    for row in left.chunks(inner.into()) {
        for column in 0..stride {
            products.push(dot(interp, row, right[column..].iter().step_by(stride))?);
        }
    }
    Ok(Matrix::new(interp, shape, products)?.into())
}
