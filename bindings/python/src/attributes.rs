//! The attributes of a proxy: the engine's, which its class lists, and the program's own.

use fajin_script::ErrorKind;
use fajin_script::session::guest::Value;
use pyo3::exceptions::PyAttributeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PySet, PyString, PyType};

use crate::convert::from_python;
use crate::engine::enter;
use crate::foreign::Foreign;
use crate::proxy::{Any, Proxy};

/// Stands in a class for a name that the engine has for its values, or for the type itself.
#[pyclass(frozen, module = "fajin._native")]
pub struct Member {
    name: String,
    ty: Py<Proxy>,
    /// Set if it is a plain method that the library writes in Python. CPython binds that faster than the engine can.
    method: Option<Py<PyAny>>,
}

#[pymethods]
impl Member {
    #[new]
    fn new(py: Python<'_>, name: String, ty: Py<Proxy>) -> Self {
        let is_method = |found: &Any<'_>| {
            let is_function =
                found.cast::<Proxy>().is_ok_and(|found| matches!(found.get().value(), Value::Function(_)));
            matches!(ty.get().value(), Value::Class(class) if is_function && !class.has_static_method(&name))
        };
        let method = ty.get().attribute(py, &name).ok().filter(is_method).map(Bound::unbind);
        Self { name, ty, method }
    }

    fn __get__<'py>(
        this: &Bound<'py, Self>,
        instance: &Any<'py>,
        _class: Option<&Bound<'py, PyType>>,
    ) -> PyResult<Any<'py>> {
        let (py, Self { name, ty, method }) = (this.py(), this.get());
        match instance.cast::<Proxy>() {
            Ok(instance) if let Some(method) = method => bound_method(method.bind(py), instance),
            Ok(instance) => instance.get().attribute(py, name).or_else(|error| {
                // A function of the type, such as `Matrix.identity`, can be reached through a value too.
                ty.get().attribute(py, name).ok().filter(|_| error.is_instance_of::<PyAttributeError>(py)).ok_or(error)
            }),
            Err(_) => Ok(ty.get().attribute(py, name).unwrap_or_else(|_| this.clone().into_any())),
        }
    }

    fn __repr__(&self) -> String {
        format!("<attribute '{}'>", self.name)
    }
}

pub fn bound_method<'py>(function: &Any<'py>, instance: &Any<'py>) -> PyResult<Any<'py>> {
    static METHOD_TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    METHOD_TYPE.import(function.py(), "types", "MethodType")?.call1((function, instance))
}

/// The engine gets what it can take, so that kernels see it. What is the program's own also goes in the proxy's
/// `__dict__`, and so comes back as the same object.
pub fn set(proxy: &Bound<'_, Proxy>, name: &Bound<'_, PyString>, object: &Any<'_>) -> PyResult<()> {
    let (py, own, text) = (proxy.py(), proxy.get().value(), name.to_str()?);
    let set_in_engine = |value| {
        enter(py, |interp| match interp.load(value).and_then(|value| interp.set_attribute(own, text, value)) {
            Err(refusal) if refusal.kind() == ErrorKind::AttributeError => Ok(Err(refusal)),
            outcome => outcome.map(Ok),
        })
    };
    let is_part = own.has_parts_by_name();
    let refusal = match is_part.then(|| set_in_engine(from_python(object)?)).transpose()? {
        Some(Ok(())) => return Ok(()),
        refusal => refusal.and_then(Result::err),
    };
    let in_class = proxy.get_type().getattr_opt(name)?;
    if own.is_none() || in_class.as_ref().map_or(Ok(false), |member| member.hasattr("__set__"))? {
        return set_in_python(proxy, name, Some(object));
    }
    let is_own = proxy.getattr("__dict__")?.contains(name)?;
    // As in Python, an instance's own attribute may hide a method of its class.
    let can_be_hidden = |found: &Value| matches!((own, found), (Value::Instance(_), Value::Method(_)));
    let is_the_engines =
        !is_own && enter(py, |interp| Ok(interp.attribute(own, text).is_ok_and(|found| !can_be_hidden(&found))))?;
    match refusal {
        // An element of a field is gone after the statement, and so would the attribute be.
        Some(refusal) if is_the_engines || own.is_an_element() => enter(py, |_| Err(refusal)),
        Some(_) => set_in_python(proxy, name, Some(object)),
        None if is_the_engines => set_in_engine(from_python(object)?)?.or_else(|refusal| enter(py, |_| Err(refusal))),
        None => {
            // A copy would miss the changes that the program makes later.
            let is_mutable = object.is_instance_of::<PyList>()
                || object.is_instance_of::<PyDict>()
                || object.is_instance_of::<PySet>();
            _ = set_in_engine(if is_mutable { Foreign::opaque(object) } else { from_python(object)? })?;
            set_in_python(proxy, name, Some(object))
        }
    }
}

pub fn delete(proxy: &Bound<'_, Proxy>, name: &Bound<'_, PyString>) -> PyResult<()> {
    set_in_python(proxy, name, None)?;
    let (own, name): (&Value, _) = (proxy.get().value(), name.to_str()?);
    enter(proxy.py(), |interp| Ok(_ = interp.delete_attribute(own, name)))
}

/// `None` deletes it.
fn set_in_python(proxy: &Bound<'_, Proxy>, name: &Bound<'_, PyString>, object: Option<&Any<'_>>) -> PyResult<()> {
    let object = object.map_or(std::ptr::null_mut(), Bound::as_ptr);
    // SAFETY: all three are alive, and this thread has the GIL.
    match unsafe { ffi::PyObject_GenericSetAttr(proxy.as_ptr(), name.as_ptr(), object) } {
        0 => Ok(()),
        _ => Err(PyErr::fetch(proxy.py())),
    }
}
