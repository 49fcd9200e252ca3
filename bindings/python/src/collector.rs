//! Lets CPython's collector free the cycles that pass through the engine, such as `self.advance = self.step`.
//!
//! That collector must be shown each reference once, by its one owner, but many proxies may share the value that holds
//! a [`Foreign`]. So as a full collection starts, we find the foreign objects that only proxies keep alive. Each proxy
//! takes a reference of its own to those under it, and one piece of garbage, the [`Discount`], claims the engine's.
//!
//! Invariant: the discount holds only while neither the engine has run nor a proxy been made since it was worked out.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fajin_script::Interp;
use fajin_script::session::guest::{Value, foreign_objects_under};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyWeakrefReference};
use pyo3::{PyTraverseError, PyVisit};
use rustc_hash::FxHashMap;

use crate::engine::{enter_if_idle, lend};
use crate::foreign::Foreign;
use crate::proxy::Proxy;

const OLDEST_GENERATION: u8 = 2;

/// For an allocator that does not count its blocks.
const LEAST_OBJECTS: usize = 50_000;

/// These change only under the GIL.
static DISCOUNT_HOLDS: AtomicBool = AtomicBool::new(false);
static DISCOUNT_HELD_TO_THE_END: AtomicBool = AtomicBool::new(true);

/// The proxies that have references of their own, until the collection ends.
static BORROWERS: Mutex<Vec<Py<PyWeakrefReference>>> = Mutex::new(Vec::new());

#[inline]
pub fn cancel_discount() {
    DISCOUNT_HOLDS.store(false, Relaxed);
}

#[pyclass(frozen, module = "fajin._native")]
struct Discount(Vec<Value>);

#[pymethods]
impl Discount {
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        let claimed = self.0.iter().filter(|_| DISCOUNT_HOLDS.load(Relaxed));
        claimed.filter_map(Value::downcast).try_for_each(|foreign: &Foreign| visit.call(&foreign.object))
    }
}

/// For `gc.callbacks`.
#[pyfunction]
pub fn around_collection(phase: &str, details: &Bound<'_, PyAny>) -> PyResult<()> {
    if details.get_item("generation")?.extract::<u8>()? < OLDEST_GENERATION {
        return Ok(());
    }
    if phase == "start" { prepare(details.py()) } else { conclude(details.py()) }
}

fn prepare(py: Python<'_>) -> PyResult<()> {
    let objects = py.import("gc")?.call_method0("get_objects")?.cast_into::<PyList>()?;
    let proxies = Vec::from_iter(objects.iter().filter_map(|object| object.cast_into::<Proxy>().ok()));
    let roots = Vec::from_iter(proxies.iter().map(|proxy| proxy.get().value()));
    let Some(under) = enter_if_idle(|_| foreign_objects_under(&roots)) else { return Ok(()) };
    let mut claimed = FxHashMap::default();
    for (proxy, values) in proxies.iter().zip(&under).filter(|(_, values)| !values.is_empty()) {
        let foreign = values.iter().filter_map(|value| Some((value.downcast::<Foreign>()?, value)));
        claimed.extend(foreign.clone().map(|(foreign, value)| (std::ptr::from_ref(foreign), value.clone())));
        proxy.get().borrow_objects(foreign.map(|(foreign, _)| foreign.object.clone_ref(py)).collect());
        BORROWERS.lock().push(PyWeakrefReference::new(proxy)?.unbind());
    }
    let garbage = PyList::new(py, [Discount(claimed.into_values().collect())])?;
    garbage.append(&garbage)?;
    DISCOUNT_HOLDS.store(true, Relaxed);
    Ok(())
}

fn conclude(py: Python<'_>) -> PyResult<()> {
    DISCOUNT_HELD_TO_THE_END.store(DISCOUNT_HOLDS.swap(false, Relaxed), Relaxed);
    let borrowers = std::mem::take(&mut *BORROWERS.lock());
    for borrower in borrowers {
        borrower.bind(py).upgrade_as::<Proxy>()?.inspect(|proxy| proxy.get().borrow_objects(Vec::new()));
    }
    enter_if_idle(|interp| interp.collect_garbage());
    Ok(())
}

/// CPython collects by the count of its objects, however large their fields are, so the engine asks by their bytes.
pub fn collect(interp: &mut Interp) -> usize {
    let objects = lend(interp, |py| {
        let gc = py.import("gc")?;
        if gc.call_method0("isenabled")?.is_truthy()? {
            gc.call_method0("collect")?;
            // A finaliser that uses the engine spares its cycle, but runs only once.
            if !DISCOUNT_HELD_TO_THE_END.load(Relaxed) {
                gc.call_method0("collect")?;
            }
        }
        py.import("sys")?.call_method0("getallocatedblocks")?.extract()
    });
    LEAST_OBJECTS.max(objects.unwrap_or_default())
}
