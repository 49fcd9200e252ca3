//! A kernel is compiled once for each template argument, and must forget it when it dies without keeping it alive.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyWeakrefReference};
use rustc_hash::FxHashMap;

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
