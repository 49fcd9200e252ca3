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
    &data::STRUCT_NDARRAY,
    &data::FIELDS_BUILDER,
    &data::BITPACKED_FIELDS,
    &data::SNODE,
];

const FUNCTIONS: &[Native] = &[
    Native::new("field", |interp, args| of_dtype(interp, args, Field::create)).with_doc("field(dtype, shape=None, order=None, name=None, offset=None, needs_grad=False, needs_dual=False, layout=None, names=None) -> Field\nMakes a field. With no shape, it must be placed in a layout."),
    Native::new("ndarray", |interp, args| of_dtype(interp, args, Ndarray::create)).with_doc("ndarray(dtype, shape, needs_grad=False, names=None, needs_dual=False) -> Ndarray\nMakes an array of zeros that kernels take as an argument."),
    Native::new("tensor", data::tensor).with_doc("tensor(data, dtype=None, names=None) -> Ndarray\nCopies data into a new ndarray."),
    Native::new("dataclass", data::dataclass).with_doc("dataclass(cls)\nMakes a struct type of a class with annotated members."),
    Native::new("axes", |_, args| axes(args.variadic()?.iter().map(Value::as_size).collect::<Result<Vec<_>>>()?)).with_doc("axes(*numbers)\nThe axes with these numbers, as `ti.ij` is `ti.axes(0, 1)`."),
    Native::new("activate", |interp, args| on_node(interp, args, SparseOp::Activate)).with_doc("activate(node, index)\nActivates a cell of a sparse node."),
    Native::new("deactivate", |interp, args| on_node(interp, args, SparseOp::Deactivate)).with_doc("deactivate(node, index)\nDeactivates a cell of a sparse node, or empties a list."),
    Native::new("is_active", |interp, args| on_node(interp, args, SparseOp::IsActive)).with_doc("is_active(node, index)\nWhether a cell of a sparse node is active."),
    Native::new("length", |interp, args| on_node(interp, args, SparseOp::Length)).with_doc("length(node, index)\nThe length of a list of a dynamic node."),
    Native::new("append", sparse::append_to_node).with_doc("append(node, index, value)\nAdds to a list of a dynamic node, and gives the item's position."),
    Native::new("get_addr", data::get_addr).with_doc("get_addr(field, indices, /)\nIn a kernel, the address of a cell."),
    Native::new("rescale_index", sparse::rescale_index).with_doc("rescale_index(a, b, index)\nThe index in the field or node `b` that covers this one of `a`."),
    Native::new("deactivate_all_snodes", |interp, args| {
        args.exactly().and_then(|[]| sparse::deactivate_every_tree(interp))
    }).with_doc("deactivate_all_snodes()\nDeactivates every cell of every sparse node."),
    Native::new("memory_usage", sparse::memory_usage).with_doc("memory_usage() -> list[dict[str, Any]]\nThe fields and the bytes of each tree that is alive."),
];
