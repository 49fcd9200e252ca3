//! The modules that a program imports: `taichi`, a small `numpy`, and the small part of Python's library that such programs use.
//!
//! A module is tables of native functions. What is ordinary kernel code is written in the kernel language
//! instead, in a `.py` file beside the tables, and is parsed when a program first needs it.

#![forbid(unsafe_code)]

mod numpy;
mod python;
mod taichi;

use fajin_script::Library;

pub const LIBRARIES: &[Library] = &[
    taichi::LIBRARY,
    taichi::AD,
    taichi::AROUND_CORE,
    taichi::CORE,
    taichi::CUSTOM_GRADIENTS,
    taichi::GRAD_CHECK,
    taichi::SPARSE,
    taichi::algorithms::LIBRARY,
    taichi::linalg::LIBRARY,
    taichi::math::LIBRARY,
    taichi::profiler::LIBRARY,
    taichi::types::LIBRARY,
    taichi::types::PRIMITIVES,
    numpy::LIBRARY,
    numpy::LINALG,
    numpy::RANDOM,
    numpy::TESTING,
    python::ABC,
    python::ARGPARSE,
    python::BISECT,
    python::COLLECTIONS,
    python::CONTEXTLIB,
    python::COPY,
    python::DATACLASSES,
    python::ENUM,
    python::FUNCTOOLS,
    python::FUTURE,
    python::IO,
    python::ITERTOOLS,
    python::OPERATOR,
    python::OS,
    python::OS_PATH,
    python::random::LIBRARY,
    python::system::LIBRARY,
    python::math::LIBRARY,
    python::sys::LIBRARY,
    python::time::LIBRARY,
    python::typing::LIBRARY,
];
