//! Records the use of the tape, on which a gradient kernel keeps values for its backward sweep.
//!
//! Each iteration of a parallel loop has a tape of its own, which ends with it. The kernel's serial code has another,
//! which lasts for the launch. A function has none.

use fajin_vm::ScalarType;

use super::{Action, Builder, Local, Value};

impl Builder {
    /// Keeps `value` at the position that the `i32` local `top` holds, and adds one to `top`.
    pub fn push(&mut self, top: Local, value: Value) {
        assert_eq!(self.type_of_local(top), ScalarType::I32);
        self.record(Action::Push(top, value), []);
    }

    /// Subtracts one from `top`, and gives the value that was kept there, which must be of type `ty`.
    pub fn pop(&mut self, top: Local, ty: ScalarType) -> Value {
        assert_eq!(self.type_of_local(top), ScalarType::I32);
        self.record_value(Action::Pop(top), ty)
    }
}
