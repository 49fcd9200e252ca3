//! Where frames go other than to windows: `--frames` and `--out` of `python -m fajin`, and notebooks.

use std::path::PathBuf;

use fajin_script::session::guest::Native;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::from_python;
use crate::engine::{enter, lend};

pub static VIEWER: Native = Native::new("viewer", |interp, _| {
    lend(interp, |py| from_python(&py.import("fajin._notebook")?.call_method0("viewer")?))
});

/// Where the frames go, from when it is made.
#[pyclass(frozen, module = "fajin._native")]
pub struct Display(fajin_gui::Display);

#[pymethods]
impl Display {
    #[new]
    fn new(py: Python<'_>, frames: Option<u64>, out: Option<PathBuf>) -> PyResult<Self> {
        let out = out.map(fajin_gui::Destination::new).transpose().map_err(PyValueError::new_err)?;
        let display = fajin_gui::Display::new(frames, out);
        enter(py, |interp| {
            fajin_gui::install(interp, &display);
            Ok(Self(display))
        })
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        enter(py, |interp| self.0.finish(interp))
    }

    fn why_nothing_was_saved(&self) -> Option<&'static str> {
        self.0.why_nothing_was_saved()
    }
}
