//! The parts of Python's own library that programs around kernels use.

pub mod math;
pub mod random;
pub mod sys;
pub mod system;
pub mod time;
pub mod typing;

use fajin_script::Library;
use fajin_script::value::Value;

/// An annotation that cannot be evaluated is already harmless until something reads it.
pub const FUTURE: Library =
    Library { name: "__future__", define: |_, module| module.set("annotations", Value::None), source: None };

pub const fn in_python(name: &'static str, source: &'static str) -> Library {
    Library { name, define: |_, _| {}, source: Some(source) }
}

pub const ABC: Library = in_python("abc", include_str!("abc.py"));
pub const ARGPARSE: Library = in_python("argparse", include_str!("argparse.py"));
pub const BISECT: Library = in_python("bisect", include_str!("bisect.py"));
pub const COLLECTIONS: Library = in_python("collections", include_str!("collections.py"));
pub const CONTEXTLIB: Library = in_python("contextlib", include_str!("contextlib.py"));
pub const COPY: Library = in_python("copy", include_str!("copy.py"));
pub const DATACLASSES: Library = in_python("dataclasses", include_str!("dataclasses.py"));
pub const ENUM: Library = in_python("enum", include_str!("enum.py"));
pub const FUNCTOOLS: Library = in_python("functools", include_str!("functools.py"));
pub const IO: Library = in_python("io", include_str!("io.py"));
pub const ITERTOOLS: Library = in_python("itertools", include_str!("itertools.py"));
pub const OPERATOR: Library = in_python("operator", include_str!("operator.py"));
pub const OS: Library = in_python("os", include_str!("os.py"));
pub const OS_PATH: Library = in_python("os.path", include_str!("os_path.py"));
