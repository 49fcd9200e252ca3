//! What `modules/builder.py` cannot ask in Python.

use fajin_script::bail;
use fajin_script::python::value::{Native, Value};
use fajin_script::taichi::data::Type;

use super::sparse_matrix::settle;

pub const FUNCTIONS: &[Native] = &[
    // Checks a builder's arguments, and gives its shape and its type.
    Native::new("_settle", |interp, args| {
        let ([height], [width, dtype, format]) = args.bind(["n"], ["m", "dtype", "storage_format"])?;
        let ([height, width], precision) = settle(interp, height, [width, dtype, format])?;
        Ok(Value::tuple([height.into(), width.into(), precision.scalar_type().into()]))
    }),
    // None for anything but a number.
    Native::new("_scalar_type", |interp, args| match interp.variable_type(&args.exactly::<1>()?[0])? {
        Some(Type::Scalar(ty)) => Ok(ty.into()),
        _ => Ok(Value::None),
    }),
    Native::new("_require_kernel", |interp, _| {
        if !interp.is_staging() {
            bail!(TaichiSyntaxError, "only a kernel can add to a SparseMatrixBuilder, and only its matrix can be read");
        }
        Ok(Value::None)
    }),
];
