//! The constructors of vectors, matrices, structs, fields and ndarrays.

use fajin_vm::ScalarType;

use super::algebra::MATRIX_METHODS;
use super::quantised::{self, Formats};
use super::struct_class::named;
use super::{Field, Matrix, Ndarray, Shape, StructType, Type};
use crate::python::value::{Args, BuiltinType, Native, Value};
use crate::{Interp, Result, bail};

pub static MATRIX: BuiltinType =
    BuiltinType::new("Matrix", "A small matrix of scalars: `ti.Matrix([[1, 0], [0, 1]])`.")
        .with_protocols(BuiltinType::MUTABLE)
        .made_by(literal)
        .with_methods(MATRIX_METHODS)
        .with_attributes("n m ndim")
        .with_functions(&[OF_MATRICES, CONSTRUCTORS]);

pub static VECTOR: BuiltinType =
    BuiltinType::new("Vector", "A short vector of scalars: `ti.Vector([x, y])`. It has swizzles such as `v.xy`.")
        .with_protocols(BuiltinType::MUTABLE)
        .deriving(&MATRIX)
        .made_by(literal)
        .with_methods(MATRIX_METHODS)
        .with_attributes("n m ndim")
        .with_functions(&[OF_VECTORS, CONSTRUCTORS]);

const OF_VECTORS: &[Native] = &[
    Native::new("field", |interp, args| of_vectors(interp, args, Field::create)).with_doc("field(n, dtype, shape=None, order=None, name=None, offset=None, needs_grad=False, needs_dual=False, layout=None, names=None) -> MatrixField\nMakes a field of vectors."),
    Native::new("ndarray", |interp, args| of_vectors(interp, args, Ndarray::create)).with_doc("ndarray(n, dtype, shape, needs_grad=False, names=None, needs_dual=False) -> VectorNdarray\nMakes an ndarray of vectors."),
];

const OF_MATRICES: &[Native] = &[
    Native::new("field", |interp, args| of_matrices(interp, args, Field::create)).with_doc("field(n, m, dtype, shape=None, order=None, name=None, offset=None, needs_grad=False, needs_dual=False, layout=None, names=None) -> MatrixField\nMakes a field of matrices."),
    Native::new("ndarray", |interp, args| of_matrices(interp, args, Ndarray::create)).with_doc("ndarray(n, m, dtype, shape, needs_grad=False, names=None, needs_dual=False) -> MatrixNdarray\nMakes an ndarray of matrices."),
];

pub(super) const STRUCT_FIELD: &[Native] = &[Native::new("field", |interp, args| {
    container(interp, args, Field::create, ["members"], |interp, [members]| {
        let (mut members, mut formats) = (named(interp, members)?, Formats::new());
        for (_, dtype) in &mut members {
            let (plain, format) = quantised::computed(dtype);
            formats.extend(interp.to_type(&plain)?.leaves().iter().map(|_| format));
            *dtype = plain;
        }
        Ok((interp.to_type(&interp.struct_type(&members, None)?)?, formats))
    })
})
.with_doc(
    "field(members, methods=None, **options) -> StructField\nMakes a field of structs, with the options of `ti.field`.",
)];

const CONSTRUCTORS: &[Native] = &[
    Native::new("zero", |interp, args| constant(interp, args, 0))
        .with_doc("zero(dt, n, m=None)\nA vector or a matrix of zeros."),
    Native::new("one", |interp, args| constant(interp, args, 1))
        .with_doc("one(dt, n, m=None)\nA vector or a matrix of ones."),
    Native::new("identity", |interp, args| {
        let ([dtype, n], []) = args.bind(["dt", "n"], [])?;
        pattern(interp, Shape::of(n, Some(n))?, interp.to_scalar_type(dtype)?, |row, column| (row == column).into())
    })
    .with_doc("identity(dt, n)\nThe identity matrix."),
    Native::new("unit", |interp, args| {
        let ([n, axis], [dtype]) = args.bind(["n", "i"], ["dt"])?;
        let (shape, axis) = (Shape::of(n, None)?, axis.as_size()?);
        if axis >= shape.rows() {
            bail!(IndexError, "index {axis} is out of range for a {shape}");
        }
        let ty = interp.scalar_type_or(dtype, interp.taichi.settings.default_int)?;
        pattern(interp, shape, ty, |row, _| (row == axis).into())
    })
    .with_doc("unit(n, i, dt=None)\nThe vector whose entry `i` is 1, and whose others are 0."),
    Native::new("diag", |interp, args| {
        let ([n, value], []) = args.bind(["dim", "val"], [])?;
        let entry = |_: &mut Interp, row, column| Ok(if row == column { value.clone() } else { Value::Int(0) });
        Matrix::from_fn(interp, Shape::of(n, Some(n))?, entry).and_then(|matrix| typed(interp, &matrix, None))
    })
    .with_doc("diag(dim, val)\n`val` times the identity matrix."),
    Native::new("rows", |interp, args| typed(interp, &args.exactly::<1>()?[0], None))
        .with_doc("rows(rows, /)\nThe matrix with these rows."),
    Native::new("cols", |interp, args| {
        typed(interp, &args.exactly::<1>()?[0], None).and_then(|rows| interp.call_method(&rows, "transpose", &[]))
    })
    .with_doc("cols(columns, /)\nThe matrix with these columns."),
];

/// Makes a field or an ndarray from its element's type and its other options.
type Create = fn(&mut Interp, Type, Args) -> Result<Value>;

pub fn of_dtype(interp: &mut Interp, args: Args, create: Create) -> Result<Value> {
    container(interp, args, create, ["dtype"], |interp, [dtype]| {
        let (plain, format) = quantised::computed(dtype);
        Ok((interp.to_type(&plain)?, vec![format]))
    })
}

pub(super) fn of_vectors(interp: &mut Interp, args: Args, create: Create) -> Result<Value> {
    container(interp, args, create, ["n", "dtype"], |interp, [n, dtype]| {
        matrix_element(interp, Shape::of(n, None)?, dtype)
    })
}

pub(super) fn of_matrices(interp: &mut Interp, args: Args, create: Create) -> Result<Value> {
    container(interp, args, create, ["n", "m", "dtype"], |interp, [n, m, dtype]| {
        matrix_element(interp, Shape::of(n, Some(m))?, dtype)
    })
}

fn matrix_element(interp: &Interp, shape: Shape, dtype: &Value) -> Result<(Type, Formats)> {
    quantised::of_entries(interp, shape, dtype).map(|(scalar, formats)| (Type::Matrix(shape, scalar), formats))
}

type ElementOf<const N: usize> = fn(&mut Interp, [&Value; N]) -> Result<(Type, Formats)>;

/// The parameters in `names` come first and give the element's type. The rest go to `create`.
fn container<const N: usize>(
    interp: &mut Interp,
    args: Args,
    create: Create,
    names: [&str; N],
    element: ElementOf<N>,
) -> Result<Value> {
    let (own, shared) = args.positional.split_at(N.min(args.positional.len()));
    let (own_keywords, shared_keywords): (Vec<_>, Vec<_>) =
        args.keywords.iter().cloned().partition(|(name, _)| names.contains(&&**name));
    let (values, []) = Args { positional: own, keywords: &own_keywords, ..args }.bind(names, [])?;
    let (ty, formats) = element(interp, values)?;
    let made = create(interp, ty, Args { positional: shared, keywords: &shared_keywords, ..args })?;
    quantised::apply(&made, &formats).map(|()| made)
}

fn literal(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([entries], [dtype]) = args.bind(["arr"], ["dt"])?;
    typed(interp, entries, dtype.map(|dtype| interp.to_scalar_type(dtype)).transpose()?)
}

/// A new matrix. In a kernel its entries are staged, even if they are all literals.
fn typed(interp: &mut Interp, entries: &Value, ty: Option<ScalarType>) -> Result<Value> {
    let (shape, mut entries) =
        Matrix::parts_of(entries)?.ok_or_else(|| entries.expected("a list of entries or of rows"))?;
    if let Some(ty) = ty {
        entries = entries.iter().map(|entry| interp.cast_exactly(entry, ty)).collect::<Result<_>>()?;
    } else if interp.is_staging() {
        entries = interp.stage_together(&entries)?;
    }
    Matrix::new(interp, shape, entries).map(Value::from)
}

fn constant(interp: &mut Interp, args: Args, value: i64) -> Result<Value> {
    let ([dtype, n], [m]) = args.bind(["dt", "n"], ["m"])?;
    pattern(interp, Shape::of(n, m)?, interp.to_scalar_type(dtype)?, |_, _| value)
}

fn pattern(interp: &mut Interp, shape: Shape, ty: ScalarType, entry: impl Fn(usize, usize) -> i64) -> Result<Value> {
    Matrix::from_fn(interp, shape, |interp, row, column| interp.cast_exactly(&entry(row, column).into(), ty))
}

/// `ti.Struct(a=1, b=v)`, whose members take the types of their values.
pub(super) fn struct_literal(interp: &mut Interp, args: Args) -> Result<Value> {
    let mut members = match args.positional {
        [] => args.keywords.to_vec(),
        _ => named(interp, &args.exactly::<1>()?[0])?,
    };
    let mut types = Vec::new();
    for (name, value) in &mut members {
        match value {
            Value::Dict(_) => *value = interp.deeper(|i| struct_literal(i, Args::new(std::slice::from_ref(value))))?,
            Value::List(_) | Value::Tuple(_) => *value = typed(interp, value, None)?,
            _ => {}
        }
        types.push((
            name.clone(),
            interp.variable_type(value)?.ok_or_else(|| value.expected("a scalar, a matrix or a struct"))?,
        ));
    }
    let ty = Value::Type(Type::Struct(StructType::new(types, None)?));
    interp.call(&ty, Args { positional: &[], keywords: &members, ..args })
}
