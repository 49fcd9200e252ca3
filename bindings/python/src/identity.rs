//! Gives an object one identity on the other side, without keeping it alive.
//!
//! A kernel is compiled once for each template argument, and must forget it when it dies. And `x.grad is x.grad`.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use fajin_script::session::guest::{Struct, Value};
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
    let is_passing =
        matches!(value, Value::Matrix(_) | Value::Place(_) | Value::Method(_)) || value.downcast::<Struct>().is_some();
    let new = || Bound::new(py, Proxy::new(value.clone())).map(Bound::into_any);
    let Some(address) = value.address().filter(|_| !is_passing) else { return new() };
    if let Some(known) = PROXIES.lock().by_address.get(&address).and_then(|known| known.bind(py).upgrade()) {
        return Ok(known);
    }
    let proxy = new()?;
    let reference = PyWeakrefReference::new(&proxy)?.unbind();
    let Proxies { by_address, sweep_at } = &mut *PROXIES.lock();
    if by_address.len() >= *sweep_at {
        by_address.retain(|_, known| known.bind(py).upgrade().is_some());
        *sweep_at = 2 * by_address.len() + 64;
    }
    by_address.insert(address, reference);
    Ok(proxy)
}
