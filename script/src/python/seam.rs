//! All that Python knows of the layers above it.
//!
//! One evaluator serves both scopes, so it meets values and moments that only the kernel language can deal with. The
//! traits here name each such case, and `taichi` and `session` implement them.

use std::sync::Arc;

use fajin_vm::Runtime;
use fajin_vm::storage::Budget;

use super::eval::{Flow, Frame, ModuleId, Python, Values};
use super::text::Text;
use super::value::{Args, BuiltinType, Cell, Class, Native, Shared, Value};
use crate::session::Session;
use crate::source::{Name, Span};
use crate::syntax::{Call, Comparison, Expr, Operator, Stmt, UnaryOperator, Variable};
use crate::taichi::Taichi;
pub use crate::taichi::data::{Matrix, Type};
pub use crate::taichi::stage::{Place, Staged};
use crate::{Host, Result};

/// One engine: what it runs on, and the state of each layer.
pub struct Interp {
    pub host: Box<dyn Host>,
    pub runtime: Runtime,
    pub budget: Arc<Budget>,
    pub python: Python,
    pub taichi: Taichi,
    pub(crate) session: Session,
}

impl Interp {
    /// Whether a kernel's body is being evaluated, with some values unknown.
    #[inline]
    pub fn is_staging(&self) -> bool {
        self.taichi.stage.is_some()
    }

    /// Whether a scalar, a matrix or a subscript is known only when the kernel runs.
    #[inline]
    pub fn is_run_time(&self, value: &Value) -> bool {
        let is_staged = |value: &Value| match value {
            Value::Matrix(matrix) => matches!(matrix.entries()[0], Value::Staged(_)),
            _ => matches!(value, Value::Staged(_) | Value::Place(_)),
        };
        self.is_staging() && (is_staged(value) || value.as_sequence().is_some_and(|items| items.iter().any(is_staged)))
    }

    /// Does work that is no part of the kernel that may be being staged.
    pub(crate) fn outside_staging<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let stage = self.taichi.stage.take();
        let outcome = work(self);
        self.taichi.stage = stage;
        outcome
    }

    /// Drops the instances of kernels that no call can reach, and gives the count of the rest.
    pub(super) fn collect_kernels(&self) -> usize {
        self.drop_unreachable_instances()
    }

    #[inline]
    pub(super) fn is_watched(&self) -> bool {
        self.session.watch.is_some() | self.session.survey.is_some()
    }
}

impl Value {
    /// Whether operators on it are those of [`KernelValues`].
    pub(super) fn has_kernel_scalars(&self) -> bool {
        matches!(self, Self::Matrix(_) | Self::Staged(_))
    }

    /// The entries of a matrix, or a scalar alone.
    pub(super) fn kernel_scalars(&self) -> Vec<Self> {
        if let Self::Matrix(matrix) = self { matrix.entries().into_vec() } else { vec![self.clone()] }
    }
}

/// The part of a type that may be in a cycle.
pub(super) fn holder_in(ty: &Type) -> Option<Arc<Shared>> {
    if let Type::Struct(layout) = ty { Some(layout.clone()) } else { None }
}

/// Arithmetic in which an operand is a matrix or a staged scalar, in either scope.
pub(crate) trait KernelValues {
    fn kernel_binary(&mut self, op: Operator, left: &Value, right: &Value) -> Result<Value>;
    fn kernel_compare(&mut self, op: Comparison, left: &Value, right: &Value) -> Result<Value>;
    fn kernel_unary(&mut self, op: UnaryOperator, operand: &Value) -> Result<Value>;
    fn kernel_not(&mut self, operand: &Value) -> Result<Value>;
    fn kernel_abs(&mut self, operand: &Value) -> Result<Value>;
    /// `min` for `Lt`, and `max` for `Gt`.
    fn kernel_extreme(&mut self, better: Comparison, a: &Value, b: &Value) -> Result<Value>;
    /// To `int`, `float` or `bool`.
    fn kernel_cast(&mut self, value: &Value, to: &'static BuiltinType) -> Result<Value>;
}

/// Struct types stand in for classes.
pub(crate) trait StructClasses {
    /// What a class derives from if it names this value as a base. None if that is no struct type.
    fn class_for_struct_type(&mut self, ty: &Value) -> Result<Option<Arc<Class>>>;
    /// Of a struct, or of a place that holds one.
    fn class_of_struct(value: &Value) -> Option<&Arc<Class>>;
    /// None if `ty` is no struct type.
    fn is_struct_of(&self, value: &Value, ty: &Value) -> Option<bool>;
    fn is_derived_struct_type(&self, ty: &Value, base: &Value) -> bool;
}

/// What expressions and builtins do while a kernel is being staged.
pub(crate) trait Staging {
    /// Replaces a place by its value, also inside containers.
    fn load_in_kernel(&mut self, value: Value) -> Result<Value>;
    /// `positional` has the receiver, if there is one.
    fn call_in_kernel(
        &mut self,
        frame: &mut Frame,
        call: &Call,
        span: Span,
        callee: &Value,
        positional: &mut Values,
    ) -> Result<Value>;
    fn native_in_kernel(&mut self, native: &Native, args: Args) -> Result<Value>;
    /// Runs the body of a plain function or a func.
    fn body_in_kernel<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T;
    /// The arms are for false and for true.
    fn conditional_in_kernel(&mut self, frame: &mut Frame, test: &Expr, arms: [&Expr; 2]) -> Result<Value>;
    /// `and` or `or`, after a `left` that is not known yet. `arm` gives the result for each of its truths.
    fn connective_in_kernel(
        &mut self,
        left: &Value,
        arm: &mut dyn FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value>;
    fn membership_in_kernel(&mut self, item: &Value, container: &Value) -> Result<Value>;
    /// An item of a list or a tuple, at an index that is not known yet.
    fn item_in_kernel(&mut self, items: &[Value], index: &Value) -> Result<Value>;
    fn walrus_in_kernel(&mut self, frame: &mut Frame, target: &Expr, value: Value) -> Result<()>;
    fn print_in_kernel(&mut self, text: Text) -> Result<()>;
    /// A `range` whose start, stop or step is not a known integer.
    fn range_in_kernel(bounds: [&Value; 3]) -> Value;
    /// The variables that the open blocks have introduced.
    fn names_in_kernel(&mut self) -> Vec<Name>;
    /// Whether the marked operation is in a kernel or a func, rather than in a plain function that one calls.
    fn is_kernel_code(&self) -> bool;
}

/// Keeps a kernel from changing a Python value under a run-time branch or loop. Each does nothing at module scope.
pub trait Changes {
    /// Takes note of a value that may be new. It is, if nothing else refers to it.
    fn note_if_new(&mut self, value: &Value);
    /// Takes note of the cells that only a frame and its new closure refer to.
    fn note_new_cells(&mut self, cells: &[Cell]);
    /// Whatever changes a container or an object, or advances an iterator, asks this first.
    fn check_change(&self, owner: &Value) -> Result<()>;
    /// The same, for a method of another Python's own containers.
    fn check_foreign_method(&self, owner: &Value, name: &str, method: &Value) -> Result<()>;
    /// The same, for a variable that a plain function assigns.
    fn check_rebinding(&self, frame: &Frame, variable: &Variable) -> Result<()>;
}

/// Follows what a kernel reads as it is staged, so that each launch can find its arrays again.
pub(crate) trait Reading {
    /// There is no result if the attribute is missing or is a method.
    fn note_attribute(&mut self, owner: &Value, name: &str, result: Option<&Value>);
    fn note_variable(&mut self, frame: &Frame, variable: &Variable, value: &Value);
    fn note_global(&mut self, frame: &Frame, name: &Name, value: Option<&Value>);
}

/// Runs a program whose files may be edited meanwhile, or are only being checked.
pub(crate) trait Watching {
    /// The module scope of one of the program's own files has ended.
    fn note_imported(&mut self, module: ModuleId);
    fn run_watched(&mut self, module: ModuleId, path: &str, text: String) -> Result<()>;
    fn run_watched_iteration(&mut self, frame: &mut Frame, body: &[Stmt]) -> Result<Flow>;
}
