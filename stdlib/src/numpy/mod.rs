//! A small `numpy`, for setting programs up and reading their results. The tables here are the core on which
//! `numpy.py` writes the rest.

mod array;
mod arrays;
mod files;
mod functions;
mod npy;

use std::f64::consts;

pub use self::array::{Dtype, NumpyArray, array, to_dtype};
use fajin_script::python::value::Value;
use fajin_script::taichi::views::dtype_name;
use fajin_script::{Interp, Library, Module, Nature};
use fajin_vm::ScalarType;

use crate::python::in_python;

pub const LIBRARY: Library = Library { name: "numpy", define, source: Some(include_str!("numpy.py")) };
pub const LINALG: Library = Library {
    define: |_, module| module.nature = Nature::Numeric,
    ..in_python("numpy.linalg", include_str!("linalg.py"))
};
pub const RANDOM: Library = Library {
    define: |_, module| module.nature = crate::python::random::NATURE,
    ..in_python("numpy.random", include_str!("random.py"))
};
pub const TESTING: Library = in_python("numpy.testing", include_str!("testing.py"));

fn define(_: &Interp, module: &mut Module) {
    module.nature = Nature::Numeric;
    module.add_types(&[&array::DTYPE, &array::NDARRAY]);
    for table in [arrays::FUNCTIONS, files::FUNCTIONS, functions::FUNCTIONS, functions::HELPERS] {
        module.add(table);
    }
    for ty in ScalarType::ALL.into_iter() {
        module.set(&dtype_name(ty), Dtype::value(ty));
    }
    let aliases = [
        ("bool_", ScalarType::U1),
        ("intc", ScalarType::I32),
        ("int_", ScalarType::I64),
        ("intp", ScalarType::I64),
        ("half", ScalarType::F16),
        ("single", ScalarType::F32),
        ("double", ScalarType::F64),
    ];
    for (name, ty) in aliases {
        module.set(name, Dtype::value(ty));
    }
    for (name, value) in [("pi", consts::PI), ("e", consts::E), ("inf", f64::INFINITY), ("nan", f64::NAN)] {
        module.set(name, value);
    }
    module.set("newaxis", Value::None);
    for (option, value) in [("_precision", 8i64), ("_suppress", 0), ("_threshold", 1000), ("_linewidth", 75)] {
        module.set(option, value);
    }
}
