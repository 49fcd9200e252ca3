//! Strided memory as Python sees it: subscripts, and conversion to and from numbers and lists. Ndarrays and the
//! library's arrays share it.

mod cells;
mod convert;
mod subscript;
mod types;

use fajin_vm::storage::View;

pub use self::cells::{PIECE, few_cells, from_cells};
pub use self::convert::{default_type, nested_lists, shape_text, to_cell, to_view, view_to_read};
pub use self::subscript::{index_parts, position_on_axis, skipped_axes, subscript};
pub use self::types::{dtype_kind, dtype_name, promote};
use crate::Interp;
use crate::python::value::Value;

impl Interp {
    /// A NumPy array over the memory.
    pub fn array(&self, view: View) -> Value {
        (self.taichi.make_array)(view)
    }
}
