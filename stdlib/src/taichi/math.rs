//! `taichi.math`: the types and native functions. The rest is in `math.py`.

use std::f64::consts;

use fajin_script::data::Shape;
use fajin_script::value::Value;
use fajin_script::{Interp, Library, Module, Settings};
use fajin_vm::ScalarType;

use super::functions;
use super::types::DefaultedType;

pub const LIBRARY: Library = Library { name: "taichi.math", define, source: Some(include_str!("math.py")) };

fn define(_: &Interp, module: &mut Module) {
    module.add(functions::COMMON);
    module.add(functions::MATH_ONLY);
    for (name, value) in [("pi", consts::PI), ("e", consts::E), ("inf", f64::INFINITY), ("nan", f64::NAN)] {
        module.set(name, value);
    }
    for n in 2..=4 {
        let mut add = |prefix: &str, shape, scalar: fn(&Settings) -> ScalarType| {
            module.set(&format!("{prefix}{n}"), Value::object(DefaultedType { shape, scalar }));
        };
        add("vec", Shape::Vector(n), |settings| settings.default_float);
        add("mat", Shape::Matrix(n, n), |settings| settings.default_float);
        add("ivec", Shape::Vector(n), |settings| settings.default_int);
        add("uvec", Shape::Vector(n), |s| if s.default_int.bits() == 64 { ScalarType::U64 } else { ScalarType::U32 });
    }
}
