//! `taichi.types`, and the names of the scalar types.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::data::{ArrayAnnotation, DefaultScalar, ElementPattern, Type, struct_of_members};
use fajin_script::taichi::stage;
use fajin_script::{Interp, Library, Module, Result, bail};
use fajin_vm::ScalarType;

use super::unsupported;

pub const LIBRARY: Library = Library { name: "taichi.types", define, source: None };

pub const PRIMITIVES: Library = Library {
    name: "taichi.types.primitive_types",
    define: |_, module| define_scalars(module),
    source: Some(|| FAMILIES.into()),
};

const FAMILIES: &str = "
real_types = [f16, f32, f64, float]
integer_types = [i8, i16, i32, i64, u1, u8, u16, u32, u64, int, bool]
all_types = real_types + integer_types
";

fn define(_: &Interp, module: &mut Module) {
    module.add_unsupported(unsupported::IN_TYPES);
    define_scalars(module);
    module.add(FUNCTIONS);
    for name in ["ndarray", "NDArray"] {
        module.set(name, Value::object(ArrayAnnotation::default()));
    }
    module.add(std::slice::from_ref(&stage::REF));
    module.add(std::slice::from_ref(&stage::TEMPLATE));
    module.set("sparse_matrix_builder", Value::Native(&stage::TEMPLATE));
}

/// Each has two names, as in `f32` and `float32`.
pub fn define_scalars(module: &mut Module) {
    for ty in ScalarType::ALL {
        let family = if ty.is_float() {
            "float"
        } else if ty.is_signed() {
            "int"
        } else {
            "uint"
        };
        module.set(ty.name(), ty);
        module.set(&[family, &ty.name()[1..]].concat(), ty);
    }
}

const FUNCTIONS: &[Native] = &[
    Native::new("vector", |interp, args| {
        let ([], [n, dtype]) = args.bind([], ["n", "dtype"])?;
        element_type(interp, dtype, Some(1), &[n])
    })
    .with_doc(
        "vector(n=None, dtype=None)\nThe type of a vector. What is left out may be anything, in an array's annotation.",
    ),
    Native::new("matrix", |interp, args| {
        let ([], [n, m, dtype]) = args.bind([], ["n", "m", "dtype"])?;
        element_type(interp, dtype, Some(2), &[n, m])
    })
    .with_doc("matrix(n=None, m=None, dtype=None)\nThe type of a matrix of `n` rows and `m` columns."),
    Native::new("tensor", tensor)
        .with_doc("tensor(shape=None, dtype=None, ndim=None)\nThe type of an element with any number of axes."),
    Native::new("struct", struct_of_members)
        .with_doc("struct(**members)\nThe type of a struct, from the types of its members."),
    Native::new("argpack", super::argpack)
        .with_doc("argpack(**members)\nA type of several arguments that a kernel takes as one."),
    Native::new("is_real", |interp, args| classify(interp, args, ScalarType::is_float))
        .with_doc("is_real(dtype, /) -> bool\nWhether it is a float type."),
    Native::new("is_integral", |interp, args| classify(interp, args, |ty| !ty.is_float()))
        .with_doc("is_integral(dtype, /) -> bool\nWhether it is an integer type."),
    Native::new("is_signed", |interp, args| classify(interp, args, ScalarType::is_signed))
        .with_doc("is_signed(dtype, /) -> bool\nWhether it can be negative."),
    Native::new("is_tensor", |interp, args| {
        Ok(matches!(interp.to_type(&args.exactly::<1>()?[0])?, Type::Matrix(..)).into())
    })
    .with_doc("is_tensor(dtype, /) -> bool\nWhether it is the type of a vector or a matrix."),
];

/// A type, or a partial one for `ti.types.ndarray` if something is left out.
fn element_type(
    interp: &Interp,
    dtype: Option<&Value>,
    rank: Option<usize>,
    sizes: &[Option<&Value>],
) -> Result<Value> {
    let mut extents = [None; _];
    for (extent, size) in extents.iter_mut().zip(sizes) {
        *extent = size.filter(|size| !size.is_none()).map(Value::as_size).transpose()?;
    }
    let scalar = dtype.map(|dtype| interp.to_scalar_type(dtype)).transpose()?;
    ElementPattern { scalar, default: dtype.and_then(DefaultScalar::named_by), rank, extents }.into_value()
}

fn tensor(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([], [shape, dtype, ndim]) = args.bind([], ["shape", "dtype", "ndim"])?;
    let ndim = ndim.map(Value::as_size).transpose()?;
    let Some(shape) = shape else { return element_type(interp, dtype, ndim, &[]) };
    let extents = shape.as_sequence().ok_or_else(|| shape.expected("a tuple of sizes"))?;
    if let Some(ndim) = ndim.filter(|&ndim| ndim != extents.len()) {
        bail!(ValueError, "`ndim` is {ndim}, but `shape` has {} axes", extents.len());
    }
    element_type(interp, dtype, Some(extents.len()), &Vec::from_iter(extents.iter().map(Some)))
}

fn classify(interp: &mut Interp, args: Args, test: fn(ScalarType) -> bool) -> Result<Value> {
    Ok(test(interp.to_scalar_type(&args.exactly::<1>()?[0])?).into())
}
