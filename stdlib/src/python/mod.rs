//! The parts of Python's own library that programs around kernels use.

pub mod math;
pub mod sys;
pub mod time;
pub mod typing;

use fajin_script::Library;
use fajin_script::value::Value;

/// An annotation that cannot be evaluated is already harmless until something reads it.
pub const FUTURE: Library =
    Library { name: "__future__", define: |_, module| module.set("annotations", Value::None), source: None };
