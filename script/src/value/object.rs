//! The one trait through which the evaluator uses library and foreign objects.

use std::any::Any;
use std::sync::Arc;

use fajin_vm::storage::View;

use super::{Args, Graph, Iter, Native, Value};
use crate::data::Type;
use crate::syntax::Operator;
use crate::{Interp, Result, bail};

/// Each operation has a default that raises what Python would.
pub trait Object: Any + Send + Sync {
    fn type_name(&self) -> &str;

    fn repr(&self, _interp: &mut Interp) -> Result<String> {
        Ok(format!("<{}>", self.type_name()))
    }

    /// Shows the values that it holds, so that a cycle through it can be freed.
    fn show_parts(&self, _graph: &mut Graph) {}

    fn methods(&self) -> &'static [Native] {
        &[]
    }

    /// Asked for names that are not among its methods.
    fn attribute(&self, _interp: &mut Interp, _name: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    fn set_attribute(&self, _interp: &mut Interp, name: &str, _value: Value) -> Result<()> {
        bail!(AttributeError, "cannot set '{name}' of a '{}' object", self.type_name())
    }

    fn item(&self, _interp: &mut Interp, _index: &Value) -> Result<Value> {
        bail!(TypeError, "'{}' object is not subscriptable", self.type_name())
    }

    fn set_item(&self, _interp: &mut Interp, _index: &Value, _value: Value) -> Result<()> {
        bail!(TypeError, "'{}' object does not support item assignment", self.type_name())
    }

    /// In a kernel the arguments may be places.
    fn call(&self, _interp: &mut Interp, _args: Args) -> Result<Value> {
        bail!(TypeError, "'{}' object is not callable", self.type_name())
    }

    fn iterate(&self, _interp: &mut Interp) -> Result<Iter> {
        bail!(TypeError, "'{}' object is not iterable", self.type_name())
    }

    fn length(&self) -> Option<usize> {
        None
    }

    /// `self op other`, or `other op self` when reflected. None leaves it to the other operand.
    fn operate(&self, _interp: &mut Interp, _op: Operator, _other: &Value, _reflected: bool) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Whether, as a member of a class, it receives the instance as a function would.
    fn is_method(&self) -> bool {
        false
    }

    /// The type that it stands for under the current settings. Calls and attributes then go to that type.
    fn as_type(&self, _interp: &Interp) -> Option<Type> {
        None
    }

    /// For an object of another Python: what stands for it in all its wrappers, and lives as long as it does.
    fn identity(&self) -> Option<&Arc<dyn Any + Send + Sync>> {
        None
    }

    /// For a function or a class of another Python: one of ours that is made from it.
    fn adopt(&self, _interp: &mut Interp) -> Result<Option<Value>> {
        Ok(None)
    }

    /// For an array of another library: its memory, or why that cannot be used.
    fn memory(&self) -> Option<Result<&Memory>> {
        None
    }
}

pub struct Memory {
    pub view: View,
    pub grad: Option<View>,
}

/// A named constant with no behaviour, such as `Ellipsis` or `ti.cpu`.
pub struct Marker {
    pub type_name: &'static str,
    pub text: &'static str,
}

impl Object for Marker {
    fn type_name(&self) -> &str {
        self.type_name
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(self.text.into())
    }
}
