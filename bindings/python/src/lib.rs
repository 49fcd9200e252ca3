//! `fajin._native`: the engine inside CPython.
//!
//! The `ti` API is the engine's own. Plain data is copied across, arrays share their memory, and anything else is
//! wrapped: CPython's objects as [`foreign::Foreign`], and ours as [`proxy::Proxy`].

mod arrays;
mod attributes;
mod classes;
mod collector;
mod convert;
mod copies;
mod display;
mod engine;
mod errors;
mod foreign;
mod host;
mod identity;
mod interrupt;
mod kinds;
mod names;
mod pickles;
mod protocols;
mod proxy;
mod records;
mod shapes;

use pyo3::prelude::*;

/// So that the command's `--max-memory` covers all that a program takes.
#[global_allocator]
static ALLOCATOR: fajin::MeteredAllocator = fajin::MeteredAllocator::new(std::alloc::System);

/// The package's `_bridge` module, which has what is simpler to say in Python.
fn bridge(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static BRIDGE: pyo3::sync::PyOnceLock<Py<PyModule>> = pyo3::sync::PyOnceLock::new();
    BRIDGE.get_or_try_init(py, || py.import("fajin._bridge").map(Bound::unbind)).map(|module| module.bind(py))
}

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::process::ExitCode;

    use fajin_script::session::guest::{Value, parameters_of};
    use pyo3::intern;
    use pyo3::prelude::*;
    use pyo3::types::{PyDict, PyTuple, PyType};

    #[pymodule_export]
    use crate::attributes::Member;
    #[pymodule_export]
    use crate::collector::around_collection;
    use crate::convert::to_python;
    #[pymodule_export]
    use crate::display::Display;
    use crate::engine::{self, enter};
    #[pymodule_export]
    use crate::pickles::Fields;
    use crate::proxy::Any;
    #[pymodule_export]
    use crate::proxy::Proxy;
    #[pymodule_export]
    use crate::shapes::Shapes;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::protocols::add_to(module)
    }

    /// An instance of a program's own subclass, which has no value yet.
    #[pyfunction]
    fn blank<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, Proxy>> {
        Proxy::unset(class)
    }

    /// Every class's `__new__`. A program's own subclass has another signature, and passes ours its arguments in `__init__`.
    #[pyfunction]
    #[pyo3(signature = (class, /, *positional, **keywords))]
    fn new<'py>(
        class: &Bound<'py, PyType>,
        positional: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Any<'py>> {
        if class.getattr(intern!(class.py(), "_built"))?.is(class) {
            crate::classes::construct(class, positional, keywords)
        } else {
            blank(class).map(Bound::into_any)
        }
    }

    /// A Python function's parameters: each name, its kind, and a tuple of its default or an empty one.
    #[pyfunction]
    fn parameters<'py>(function: &Bound<'py, Proxy>) -> PyResult<Any<'py>> {
        let parameter = |(name, kind, default): (fajin_script::Name, &str, Option<Value>)| {
            Value::tuple([name.into(), kind.into(), Value::tuple(default)])
        };
        let all = parameters_of(function.get().value()).map(|all| Value::tuple(all.into_iter().map(parameter)));
        to_python(function.py(), &all.unwrap_or_default())
    }

    #[pyfunction]
    fn is_staging(py: Python<'_>) -> PyResult<bool> {
        enter(py, |interp| Ok(interp.is_staging()))
    }

    /// Runs the `fajin` command, which has an engine of its own, and gives its exit status.
    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> Option<u8> {
        let status = py.detach(|| fajin_cli::main(arguments));
        (0..=u8::MAX).find(|&number| ExitCode::from(number) == status)
    }

    /// Whether the engine has a module such as `taichi.math`.
    #[pyfunction]
    fn has_module(py: Python<'_>, name: &str) -> PyResult<bool> {
        enter(py, |interp| Ok(interp.import(name).is_ok()))
    }

    #[pyfunction]
    fn source_of(py: Python<'_>, module: &str) -> PyResult<Option<String>> {
        enter(py, |interp| Ok(interp.library(module).and_then(|library| library.source.map(|text| text()))))
    }

    #[pyfunction]
    fn names_in(py: Python<'_>, module: &str, is_complete: bool) -> PyResult<Vec<String>> {
        let names =
            enter(py, |interp| interp.import(module).and_then(|id| interp.names_in(&Value::Module(id), is_complete)))?;
        Ok(names.iter().map(ToString::to_string).collect())
    }

    #[pyfunction]
    fn member<'py>(py: Python<'py>, module: &str, name: &str) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &engine::member(py, module, name)?)
    }

    #[pyfunction]
    fn after_fork(number: u64) {
        engine::after_fork(number);
    }
}
