//! A small `numpy`. The tables here are its core, whose work on cells is the VM's bulk work. The rest is written on
//! them in Python.

pub(crate) mod archive;
mod array;
mod creation;
mod dtype;
mod files;
mod linalg;
pub(crate) mod npy;
mod random;
mod reduction;
mod scalar;
mod searching;
mod shapes;
mod table;
mod ufunc;

use std::f64::consts;

use fajin_script::python::value::Value;
use fajin_script::{Interp, Library, Module, Nature, Result};
use fajin_vm::{Scalar, ScalarType};

pub use self::array::{NumpyArray, array};
pub use self::dtype::{Dtype, to_dtype};

/// These files are one module, whose `sum`, `max`, `bool` and the like hide Python's.
const SOURCE: fn() -> String = source!(
    "numpy/python/types.py",
    "numpy/python/making.py",
    "numpy/python/shapes.py",
    "numpy/python/joining.py",
    "numpy/python/cells.py",
    "numpy/python/complex.py",
    "numpy/python/statistics.py",
    "numpy/python/ordering.py",
    "numpy/python/products.py",
    "numpy/python/files.py",
    "numpy/python/members.py",
);

pub const LIBRARY: Library = Library { name: "numpy", define, source: Some(SOURCE) };
pub const LINALG: Library = Library {
    define: |_, module| {
        module.nature = Nature::Numeric;
        module.add(linalg::FUNCTIONS);
    },
    ..Library::in_python("numpy.linalg", source!("numpy/linalg.py"))
};
pub const RANDOM: Library = Library {
    define: |_, module| {
        module.nature = crate::python::random::NATURE;
        module.add(random::FUNCTIONS);
    },
    ..Library::in_python("numpy.random", source!("numpy/random.py"))
};
pub const TESTING: Library = Library::in_python("numpy.testing", source!("numpy/testing.py"));

fn define(_: &Interp, module: &mut Module) {
    (module.nature, module.defines_on_demand) = (Nature::Numeric, true);
    module.add_types(&[&dtype::DTYPE, &array::NDARRAY, &ufunc::UFUNC]);
    module.add_types(&scalar::ABSTRACT);
    for table in [
        creation::FUNCTIONS,
        files::FUNCTIONS,
        linalg::PRODUCTS,
        reduction::FUNCTIONS,
        searching::FUNCTIONS,
        shapes::FUNCTIONS,
        table::FUNCTIONS,
        ufunc::FUNCTIONS,
    ] {
        module.add(table);
    }
    module.add_types(&Vec::from_iter(Dtype::all().map(scalar::class_of)));
    for ufunc in ufunc::all() {
        let value = Value::object(*ufunc);
        ufunc.names.split(' ').for_each(|name| module.set(name, value.clone()));
    }
    let aliases = [
        ("bool_", ScalarType::U1),
        ("intc", ScalarType::I32),
        ("int_", ScalarType::I64),
        ("intp", ScalarType::I64),
        ("uint", ScalarType::U64),
        ("ubyte", ScalarType::U8),
        ("half", ScalarType::F16),
        ("single", ScalarType::F32),
        ("double", ScalarType::F64),
    ];
    for (name, ty) in aliases {
        module.set(name, Value::Builtin(scalar::class_of(ty.into())));
    }
    for (name, value) in [("pi", consts::PI), ("e", consts::E), ("inf", f64::INFINITY), ("nan", f64::NAN)] {
        module.set(name, value);
    }
    for (name, flag) in [("False_", 0), ("True_", 1)] {
        module.set(name, scalar::scalar(Scalar::from_int(ScalarType::U1, flag)));
    }
    module.set("newaxis", Value::None);
    for (option, value) in [("_precision", 8i64), ("_suppress", 0), ("_threshold", 1000), ("_linewidth", 75)] {
        module.set(option, value);
    }
}

/// A name of the part that is written in Python.
fn member(interp: &mut Interp, name: &str) -> Result<Value> {
    interp.module_member(LIBRARY.name, name)
}

fn call(interp: &mut Interp, name: &str, arguments: &[Value]) -> Result<Value> {
    let function = member(interp, name)?;
    interp.deeper(|interp| interp.call_with(&function, arguments))
}
