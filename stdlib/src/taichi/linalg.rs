//! The entry points of `linalg.py`. They check shapes and settle the float type, so that it need not.

use fajin_compiler::BinaryOp;
use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::data::{Shape, Type};
use fajin_script::{Interp, Library, Module, Result, bail};
use fajin_vm::ScalarType;

pub const LIBRARY: Library = Library { name: "_taichi_linalg", define, source: Some(source!("taichi/linalg.py")) };

fn define(_: &Interp, module: &mut Module) {
    const HELPERS: &[Native] = &[
        Native::new("is_double", |interp, _| Ok((interp.taichi.settings.default_float == ScalarType::F64).into())),
        Native::new("differentiated_as", |interp, args| {
            let both = args.exactly()?.each_ref();
            interp.elementwise(both, |interp, [value, model]| interp.stage_op(BinaryOp::DifferentiatedAs, value, model))
        }),
    ];
    module.add(HELPERS);
}

pub const FUNCTIONS: &[Native] = &[
    Native::new("svd", |interp, args| decompose(interp, args, "svd", 3))
        .with_doc("svd(A, dt=None)\n`U, S, V` with `A = U @ S @ V.transpose()`."),
    Native::new("polar_decompose", |interp, args| decompose(interp, args, "polar_decompose", 3))
        .with_doc("polar_decompose(A, dt=None)\nA rotation and a symmetric matrix whose product is `A`."),
    Native::new("sym_eig", |interp, args| decompose(interp, args, "sym_eig", 3))
        .with_doc("sym_eig(A, dt=None)\nThe eigenvalues and eigenvectors of a symmetric matrix."),
    Native::new("eig", |interp, args| decompose(interp, args, "eig", 2))
        .with_doc("eig(A, dt=None)\nThe complex eigenvalues and eigenvectors of a 2 x 2 matrix."),
    Native::new("solve", solve).with_doc("solve(A, b, dt=None)\nThe `x` with `A @ x = b`."),
    Native::new("randn", |interp, args| {
        let ([], [dtype]) = args.bind([], ["dt"])?;
        let ty = float_type(interp, args, dtype)?;
        run(interp, "randn", ty, &[]).and_then(|sample| interp.cast(&sample, ty))
    })
    .with_doc("randn(dt=None)\nIn a kernel, a number from the standard normal distribution."),
    Native::new("frexp", frexp).with_doc("frexp(x)\nThe fraction and the exponent of a float."),
];

fn decompose(interp: &mut Interp, args: Args, name: &str, largest: u16) -> Result<Value> {
    let ([matrix], [dtype]) = args.bind(["A"], ["dt"])?;
    let ty = float_type(interp, args, dtype)?;
    let order = match shape_of(matrix)? {
        Shape::Matrix(rows, columns) if rows == columns && (2..=largest).contains(&rows) => rows,
        shape if largest == 2 => bail!(TypeError, "{name}() takes a 2x2 matrix, not a {shape}"),
        shape => bail!(TypeError, "{name}() takes a 2x2 or 3x3 matrix, not a {shape}"),
    };
    let factors = run(interp, &format!("{name}{order}"), ty, &[matrix]).and_then(|all| interp.collect(&all))?;
    factors.iter().map(|factor| interp.cast(factor, ty)).collect::<Result<Vec<_>>>().map(Value::tuple)
}

fn solve(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([matrix, vector], [dtype]) = args.bind(["A", "b"], ["dt"])?;
    let ty = float_type(interp, args, dtype)?;
    let (left, right) = (shape_of(matrix)?, shape_of(vector)?);
    if !matches!(right, Shape::Vector(n) if left == Shape::Matrix(n, n)) {
        bail!(TypeError, "solve() takes a square matrix and a vector of its size, not a {left} and a {right}");
    }
    run(interp, "solve", ty, &[matrix, vector]).and_then(|solution| interp.cast(&solution, ty))
}

fn frexp(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    let ([x], []) = args.bind(["x"], [])?;
    match interp.variable_type(x)? {
        Some(Type::Scalar(ty)) if ty.is_float() => run(interp, "frexp", ty, &[x]),
        _ => Err(x.expected("a float")),
    }
}

fn shape_of(value: &Value) -> Result<Shape> {
    let Value::Matrix(matrix) = value else { return Err(value.expected("a vector or matrix")) };
    Ok(matrix.shape)
}

/// What the `dt` of a call in a kernel asks for.
fn float_type(interp: &mut Interp, args: Args, dtype: Option<&Value>) -> Result<ScalarType> {
    interp.require_kernel(args.callee)?;
    let ty = interp.scalar_type_or(dtype, interp.taichi.settings.default_float)?;
    if !ty.is_float() {
        bail!(TypeError, "{}() computes in a float type, not in {ty}", args.callee);
    }
    Ok(ty)
}

/// Stages a func with its operands and literals in one float type: `ty`, or f32 for f16, whose range is too narrow.
fn run(interp: &mut Interp, name: &str, ty: ScalarType, operands: &[&Value]) -> Result<Value> {
    let ty = if ty == ScalarType::F64 { ty } else { ScalarType::F32 };
    let library = Value::Module(interp.import(LIBRARY.name)?);
    let operands = operands.iter().map(|operand| interp.cast(operand, ty)).collect::<Result<Vec<_>>>()?;
    let outer = std::mem::replace(&mut interp.taichi.settings.default_float, ty);
    let result = interp.call_method(&library, name, &operands);
    interp.taichi.settings.default_float = outer;
    result
}
