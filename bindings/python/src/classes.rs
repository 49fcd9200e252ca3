//! The engine's types as classes of Python's. `_classes.py` builds each from what its descriptor says.

use std::sync::LazyLock;

use fajin_script::session::guest::{BuiltinType, Class, Value};
use parking_lot::Mutex;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};
use rustc_hash::FxHashMap;

use crate::engine::enter;
use crate::identity::{known, register};
use crate::proxy::Proxy;

/// By the address of the descriptor.
static BUILTIN: LazyLock<Mutex<FxHashMap<usize, Py<PyType>>>> = LazyLock::new(Mutex::default);

#[inline]
pub fn of_value<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyType>> {
    match value {
        Value::Instance(instance) => of_class(py, &instance.class),
        _ => of_builtin(py, value.builtin_type()),
    }
}

#[inline]
pub fn of_builtin<'py>(py: Python<'py>, ty: &'static BuiltinType) -> PyResult<Bound<'py, PyType>> {
    let address = std::ptr::from_ref(ty).addr();
    if let Some(class) = BUILTIN.lock().get(&address) {
        return Ok(class.bind(py).clone());
    }
    let bases = [ty.base, ty.second_base].into_iter().flatten().map(|base| of_builtin(py, base));
    let made = build(py, Value::Builtin(ty), ty.name, ty.doc, bases.collect::<PyResult<_>>()?)?;
    // Another thread may have made it meanwhile.
    Ok(BUILTIN.lock().entry(address).or_insert_with(|| made.clone().unbind()).bind(py).clone())
}

/// For one that the engine's library writes in Python.
pub fn of_class<'py>(py: Python<'py>, class: &std::sync::Arc<Class>) -> PyResult<Bound<'py, PyType>> {
    let value = Value::Class(class.clone());
    if let Some(known) = known(py, &value) {
        return Ok(known.cast_into()?);
    }
    let bases = class.ancestors.iter().map(|base| of_class(py, base)).collect::<PyResult<_>>()?;
    let made = build(py, value.clone(), &class.name, class.docstring.as_deref().unwrap_or_default(), bases)?;
    register(&made, &value).map(|()| made)
}

/// The one that a class stands for, or derives from.
pub fn engine_type<'py>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, Proxy>> {
    Ok(class.getattr(intern!(class.py(), "_type"))?.cast_into()?)
}

/// Calls its [`engine_type`].
pub fn construct<'py>(
    class: &Bound<'py, PyType>,
    positional: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    crate::protocols::call(engine_type(class)?.get().value(), positional, keywords)
}

#[cold]
fn build<'py>(
    py: Python<'py>,
    ty: Value,
    name: &str,
    doc: &str,
    bases: Vec<Bound<'py, PyType>>,
) -> PyResult<Bound<'py, PyType>> {
    let members = Vec::from_iter(enter(py, |interp| interp.attribute_names(&ty))?.iter().map(ToString::to_string));
    let ty = Proxy::of_class(&py.get_type::<Proxy>(), ty)?;
    Ok(py.import("fajin._classes")?.call_method1("build", (ty, name, doc, bases, members))?.cast_into()?)
}
