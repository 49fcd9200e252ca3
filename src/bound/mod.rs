//! Calls that are resolved once, and can then be made from any thread.
//!
//! Two kinds of lock keep them from racing. The *gate* is shared by all bound calls, and is the engine's alone while it
//! works. Behind it, each tree that some bound call writes has a lock of its own, and a call takes those in one order.
//!
//! | Module | Its job |
//! |---|---|
//! | `gate` | Who may run |
//! | `plan` | What a call runs, and what each thread keeps for it |
//! | `binder` | The engine's side: it resolves each call again whenever the program may have changed |

mod binder;
mod gate;
mod plan;

use std::sync::Arc;

pub(crate) use self::binder::{Binder, Example};
use self::gate::Gate;
pub(crate) use self::gate::Held;
use crate::{Arguments, Error, Result, Results};

/// A kernel with its code found, which any thread can call. [`Engine::bind`](crate::Engine::bind) makes one.
///
/// Calls that only read a tree run together, and beside those that write other trees. One that conflicts with another
/// waits for it, and all wait while the engine itself is at work. It follows a reload, and it may outlive its engine.
#[derive(Clone)]
pub struct BoundCall {
    gate: Arc<Gate>,
    /// The number of its plan. The engine forgets that when the last clone has gone.
    ticket: Arc<usize>,
}

impl BoundCall {
    /// Runs the kernel to its end, with arguments of the same kinds as it was bound with.
    ///
    /// Numbers and the lengths of buffers may be any. Fields and template arguments must be the same.
    /// A thread's first call allocates, and later ones are as [`Engine::warm_up`](crate::Engine::warm_up) promises.
    #[inline]
    pub fn call(&self, arguments: impl Arguments) -> Result<Results> {
        let mut results = Results::default();
        arguments.with(|arguments| self.gate.call(*self.ticket, arguments, &mut results)).map_err(Error)?;
        Ok(results)
    }
}

impl std::fmt::Debug for BoundCall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("BoundCall").field(&self.ticket).finish()
    }
}
