//! A program as its host sees it: kernels and data that are found by name, and new versions of its source.

mod call;
mod completion;
mod data;
mod foreign;
mod inspection;
mod interactive;
mod path;
mod rehearsal;
mod reload;
mod tiers;
mod transcript;

pub use self::call::{Callee, KernelOutline, Leaf, Parameter};
pub use self::data::Data;
pub use self::foreign::ForeignFunction;
pub use self::inspection::FieldEntry;
pub use self::interactive::Statement;
pub use self::path::Path;
pub use self::transcript::Transcript;
