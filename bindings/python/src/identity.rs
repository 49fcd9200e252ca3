//! Gives an object one identity on the other side, without keeping it alive.
//!
//! A kernel is compiled once for each template argument, and must forget it when it dies. And `x.grad is x.grad`.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use fajin_script::session::guest::Value;
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyWeakrefReference};
use rustc_hash::FxHashMap;

use crate::proxy::Proxy;

pub type Token = Arc<dyn Any + Send + Sync>;

/// The callback of the weak reference removes the entry.
type Entry = (Token, Py<PyWeakrefReference>);

/// By the object's address.
static TOKENS: LazyLock<Mutex<FxHashMap<usize, Entry>>> = LazyLock::new(Mutex::default);

/// The same for as long as the object lives. One that cannot be referred to weakly gets a new one each time.
pub fn token_of(object: &Bound<'_, PyAny>) -> Token {
    let address = object.as_ptr().addr();
    if let Some((token, _)) = TOKENS.lock().get(&address) {
        return token.clone();
    }
    let forget = PyCFunction::new_closure(object.py(), None, None, move |_, _| {
        let _entry = TOKENS.lock().remove(&address);
    });
    let token: Token = Arc::new(address);
    if let Ok(reference) = forget.and_then(|forget| PyWeakrefReference::new_with(object, forget)) {
        let _replaced = TOKENS.lock().insert(address, (token.clone(), reference.unbind()));
    }
    token
}

#[derive(Default)]
struct Proxies {
    /// A value lives as long as its proxy, so no other can have the address until the reference is dead.
    by_address: FxHashMap<usize, Py<PyWeakrefReference>>,
    /// The size at which the dead are next removed.
    sweep_at: usize,
}

static PROXIES: LazyLock<Mutex<Proxies>> = LazyLock::new(Mutex::default);

/// The same for as long as it lives, except for what is made anew at each read, such as a field's element.
pub fn proxy_of<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    if let Some(known) = known(py, value) {
        return Ok(known);
    }
    let proxy = Proxy::wrap(py, value.clone())?;
    register(&proxy, value).map(|()| proxy)
}

#[inline]
fn lasting_address(value: &Value) -> Option<usize> {
    value.address().filter(|_| !value.has_parts_by_name() && !matches!(value, Value::Method(_)))
}

/// The object that stands for a value, if one is alive.
#[inline]
pub fn known<'py>(py: Python<'py>, value: &Value) -> Option<Bound<'py, PyAny>> {
    let address = lasting_address(value)?;
    PROXIES.lock().by_address.get(&address)?.bind(py).upgrade()
}

/// The object must keep the value alive.
#[inline]
pub fn register(object: &Bound<'_, PyAny>, value: &Value) -> PyResult<()> {
    let Some(address) = lasting_address(value) else { return Ok(()) };
    let reference = PyWeakrefReference::new(object)?.unbind();
    let Proxies { by_address, sweep_at } = &mut *PROXIES.lock();
    if by_address.len() >= *sweep_at {
        by_address.retain(|_, known| known.bind(object.py()).upgrade().is_some());
        *sweep_at = 2 * by_address.len() + 64;
    }
    by_address.insert(address, reference);
    Ok(())
}
