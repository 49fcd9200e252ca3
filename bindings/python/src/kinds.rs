//! What an object of CPython's is to the engine. That follows from its class, and `_bridge.kinds` decides it.

use parking_lot::Mutex;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyWeakrefReference};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// NumPy's, as the numbers are.
    Array,
    Float,
    Integer,
    Bool,
    /// Any other library's array.
    Tensor,
    Type,
    Object,
}

/// Asking Python is slow, and a loop passes the same few classes again and again.
const MOST_REMEMBERED: usize = 6;

/// A class's address, and the reference that says whether it is still that class's. A class may hold fields.
type Entry = (usize, Py<PyWeakrefReference>, Kind);

static LATEST: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

#[inline]
pub fn remembered(object: &Bound<'_, PyAny>) -> Option<Kind> {
    let (latest, address) = (LATEST.lock(), object.get_type_ptr().addr());
    let (_, class, kind) = latest.iter().rfind(|entry| entry.0 == address)?;
    class.bind(object.py()).upgrade().map(|_| *kind)
}

pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Kind> {
    static KINDS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let class = PyWeakrefReference::new(&object.get_type())?;
    let name = KINDS.import(object.py(), "fajin._bridge", "kinds")?.get_item(&class)?;
    let kind = match name.cast::<PyString>()?.to_str()? {
        "array" => Kind::Array,
        "float" => Kind::Float,
        "integer" => Kind::Integer,
        "bool" => Kind::Bool,
        "tensor" => Kind::Tensor,
        "type" => Kind::Type,
        _ => Kind::Object,
    };
    // SAFETY: the object keeps its class alive.
    let is_built_in = unsafe { ffi::PyType_GetFlags(object.get_type_ptr()) } & ffi::Py_TPFLAGS_HEAPTYPE == 0;
    // Some types and built-in objects have twins in the engine, which must be looked for first.
    if kind != Kind::Type && !(kind == Kind::Object && is_built_in) {
        let mut latest = LATEST.lock();
        if latest.len() == MOST_REMEMBERED {
            latest.remove(0);
        }
        latest.push((object.get_type_ptr().addr(), class.unbind(), kind));
    }
    Ok(kind)
}
