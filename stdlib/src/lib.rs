//! The modules that a program imports: `taichi`, a small `numpy`, and the small part of Python's library that such programs use.
//!
//! A module is tables of native functions. What is ordinary kernel code is written in the kernel language
//! instead, in a `.py` file beside the tables, and is parsed when a program first needs it.

#![forbid(unsafe_code)]

/// The text of these files under `src/`, one after the other. `build.rs` has compressed them.
macro_rules! source {
    ($($path:literal),+ $(,)?) => {
        || $crate::inflated(&[$(include_bytes!(concat!(env!("OUT_DIR"), "/", $path))),+])
    };
}

pub mod numpy;
mod python;
pub mod snapshot;
mod taichi;

use std::io::Read;

use fajin_script::Library;
use fajin_script::session::Standard;

fn inflated(files: &[&[u8]]) -> String {
    let mut text = String::new();
    for &file in files {
        flate2::bufread::DeflateDecoder::new(file).read_to_string(&mut text).expect("the build has compressed text");
    }
    text
}

pub static STANDARD: Standard = Standard {
    libraries: LIBRARIES,
    // CPython has these built in, or has loaded them before a program starts.
    unhidden: &["abc", "gc", "io", "itertools", "math", "numpy", "os", "sys", "taichi", "time"],
    builtins: python::BUILTINS,
    make_array: numpy::array,
};

const LIBRARIES: &[Library] = &[
    taichi::LIBRARY,
    taichi::AD,
    taichi::ARGPACK,
    taichi::internals::AROUND_CORE,
    taichi::internals::IN_CORE,
    taichi::internals::CORE,
    taichi::CUSTOM_GRADIENTS,
    taichi::GRAD_CHECK,
    taichi::EXPERIMENTAL,
    taichi::SPARSE,
    taichi::algorithms::LIBRARY,
    taichi::linalg::LIBRARY,
    taichi::math::LIBRARY,
    taichi::profiler::LIBRARY,
    taichi::profiler::MEMORY,
    taichi::quant::LIBRARY,
    taichi::types::LIBRARY,
    taichi::types::PRIMITIVES,
    numpy::LIBRARY,
    numpy::LINALG,
    numpy::RANDOM,
    numpy::TESTING,
    python::ABC,
    python::ARGPARSE,
    python::BISECT,
    python::CMATH,
    python::CONTEXTLIB,
    python::COPY,
    python::CSV,
    python::DATACLASSES,
    python::DATETIME,
    python::ENUM,
    python::FNMATCH,
    python::FUNCTOOLS,
    python::FUTURE,
    python::GC,
    python::GLOB,
    python::IO,
    python::ITERTOOLS,
    python::LOGGING,
    python::NUMBERS,
    python::OPERATOR,
    python::OS,
    python::OS_PATH,
    python::PATHLIB,
    python::PATTERNS,
    python::TEXTWRAP,
    python::WARNINGS,
    python::caller::LIBRARY,
    python::collections::LIBRARY,
    python::gzip::LIBRARY,
    python::json::LIBRARY,
    python::math::LIBRARY,
    python::random::LIBRARY,
    python::sys::LIBRARY,
    python::system::LIBRARY,
    python::time::LIBRARY,
    python::typing::LIBRARY,
];
