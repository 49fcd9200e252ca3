//! What an object of CPython's is to the engine. That follows from its class, and `_bridge.kind_of` decides it.

use parking_lot::Mutex;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyWeakrefReference};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::bridge;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// This and the three kinds of number are NumPy's.
    Array,
    Float,
    Integer,
    Bool,
    /// Any other library's array.
    Tensor,
    Type,
    Object,
}

/// A program may make classes without end.
const MOST_REMEMBERED: usize = 1000;

struct Entry {
    /// Says whether the address is still that class's. A class may hold fields, so it is not kept alive.
    class: Py<PyWeakrefReference>,
    kind: Kind,
    /// Some types and built-in objects have twins in the engine, which must be looked for before their kind counts.
    may_have_twins: bool,
}

/// By the address of the class. Asking Python is slow, and a loop passes the same classes again and again.
static REMEMBERED: Mutex<FxHashMap<usize, Entry>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// The kind that is remembered for the object's class, and whether it may have twins.
#[inline]
fn look_up(object: &Bound<'_, PyAny>) -> Option<(Kind, bool)> {
    let remembered = REMEMBERED.lock();
    let entry = remembered.get(&object.get_type_ptr().addr())?;
    entry.class.bind(object.py()).upgrade().map(|_| (entry.kind, entry.may_have_twins))
}

/// None unless its class has been seen before, and its kind is all that there is to know of it.
#[inline]
pub fn remembered(object: &Bound<'_, PyAny>) -> Option<Kind> {
    look_up(object).and_then(|(kind, may_have_twins)| (!may_have_twins).then_some(kind))
}

pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Kind> {
    if let Some((kind, _)) = look_up(object) {
        return Ok(kind);
    }
    let class = object.get_type();
    let kind = match bridge(object.py())?.call_method1("kind_of", (&class,))?.cast::<PyString>()?.to_str()? {
        "array" => Kind::Array,
        "float" => Kind::Float,
        "integer" => Kind::Integer,
        "bool" => Kind::Bool,
        "tensor" => Kind::Tensor,
        "type" => Kind::Type,
        _ => Kind::Object,
    };
    // SAFETY: `class` is alive.
    let is_built_in = unsafe { ffi::PyType_GetFlags(class.as_type_ptr()) } & ffi::Py_TPFLAGS_HEAPTYPE == 0;
    let may_have_twins = kind == Kind::Type || kind == Kind::Object && is_built_in;
    let entry = Entry { class: PyWeakrefReference::new(&class)?.unbind(), kind, may_have_twins };
    let mut remembered = REMEMBERED.lock();
    if remembered.len() >= MOST_REMEMBERED {
        remembered.clear();
    }
    remembered.insert(class.as_type_ptr().addr(), entry);
    Ok(kind)
}
