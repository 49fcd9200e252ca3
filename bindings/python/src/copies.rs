//! Keeps a list or a dict in step with its copy while a kernel is staged, so that both sides seem to share one.
//!
//! A kernel may change a global list, or hand one to a plain function that does. Whichever of the pair has changed is
//! copied to the other around each call of Python's, when either crosses again, and when staging ends.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use fajin_script::session::guest::{Changes, Value};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use rustc_hash::FxHashMap;

use crate::convert::{dict_of, from_python, to_python};
use crate::engine::enter;

struct Pair {
    value: Value,
    object: Py<PyAny>,
    /// The items of both when they were last in step. Those of a dict are its keys and values in turn.
    items: RefCell<Vec<(Value, Py<PyAny>)>>,
}

thread_local! {
    /// Whether the engine that has lent itself to this thread is staging a kernel.
    pub static IS_STAGING: Cell<bool> = const { Cell::new(false) };
    static IS_RECONCILING: Cell<bool> = const { Cell::new(false) };
    /// By the address of either side.
    static PAIRS: RefCell<FxHashMap<usize, Rc<Pair>>> = RefCell::default();
}

fn pair_at(address: Option<usize>) -> Option<Rc<Pair>> {
    PAIRS.with_borrow(|pairs| pairs.get(&address?).cloned())
}

/// The engine's side of a list or a dict that has crossed before.
pub fn value_of(object: &Bound<'_, PyAny>) -> PyResult<Option<Value>> {
    let value = pair_at(Some(object.as_ptr().addr())).map(|pair| pair.value.clone());
    value.map(|value| reconcile(object.py()).map(|()| value)).transpose()
}

pub fn object_of<'py>(py: Python<'py>, value: &Value) -> PyResult<Option<Bound<'py, PyAny>>> {
    pair_at(value.address()).map(|pair| reconcile(py).map(|()| pair.object.bind(py).clone())).transpose()
}

/// Notes that one has just been made as a copy of the other.
pub fn pair(value: &Value, object: &Bound<'_, PyAny>) {
    if IS_STAGING.get() {
        let items = items_of_value(value).into_iter().zip(items_of_object(object).into_iter().map(Bound::unbind));
        let pair = Rc::new(Pair {
            value: value.clone(),
            object: object.clone().unbind(),
            items: RefCell::new(items.collect()),
        });
        let addresses = value.address().into_iter().chain([object.as_ptr().addr()]);
        PAIRS.with_borrow_mut(|pairs| pairs.extend(addresses.map(|address| (address, pair.clone()))));
    }
}

pub fn reconcile(py: Python<'_>) -> PyResult<()> {
    if PAIRS.with_borrow(FxHashMap::is_empty) || IS_RECONCILING.replace(true) {
        return Ok(());
    }
    let all = PAIRS.with_borrow(|pairs| {
        Vec::from_iter(
            pairs.iter().filter(|(at, pair)| **at == pair.object.as_ptr().addr()).map(|(_, pair)| pair.clone()),
        )
    });
    let outcome = all.iter().try_for_each(|pair| pair.reconcile(py));
    IS_RECONCILING.set(false);
    outcome
}

/// For the end of a call, which may have staged a kernel.
#[inline]
pub fn finish(py: Python<'_>) -> PyResult<()> {
    if PAIRS.with_borrow(FxHashMap::is_empty) || IS_STAGING.get() {
        return Ok(());
    }
    let outcome = reconcile(py);
    drop(PAIRS.take());
    outcome
}

impl Pair {
    fn reconcile(&self, py: Python<'_>) -> PyResult<()> {
        let (object, known) = (self.object.bind(py), self.items.take());
        let (values, objects) = (items_of_value(&self.value), items_of_object(object));
        let is_known_value = |at: usize| known.get(at).is_some_and(|(value, _)| is_same(value, &values[at]));
        let is_known_object = |at: usize| known.get(at).is_some_and(|(_, object)| object.is(&objects[at]));
        let items = if values.len() != known.len() || !(0..values.len()).all(is_known_value) {
            let item = |at: usize| {
                if is_known_value(at) { Ok(known[at].1.bind(py).clone()) } else { to_python(py, &values[at]) }
            };
            let objects = (0..values.len()).map(item).collect::<PyResult<Vec<_>>>()?;
            refill_object(object, &objects)?;
            values.into_iter().zip(objects.into_iter().map(Bound::unbind)).collect()
        } else if self.is_forgotten() {
            let addresses = [self.value.address(), Some(object.as_ptr().addr())];
            PAIRS.with_borrow_mut(|pairs| addresses.iter().flatten().for_each(|address| _ = pairs.remove(address)));
            return Ok(());
        } else if objects.len() != known.len() || !(0..objects.len()).all(is_known_object) {
            let item =
                |at: usize| if is_known_object(at) { Ok(known[at].0.clone()) } else { from_python(&objects[at]) };
            let values = (0..objects.len()).map(item).collect::<PyResult<Vec<_>>>()?;
            enter(py, |interp| interp.check_change(&self.value))?;
            refill_value(py, &self.value, &values)?;
            values.into_iter().zip(objects.into_iter().map(Bound::unbind)).collect()
        } else {
            known
        };
        self.items.replace(items);
        Ok(())
    }

    /// Whether the engine has let go of its side.
    fn is_forgotten(&self) -> bool {
        match &self.value {
            Value::List(items) => Arc::strong_count(items) == 1,
            Value::Dict(entries) => Arc::strong_count(entries) == 1,
            _ => true,
        }
    }
}

fn is_same(a: &Value, b: &Value) -> bool {
    if let (Value::Staged(a), Value::Staged(b)) = (a, b) { a == b } else { a.is(b) }
}

fn items_of_value(value: &Value) -> Vec<Value> {
    match value {
        Value::Dict(dict) => dict.lock().iter().flat_map(|(key, item)| [key.value().clone(), item.clone()]).collect(),
        _ => value.as_sequence().unwrap_or_default().to_vec(),
    }
}

fn items_of_object<'py>(object: &Bound<'py, PyAny>) -> Vec<Bound<'py, PyAny>> {
    match object.cast::<PyDict>() {
        Ok(dict) => dict.iter().flat_map(<[_; 2]>::from).collect(),
        Err(_) => object.cast::<PyList>().into_iter().flatten().collect(),
    }
}

fn refill_value(py: Python<'_>, value: &Value, items: &[Value]) -> PyResult<()> {
    match value {
        Value::Dict(dict) => *dict.lock() = dict_of(py, items.as_chunks().0.to_vec())?,
        Value::List(list) => *list.lock() = items.to_vec(),
        _ => {}
    }
    Ok(())
}

fn refill_object<'py>(object: &Bound<'py, PyAny>, items: &[Bound<'py, PyAny>]) -> PyResult<()> {
    object.call_method0("clear")?;
    match object.cast::<PyDict>() {
        Ok(dict) => items.as_chunks().0.iter().try_for_each(|[key, item]| dict.set_item(key, item)),
        Err(_) => object.call_method1("extend", (items,)).map(drop),
    }
}
