//! The parts of Python's own library that programs around kernels use.

pub mod caller;
pub mod collections;
mod forward;
pub mod gzip;
pub mod json;
mod json_writer;
pub mod math;
pub mod random;
pub mod sys;
pub mod system;
pub mod time;
pub mod typing;

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::{Interp, Library, Nature, Result, bail};

/// An annotation that cannot be evaluated is already harmless until something reads it.
pub const FUTURE: Library =
    Library { name: "__future__", define: |_, module| module.set("annotations", Value::None), source: None };

pub const GC: Library = Library {
    name: "gc",
    define: |_, module| {
        module.add(const { &[Native::new("_collect", |interp, _| Ok(interp.collect_garbage().into()))] })
    },
    source: Some(source!("python/gc.py")),
};

pub const ABC: Library = Library::in_python("abc", source!("python/abc.py"));
pub const ARGPARSE: Library = Library::in_python("argparse", source!("python/argparse.py"));
pub const BISECT: Library = Library::in_python("bisect", source!("python/bisect.py"));
pub const CMATH: Library = Library::in_python("cmath", source!("python/cmath.py"));
pub const CONTEXTLIB: Library = Library::in_python("contextlib", source!("python/contextlib.py"));
pub const COPY: Library = Library::in_python("copy", source!("python/copy.py"));
pub const CSV: Library = Library::in_python("csv", source!("python/csv.py"));
pub const DATACLASSES: Library = Library::in_python("dataclasses", source!("python/dataclasses.py"));
pub const DATETIME: Library = Library::in_python("datetime", source!("python/datetime.py"));
pub const ENUM: Library = Library::in_python("enum", source!("python/enum.py"));
pub const FNMATCH: Library = Library::in_python("fnmatch", source!("python/fnmatch.py"));
pub const FUNCTOOLS: Library = Library {
    define: |_, module| module.nature = Nature::SelfContained { but_for: &[] },
    ..Library::in_python("functools", source!("python/functools.py"))
};
pub const GLOB: Library = Library::in_python("glob", source!("python/glob.py"));
pub const IO: Library = Library::in_python("io", source!("python/io.py"));
pub const ITERTOOLS: Library = Library::in_python("itertools", source!("python/itertools.py"));
pub const LOGGING: Library = Library::in_python("logging", source!("python/logging.py"));
pub const NUMBERS: Library = Library::in_python("numbers", source!("python/numbers.py"));
pub const OPERATOR: Library = Library::in_python("operator", source!("python/operator.py"));
pub const OS: Library = Library::in_python("os", source!("python/os.py"));
pub const OS_PATH: Library = Library::in_python("os.path", source!("python/os_path.py"));
pub const PATHLIB: Library = Library::in_python("pathlib", source!("python/pathlib.py"));
pub const PATTERNS: Library = Library::in_python("_patterns", source!("python/patterns.py"));
pub const TEXTWRAP: Library = Library::in_python("textwrap", source!("python/textwrap.py"));
pub const WARNINGS: Library = Library::in_python("warnings", source!("python/warnings.py"));

/// The builtins that need a library.
pub const BUILTINS: &[Native] = &[Native::new("open", open)];

fn open(interp: &mut Interp, args: Args) -> Result<Value> {
    if interp.is_staging() {
        bail!(TypeError, "a kernel cannot open files");
    }
    interp.module_member(IO.name, "open").and_then(|open| interp.call(&open, args))
}
