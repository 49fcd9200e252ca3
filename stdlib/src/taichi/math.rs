//! `taichi.math`: the types and native functions. The rest is in `math.py`.

use std::f64::consts;

use fajin_script::python::value::Value;
use fajin_script::taichi::data::{DefaultScalar, DefaultedType, Shape};
use fajin_script::{Interp, Library, Module};

use super::functions;

pub const LIBRARY: Library = Library { name: "taichi.math", define, source: Some(source!("taichi/math.py")) };

fn define(_: &Interp, module: &mut Module) {
    module.add(functions::COMMON);
    module.add(functions::MATH_ONLY);
    for (name, value) in [("pi", consts::PI), ("e", consts::E), ("inf", f64::INFINITY), ("nan", f64::NAN)] {
        module.set(name, value);
    }
    for n in 2..=4 {
        let types = [
            ("vec", Shape::Vector(n), DefaultScalar::Float),
            ("mat", Shape::Matrix(n, n), DefaultScalar::Float),
            ("ivec", Shape::Vector(n), DefaultScalar::Int),
            ("uvec", Shape::Vector(n), DefaultScalar::Unsigned),
        ];
        for (prefix, shape, scalar) in types {
            module.set(&format!("{prefix}{n}"), Value::object(DefaultedType::Shaped(Some(shape), scalar)));
        }
    }
}
