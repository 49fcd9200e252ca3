//! `ti.linalg.SparseMatrix`

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::taichi::views::{position_on_axis, shape_text, to_view};
use fajin_script::{Interp, Operator, Result, bail};
use fajin_vm::ScalarType;
use fajin_vm::storage::View;
use parking_lot::Mutex;

use super::arrays::{Vector, cells, floats, precision, view_of};
use super::text;
use crate::matrix::{LIMIT, Matrix, Precision};
use crate::memory::{collected, with_room};

/// A solver shares the matrix that it was given, and so does not see later changes.
pub struct SparseMatrix(Mutex<Arc<Matrix>>);

pub static TYPE: BuiltinType = BuiltinType::new(
    "SparseMatrix",
    "SparseMatrix(n, m=n, dtype=ti.f32)\nA matrix that keeps only its entries. A `SparseMatrixBuilder` makes one.",
)
.with_protocols(BuiltinType::INDEXED)
.made_by(empty)
.with_methods(METHODS)
.with_functions(&[CONSTRUCTORS])
.with_attributes("shape n m dtype nnz")
.with_protocols(BuiltinType::INDEXED);

const CONSTRUCTORS: &[Native] = &[
    Native::new("from_triplets", |interp, args| {
        let ([shape, rows, columns, values], [dtype]) = args.bind(["shape", "rows", "columns", "values"], ["dtype"])?;
        from_arrays(interp, shape, [rows, columns, values], dtype).map(Value::from)
    })
    .with_doc("from_triplets(shape, rows, columns, values, dtype=None)\nMakes a matrix of three arrays of one length."),
    Native::new("from_scipy", from_scipy)
        .with_doc("from_scipy(matrix, dtype=None)\nCopies a sparse matrix of SciPy's."),
];

const METHODS: &[Native] = &[
    Native::new("transpose", |interp, args| only(args)?.transposed(interp).map(Value::from))
        .with_doc("transpose()\nGives a new matrix, with rows and columns exchanged."),
    Native::new("__neg__", |interp, args| only(args)?.mapped(interp, |value| 0.0 - value).map(Value::from)),
    Native::new("build_from_ndarray", build_from_ndarray).with_doc(
        "build_from_ndarray(ndarray)\nReplaces the entries. Each three numbers are a row, a column and a value.",
    ),
    Native::new("to_triplets", to_triplets).with_doc("to_triplets()\nGives arrays of the rows, columns and values."),
    Native::new("to_dense", to_dense).with_doc("to_dense()\nGives a NumPy array of all the cells."),
    Native::new("mmwrite", |interp, args| {
        let ([this, path], []) = args.bind(["self", "filename"], [])?;
        let text = text::market(interp, &*SparseMatrix::of(this)?)?;
        let path = std::path::PathBuf::from(interp.str(path)?);
        interp.at_path(&path, |host| host.replace_file(&path, text.as_bytes())).map(Value::from)
    })
    .with_doc("mmwrite(filename)\nWrites the matrix in the Matrix Market format."),
];

impl From<Matrix> for Value {
    fn from(matrix: Matrix) -> Self {
        Self::object(SparseMatrix(Mutex::new(Arc::new(matrix))))
    }
}

impl SparseMatrix {
    pub fn of(value: &Value) -> Result<Arc<Matrix>> {
        value.downcast().map(Self::matrix).ok_or_else(|| value.expected("a SparseMatrix"))
    }

    pub fn square(value: &Value) -> Result<Arc<Matrix>> {
        let matrix = Self::of(value)?;
        match matrix.shape() {
            [height, width] if height == width => Ok(matrix),
            shape => bail!(TaichiRuntimeError, "a solver needs a square matrix, not {}", shape_text(&shape)),
        }
    }

    fn matrix(&self) -> Arc<Matrix> {
        self.0.lock().clone()
    }

    fn position(&self, interp: &Interp, index: &Value) -> Result<[usize; 2]> {
        if interp.is_run_time(index) {
            bail!(TaichiTypeError, "a kernel cannot index a SparseMatrix: it can only add to a SparseMatrixBuilder");
        }
        let Some([row, column]) = index.as_sequence().and_then(|items| <[_; 2]>::try_from(items.to_vec()).ok()) else {
            bail!(IndexError, "a sparse matrix takes a row and a column");
        };
        let [height, width] = self.matrix().shape();
        Ok([position_on_axis(row.as_int()?.into(), 0, height)?, position_on_axis(column.as_int()?.into(), 1, width)?])
    }
}

fn only(args: Args) -> Result<Arc<Matrix>> {
    let (this, rest) = args.receiver::<SparseMatrix>()?;
    rest.exactly().map(|[]| this.matrix())
}

fn extent(value: &Value) -> Result<usize> {
    match value.as_int()? {
        extent if (0..=LIMIT as i64).contains(&extent) => Ok(extent as usize),
        extent => bail!(ValueError, "a sparse matrix has from 0 to {LIMIT} rows and columns, not {extent}"),
    }
}

/// Taichi's formats differ only in speed, so one serves for both.
pub fn settle(interp: &Interp, height: &Value, options: [Option<&Value>; 3]) -> Result<([usize; 2], Precision)> {
    let [width, dtype, format] = options;
    match format.map(Value::as_str).transpose()? {
        None | Some("col_major" | "row_major") => {}
        Some(other) => bail!(TaichiRuntimeError, "the storage format is 'col_major' or 'row_major', not '{other}'"),
    }
    Ok(([extent(height)?, extent(width.unwrap_or(height))?], precision(interp, dtype)?))
}

fn empty(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([height], [width, inner, dtype, format]) = args.bind(["n"], ["m", "sm", "dtype", "storage_format"])?;
    if inner.is_some() {
        bail!(NotImplementedError, "`sm` is not supported: fajin does not have Taichi's internals");
    }
    let (shape, precision) = settle(interp, height, [width, dtype, format])?;
    Matrix::from_entries(interp, shape, precision, std::iter::empty()).map(Value::from)
}

/// The indices may be of any type, as long as they are whole.
fn from_views(interp: &mut Interp, shape: [usize; 2], precision: Precision, views: [View; 3]) -> Result<Matrix> {
    let [rows, columns, values] = views.map(|view| cells::<f64>(interp, &view, ScalarType::F64));
    let (rows, columns, values) = (rows?, columns?, values?);
    if rows.len() != values.len() || columns.len() != values.len() {
        bail!(ValueError, "there are {} rows, {} columns and {} values", rows.len(), columns.len(), values.len());
    }
    let fits = |index: f64, extent: usize| (index as u32) as f64 == index && (index as u32 as usize) < extent;
    let positions = rows.iter().zip(&columns);
    let mut strays = positions.clone().filter(|&(&row, &column)| !fits(row, shape[0]) || !fits(column, shape[1]));
    if let Some((row, column)) = strays.next() {
        bail!(IndexError, "a sparse matrix of shape {} has no entry [{row}, {column}]", shape_text(&shape));
    }
    let entries =
        positions.zip(&values).map(|((&row, &column), &value)| ([row, column].map(|at| at as u32 as _), value));
    Matrix::from_entries(interp, shape, precision, entries)
}

/// With no `dtype`, only values of `f32` make a matrix of `f32`.
fn from_arrays(interp: &mut Interp, shape: &Value, arrays: [&Value; 3], dtype: Option<&Value>) -> Result<Matrix> {
    let [height, width] = &interp.collect(shape)?[..] else { bail!(ValueError, "a sparse matrix has two axes") };
    let [rows, columns, values] = arrays.map(|array| to_view(interp, array, None));
    let views = [rows?, columns?, values?];
    let precision = match dtype {
        None if views[2].ty() != ScalarType::F32 => Precision::Double,
        _ => precision(interp, dtype)?,
    };
    from_views(interp, [extent(height)?, extent(width)?], precision, views)
}

fn from_scipy(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([matrix], [dtype]) = args.bind(["matrix"], ["dtype"])?;
    let convert = interp.optional_attribute(matrix, "tocoo")?;
    let listed = interp.call_with(&convert.ok_or_else(|| matrix.expected("a sparse matrix of SciPy's"))?, &[])?;
    let [shape, rows, columns, values] = ["shape", "row", "col", "data"].map(|name| interp.attribute(&listed, name));
    from_arrays(interp, &shape?, [&rows?, &columns?, &values?], dtype).map(Value::from)
}

fn build_from_ndarray(interp: &mut Interp, args: Args) -> Result<Value> {
    let (this, rest) = args.receiver::<SparseMatrix>()?;
    interp.require_host("change a sparse matrix")?;
    let given = to_view(interp, rest.bind(["ndarray"], [])?.0[0], None)?;
    let Some(table) =
        interp.packed_copy(&given, ScalarType::F64)?.reshaped(&[given.len() / 3, 3]).filter(|_| given.len() % 3 == 0)
    else {
        bail!(TaichiRuntimeError, "{} numbers are not a row, a column and a value for each entry", given.len());
    };
    let old = this.matrix();
    let new = from_views(interp, old.shape(), old.precision, [0, 1, 2].map(|part| table.picked(1, part)))?;
    *this.0.lock() = Arc::new(new);
    Ok(Value::None)
}

fn to_triplets(interp: &mut Interp, args: Args) -> Result<Value> {
    let matrix = only(args)?;
    let mut rows = with_room(interp, matrix.values.len())?;
    rows.extend(matrix.pattern.positions().map(|[row, _]| row as u32));
    let [rows, columns] = [&rows, &matrix.pattern.columns].map(|indices| view_of(interp, indices, ScalarType::I32));
    let values = floats(interp, &matrix.values, matrix.precision)?;
    Ok(Value::tuple([rows?, columns?, values].map(|view| interp.array(view))))
}

fn to_dense(interp: &mut Interp, args: Args) -> Result<Value> {
    let matrix = only(args)?;
    let dense = interp.zeros(matrix.precision.scalar_type(), &matrix.shape())?;
    for (position, value) in matrix.entries() {
        dense.set(&position, fajin_vm::Scalar::from_float(ScalarType::F64, value))?;
    }
    Ok(interp.array(dense))
}

fn with_matrix(interp: &Interp, op: Operator, left: &Matrix, right: &Matrix) -> Result<Option<Matrix>> {
    let combine: fn([Option<f64>; 2]) -> Option<f64> = match op {
        Operator::MatMul if left.shape()[1] == right.shape()[0] => return left.product(interp, right).map(Some),
        Operator::Add | Operator::Sub | Operator::Mul | Operator::MatMul
            if op == Operator::MatMul || left.shape() != right.shape() =>
        {
            let [left, right] = [left, right].map(|matrix| shape_text(&matrix.shape()));
            bail!(TaichiRuntimeError, "`{}` cannot combine sparse matrices of shapes {left} and {right}", op.symbol())
        }
        Operator::Add => |[a, b]| Some(a.unwrap_or(0.0) + b.unwrap_or(0.0)),
        Operator::Sub => |[a, b]| Some(a.unwrap_or(0.0) - b.unwrap_or(0.0)),
        Operator::Mul => |[a, b]| Some(a? * b?),
        _ => return Ok(None),
    };
    left.merged(interp, right, |_, pair| combine(pair)).map(Some)
}

impl Object for SparseMatrix {
    fn builtin_type(&self) -> &'static BuiltinType {
        &TYPE
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        text::table(interp, &self.matrix())
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        let matrix = self.matrix();
        Ok(Some(match name {
            "shape" => Value::tuple(matrix.shape().map(Value::from)),
            "n" => matrix.shape()[0].into(),
            "m" => matrix.shape()[1].into(),
            "dtype" => matrix.precision.scalar_type().into(),
            "nnz" => matrix.values.len().into(),
            _ => return Ok(None),
        }))
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        self.position(interp, index).map(|position| self.matrix().get(position).into())
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        interp.require_host("change a sparse matrix")?;
        let (position, value) = (self.position(interp, index)?, value.as_float()?);
        Arc::make_mut(&mut self.0.lock()).set(interp, position, value)
    }

    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        interp.require_host("compute with a sparse matrix")?;
        let own = self.matrix();
        let factor = other.is_number().then(|| other.as_float()).transpose()?;
        let result = match (op, factor, other.downcast::<Self>()) {
            (Operator::Mul, Some(factor), _) => Some(own.mapped(interp, |value| value * factor)?),
            _ if reflected => None,
            (Operator::Div, Some(0.0), _) => bail!(ZeroDivisionError, "division of a sparse matrix by zero"),
            (Operator::Div, Some(divisor), _) => Some(own.mapped(interp, |value| value / divisor)?),
            (_, _, Some(other)) => with_matrix(interp, op, &own, &other.matrix())?,
            (Operator::MatMul, ..) => {
                let vector = Vector::of(interp, other, own.shape()[1], own.precision)?;
                let product = collected(interp, own.times(&vector.numbers))?;
                return vector.kind.make(interp, &product).map(Some);
            }
            _ => None,
        };
        Ok(result.map(Value::from))
    }

    fn update(&self, interp: &mut Interp, op: Operator, other: &Value) -> Result<bool> {
        let (Operator::Add | Operator::Sub, Some(_)) = (op, other.downcast::<Self>()) else { return Ok(false) };
        let Some(result) = self.operate(interp, op, other, false)? else { return Ok(false) };
        *self.0.lock() = Self::of(&result)?;
        Ok(true)
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }

    fn digest(&self) -> u64 {
        let (matrix, mut hasher) = (self.0.lock(), DefaultHasher::new());
        (matrix.pattern.width, &matrix.pattern.starts, &matrix.pattern.columns).hash(&mut hasher);
        matrix.values.iter().for_each(|value| hasher.write_u64(value.to_bits()));
        hasher.finish()
    }
}
