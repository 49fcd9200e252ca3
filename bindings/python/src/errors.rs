//! Exceptions, in both directions.

use fajin_script::{Error, ErrorKind};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::foreign::Foreign;

/// Python's own class of that name, or one that is made for Taichi's.
pub fn class(py: Python<'_>, kind: ErrorKind) -> PyResult<&Bound<'_, PyAny>> {
    static CLASSES: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let classes = CLASSES.get_or_try_init(py, || {
        let mut classes: Vec<Py<PyAny>> = Vec::new();
        for &kind in ErrorKind::ALL {
            let class = if kind.is_taichi() {
                let (bases, members) = (kind.bases().iter().map(|&base| &classes[base as usize]), PyDict::new(py));
                members.set_item("__module__", "fajin")?;
                py.get_type::<PyType>().call1((kind.name(), PyTuple::new(py, bases)?, members))?
            } else {
                py.import("builtins")?.getattr(kind.name())?
            };
            classes.push(class.unbind());
        }
        PyResult::Ok(classes)
    })?;
    Ok(classes[kind as usize].bind(py))
}

pub fn to_python(py: Python<'_>, error: &Error) -> PyErr {
    if let Some(original) = error.object().and_then(|object| object.downcast::<Foreign>()) {
        return PyErr::from_value(original.object.bind(py).clone());
    }
    let exception = class(py, error.kind()).and_then(|class| match error.kind() {
        ErrorKind::SystemExit => class.call1((error.message().parse::<i32>().unwrap_or(1),)),
        _ => class.call1((message(error),)),
    });
    exception.map_or_else(|failure| failure, PyErr::from_value)
}

/// With the lines of the kernel and its funcs, which Python's traceback does not have.
fn message(error: &Error) -> String {
    let rendered = fajin::internals::render_error(error);
    rendered.strip_prefix(&format!("error[{}]: ", error.class_name())).unwrap_or(&rendered).into()
}

pub fn from_python(py: Python<'_>, error: PyErr) -> Error {
    let exception = error.into_value(py).into_bound(py).into_any();
    // A class comes after its bases, so the last that fits is the nearest.
    let fits = |kind: &&ErrorKind| class(py, **kind).and_then(|class| exception.is_instance(class)).unwrap_or(false);
    let kind = *ErrorKind::ALL.iter().rfind(fits).unwrap_or(&ErrorKind::BaseException);
    Error::new(kind, exception.to_string()).with_object(Foreign::opaque(&exception))
}
