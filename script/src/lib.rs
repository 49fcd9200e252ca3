//! The front end: parses Python, evaluates module scope, and stages kernels for the compiler.
//!
//! One evaluator serves both scopes. Compiling a kernel is evaluating its body with some values unknown,
//! so `ti.static`, templates and classes need no second mechanism.
//!
//! | Module | Its job |
//! |---|---|
//! | `syntax` | Source text to a tree |
//! | [`value`] | Python's values, and the trait of library objects |
//! | [`data`] | The kernel language's types, matrices, structs, fields and layouts |
//! | `eval` | Expressions for both scopes; statements and imports for module scope |
//! | [`stage`] | The statements of kernels, recorded with the compiler's builder |
//! | `kernel` | Instances of kernels, their launches and their gradients |
//! | [`embedding`] | A program as its host sees it: names, calls, data and reloading |
//! | `watch` | Applying edits to a program while it runs |
//! | [`text`], [`builtins`] | Formatting, and Python's builtins |
//!
//! These refer to each other, as any value may hold any other and any operation may run the program's code. The
//! layers that point one way are the crates.

#![forbid(unsafe_code)]

pub mod builtins;
pub mod data;
pub mod embedding;
mod error;
mod eval;
mod host;
mod kernel;
pub mod limits;
mod source;
pub mod stage;
mod string;
mod syntax;
pub mod text;
pub mod value;
mod watch;

pub use error::{Error, ErrorKind, Result};
pub use eval::{Interp, Library, Module, Settings, truncate};
pub use host::{Host, Warning};
pub use kernel::{Access, define_gradients, listing, profile};
pub use source::{Location, Name, Source, Span};
pub use syntax::{Comparison, Operator, UnaryOperator};
