//! fajin runs Taichi programs with no CPython and no LLVM.
//!
//! An [`Engine`] holds one program, with its kernels and fields, and reaches the outside world only through its
//! [`Host`]. Kernels work on the application's own memory, with no copy.
//!
//! ```
//! use fajin::{Console, Engine, Options};
//!
//! let source = "
//! import taichi as ti
//!
//! @ti.kernel
//! def scale(values: ti.types.ndarray(), factor: ti.f32) -> ti.f32:
//!     total = 0.0
//!     for i in values:
//!         values[i] *= factor
//!         total += values[i]
//!     return total
//! ";
//! let mut engine = Engine::new(Options::default(), Console);
//! engine.load("scale.py", source)?;
//! let scale = engine.kernel("scale")?;
//!
//! let mut values = vec![1.0f32, 2.0, 3.0];
//! let total: f32 = engine.call(scale, (&mut values, 2.0))?.get()?;
//! assert_eq!((values, total), (vec![2.0, 4.0, 6.0], 12.0));
//! # Ok::<(), fajin::Error>(())
//! ```
//!
//! | Feature | What it adds |
//! |---|---|
//! | `jit`, on by default | Native code. Without it, kernels run in the interpreter |
//! | `linalg` | `ti.linalg`, with sparse matrices and their solvers |
//! | `ndarray` | Views of the `ndarray` crate as [`Buffer`]s |

#![warn(missing_docs)]

mod argument;
mod bound;
mod buffer;
mod diagnostic;
mod engine;
mod error;
mod finding;
mod host;
mod lease;
mod options;
mod structs;
mod types;
mod value;

pub use argument::{Argument, Arguments};
pub use bound::BoundCall;
pub use buffer::{Buffer, Element};
pub use engine::Report;
pub use engine::{Block, Engine, Field, FieldInfo, Interrupter, Kernel, KernelInfo, Pinned, Snapshot};
pub use error::{Error, Result};
pub use fajin_derive::Struct;
pub use fajin_script::session::{Change, Discard, Outcome, Subject};
pub use fajin_vm::never_switch_stacks;
pub use fajin_vm::storage::MeteredAllocator;
pub use finding::Finding;
pub use host::{Console, Host};
pub use options::{Isa, JobSystem, Options, Tier};
pub use structs::{Item, Member, Struct, StructLayout};
pub use types::{ScalarType, Type};
pub use value::{FromValues, Output, Results, Value};

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../docs/reloading.md")]
struct ManualOfReloading;

#[cfg(doctest)]
#[doc = include_str!("../docs/snapshots.md")]
struct ManualOfSnapshots;

/// Keeps other crates from implementing a trait.
mod sealed {
    pub trait Sealed {}
}

/// For the code that `#[derive(Struct)]` writes.
#[doc(hidden)]
pub mod derived {
    pub use crate::structs::{Cells, seen_as};
}

/// What the `fajin` command and the tests look at. None of it is stable.
#[doc(hidden)]
pub mod internals {
    pub use crate::diagnostic::render_error;
    pub use fajin_script::Location;
    pub use fajin_script::taichi::profile;
    pub use fajin_vm::{KernelStats, LoadedKernel, TaskStats, TaskTier, Tuning};
}
