//! What another Python may use, when an engine is its guest: these types, and the public methods of [`Interp`].

use fajin_vm::Stop;

pub use crate::python::Changes;
use crate::python::eval::ModuleId;
pub use crate::python::value::{
    Args, Attributes, BoundMethod, BuiltinType, Complex, Dict, Graph, Iter, Marker, Memory, Native, Object, Range,
    Slice, Value, foreign_objects_under,
};
pub use crate::session::ForeignFunction;
pub use crate::taichi::Access;
pub use crate::taichi::data::{MATRIX_FIELD, NDARRAY, Ndarray, SCALAR_FIELD, STRUCT_FIELD, Struct, Type, array_error};
use crate::{Interp, Name};

impl Interp {
    pub fn module_name(&self, module: ModuleId) -> Name {
        self.globals(module).name.clone()
    }

    /// What interrupts the engine.
    pub fn stop_flag(&self) -> &Stop {
        &self.runtime.stop
    }

    /// For the child of a fork, in which only the calling thread lives on.
    pub fn forget_threads(&mut self) {
        self.runtime.forget_threads();
    }
}
