//! A program as its host sees it: kernels and data that are found by name, and new versions of its source.

mod call;
mod data;
mod path;
mod rehearsal;
mod reload;

pub use self::call::{Callee, KernelOutline, Leaf, Parameter};
pub use self::data::Data;
pub use self::path::Path;
