//! The kernel language's data as values: types, matrices, structs, fields, arrays and layouts. Each works in both scopes.

mod address;
mod algebra;
mod carrier;
mod columns;
mod component;
mod constructors;
mod defaulted;
mod derivative;
mod element;
mod elementwise;
mod elimination;
mod field;
mod group;
mod made;
mod matrix;
mod ndarray;
mod node;
mod notes;
mod print;
mod quantised;
mod shape;
pub mod sparse;
mod struct_class;
mod structure;
mod tree;
mod types;

use std::sync::Arc;

pub use self::address::get_addr;
pub(crate) use self::algebra::matmul;
pub(crate) use self::carrier::{Carrier, Fate, is_data, widens};
pub use self::columns::columns;
pub(crate) use self::component::Component;
pub use self::constructors::{MATRIX, VECTOR, of_dtype};
pub use self::defaulted::{DefaultScalar, DefaultedType};
pub use self::derivative::Derivative;
use self::element::Element;
pub(crate) use self::element::leaf_index;
pub use self::element::{Stored, array_error};
pub(crate) use self::elementwise::{on_entries, on_floats};
pub(crate) use self::elimination::ELIMINATION;
pub use self::field::{FIELD, Field, MATRIX_FIELD, SCALAR_FIELD, STRUCT_FIELD};
pub use self::group::Group;
pub(crate) use self::made::{Scalars, scalars_of};
pub use self::matrix::Matrix;
pub use self::ndarray::Record;
pub use self::ndarray::{
    ArrayAnnotation, ElementPattern, MATRIX_NDARRAY, NDARRAY, Ndarray, SCALAR_NDARRAY, STRUCT_NDARRAY, VECTOR_NDARRAY,
    is_array, tensor,
};
pub(crate) use self::ndarray::{ArrayKind, Order, field_cells, has_slice, members_of, transfer};
pub(crate) use self::node::Node;
pub use self::node::{FIELDS_BUILDER, SNODE, axes};
pub use self::notes::all_notes;
pub use self::print::{FloatStyle, shortest_decimal};
pub use self::quantised::{BITPACKED_FIELDS, QuantType};
pub use self::shape::Shape;
pub(crate) use self::shape::{Part, count_indices, spread_index};
pub use self::struct_class::{dataclass, struct_of_members};
pub use self::structure::{STRUCT, Struct, StructType};
pub use self::tree::{SNODE_TREE, Trees};
pub(crate) use self::tree::{TreeHandle, storage_error};
pub use self::types::{DATA_TYPE, Type};
use super::stage;
use crate::Library;
use crate::python::value::{Native, Value};

fn address_of<T>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

/// The methods of fields that are kernels.
pub(crate) static FIELD_KERNELS: Library = Library {
    name: "_field_kernels",
    define: |_, module| {
        const NAMES: &[Native] = &[
            Native::new("kernel", super::define_kernel),
            Native::new("grouped", stage::grouped),
            Native::new("ndrange", stage::ndrange),
        ];
        module.add(NAMES);
        module.set("template", Value::Native(&stage::TEMPLATE));
    },
    source: Some(|| include_str!("field_kernels.py").into()),
};
