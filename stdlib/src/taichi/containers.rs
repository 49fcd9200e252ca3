//! The names of `taichi` for vectors, matrices, structs, fields, ndarrays and layouts.

use fajin_compiler::SparseOp;
use fajin_script::python::value::{BuiltinType, Native, Value};
use fajin_script::taichi::data::sparse::{self, on_node};
use fajin_script::taichi::data::{self, Field, Ndarray, axes, of_dtype};
use fajin_script::{Interp, Module, Result};

pub fn define(interp: &Interp, module: &mut Module) {
    module.add_types(TYPES);
    module.add(FUNCTIONS);
    module.set("root", interp.taichi.trees.root.clone());
    for name in "i j k l ij ik il jk jl kl ijk ijl ikl jkl ijkl".split(' ') {
        module.set(name, axes(name.bytes().map(|letter| (letter - b'i').into())).expect("a layout may have four axes"));
    }
}

const TYPES: &[&BuiltinType] = &[
    &data::VECTOR,
    &data::MATRIX,
    &data::STRUCT,
    &data::FIELD,
    &data::SCALAR_FIELD,
    &data::MATRIX_FIELD,
    &data::STRUCT_FIELD,
    &data::NDARRAY,
    &data::SCALAR_NDARRAY,
    &data::VECTOR_NDARRAY,
    &data::MATRIX_NDARRAY,
    &data::FIELDS_BUILDER,
    &data::SNODE,
];

const FUNCTIONS: &[Native] = &[
    Native::new("field", |interp, args| of_dtype(interp, args, Field::create)),
    Native::new("ndarray", |interp, args| of_dtype(interp, args, Ndarray::create)),
    Native::new("tensor", data::tensor),
    Native::new("dataclass", data::dataclass),
    Native::new("axes", |_, args| axes(args.variadic()?.iter().map(Value::as_size).collect::<Result<Vec<_>>>()?)),
    Native::new("activate", |interp, args| on_node(interp, args, SparseOp::Activate)),
    Native::new("deactivate", |interp, args| on_node(interp, args, SparseOp::Deactivate)),
    Native::new("is_active", |interp, args| on_node(interp, args, SparseOp::IsActive)),
    Native::new("length", |interp, args| on_node(interp, args, SparseOp::Length)),
    Native::new("append", sparse::append_to_node),
    Native::new("get_addr", data::get_addr),
    Native::new("rescale_index", sparse::rescale_index),
    Native::new("deactivate_all_snodes", |interp, args| {
        args.exactly().and_then(|[]| sparse::deactivate_every_tree(interp))
    }),
    Native::new("memory_usage", sparse::memory_usage),
];
