//! The front end: parses Python, evaluates module scope, and stages kernels for the compiler.
//!
//! One evaluator serves both scopes. Compiling a kernel is evaluating its body with some values unknown,
//! so `ti.static`, templates and classes need no second mechanism.
//!
//! | Layer | Its job |
//! |---|---|
//! | [`session`] | A program as its host sees it: names, calls, data, reloading and watching |
//! | [`taichi`] | The kernel language: its data, staging, and the launches of kernels |
//! | [`python`] | Values, evaluation, builtins and text |
//! | `syntax` | Source text to a tree |
//! | The files beside this one | Errors, limits, sources and strings |
//!
//! A layer uses only those below it. The one exception is `python/seam.rs`, and `tests/suite/layers.rs` checks both.

#![forbid(unsafe_code)]

mod error;
pub mod limits;
pub mod python;
pub mod session;
mod source;
mod string;
mod syntax;
pub mod taichi;

pub use error::{Error, ErrorKind, Result};
pub use python::eval::{Library, Module, Nature, truncate};
pub use python::host::{Host, Warning};
pub use python::seam::Interp;
pub use source::{Location, Name, Source, Span};
pub use syntax::{Comparison, Operator, UnaryOperator};
