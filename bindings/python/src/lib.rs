//! `fajin._native`: the engine inside CPython.
//!
//! The `ti` API is the engine's own. Plain data is copied across, arrays share their memory, and anything else is
//! wrapped: CPython's objects as [`foreign::Foreign`], and ours as [`proxy::Proxy`].

mod arrays;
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
mod names;
mod proxy;
mod records;

use pyo3::prelude::*;

/// The package's `_bridge` module, which has what is simpler to say in Python.
fn bridge(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static BRIDGE: pyo3::sync::PyOnceLock<Py<PyModule>> = pyo3::sync::PyOnceLock::new();
    BRIDGE.get_or_try_init(py, || py.import("fajin._bridge").map(Bound::unbind)).map(|module| module.bind(py))
}

#[pymodule]
mod _native {
    use fajin_script::session::guest::Value;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::collector::around_collection;
    use crate::convert::to_python;
    #[pymodule_export]
    use crate::display::Display;
    use crate::engine::{self, enter};
    #[pymodule_export]
    use crate::proxy::Proxy;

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
    fn after_fork() {
        engine::after_fork();
    }
}
