//! The kernel language's data as values: types, matrices, structs, fields, arrays and layouts. Each works in both scopes.

mod address;
mod algebra;
pub mod array;
mod columns;
mod defaulted;
mod derivative;
mod element;
mod field;
mod matrix;
mod ndarray;
mod node;
mod shape;
mod sparse;
mod structure;
mod tree;
mod types;

pub use self::algebra::{MATRIX_METHODS, matmul, on_entries};
pub use self::columns::columns;
pub use self::defaulted::{DefaultScalar, DefaultedType};
pub(crate) use self::derivative::Component;
pub use self::derivative::Derivative;
use self::element::Element;
pub use self::element::{Stored, array_error};
pub use self::field::Field;
pub use self::matrix::Matrix;
pub use self::ndarray::{ArrayAnnotation, ElementPattern, Ndarray, is_array, tensor};
pub(crate) use self::ndarray::{ArrayKind, Order, has_slice, transfer};
pub(crate) use self::node::Node;
pub use self::node::define_layouts;
pub use self::shape::Shape;
pub(crate) use self::shape::{Part, count_indices, spread_index};
pub use self::structure::{Struct, StructType};
pub use self::tree::Trees;
pub(crate) use self::tree::storage_error;
pub use self::types::Type;
use crate::Library;

/// The methods of fields that are kernels.
pub(crate) static FIELD_KERNELS: Library = Library {
    name: "_field_kernels",
    define: |_, module| crate::stage::define_language(module),
    source: Some(include_str!("field_kernels.py")),
};
