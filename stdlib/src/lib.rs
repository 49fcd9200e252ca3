//! The modules that a program imports: `taichi`, and the small part of Python's library that such programs use.
//!
//! A module is tables of native functions. What is ordinary kernel code is written in the kernel language
//! instead, in a `.py` file beside the tables, and is parsed when a program first needs it.

#![forbid(unsafe_code)]

mod python;
mod taichi;

use fajin_script::Library;

pub const LIBRARIES: &[Library] = &[
    taichi::LIBRARY,
    taichi::algorithms::LIBRARY,
    taichi::linalg::LIBRARY,
    taichi::math::LIBRARY,
    taichi::types::LIBRARY,
    taichi::types::PRIMITIVES,
    python::FUTURE,
    python::math::LIBRARY,
    python::sys::LIBRARY,
    python::time::LIBRARY,
    python::typing::LIBRARY,
];
