//! The kernel language's data as values: types, matrices, structs and fields. Each works in both scopes.

mod algebra;
mod field;
mod matrix;
mod shape;
mod structure;
mod types;

pub use self::algebra::{MATRIX_METHODS, matmul, on_entries};
use self::field::Element;
pub use self::field::Field;
pub use self::matrix::Matrix;
pub use self::shape::Shape;
pub(crate) use self::shape::{Part, count_indices, spread_index};
pub use self::structure::{Struct, StructType};
pub use self::types::Type;
use crate::Library;

/// The methods of fields that are kernels.
pub(crate) static FIELD_KERNELS: Library = Library {
    name: "_field_kernels",
    define: |_, module| crate::stage::define_language(module),
    source: Some(include_str!("field_kernels.py")),
};
