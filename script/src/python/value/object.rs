//! The one trait through which the evaluator uses library and foreign objects.

use std::any::Any;
use std::sync::{Arc, Weak};

use fajin_vm::storage::View;

use super::{Args, BuiltinType, Function, Graph, Iter, Value};
use crate::python::seam::Type;
use crate::source::Name;
use crate::syntax::Operator;
use crate::{Error, Interp, Result, error};

/// Each operation has a default that raises what Python would.
pub trait Object: Any + Send + Sync {
    fn builtin_type(&self) -> &'static BuiltinType;

    /// Names its type in messages.
    fn type_name(&self) -> &str {
        self.builtin_type().name
    }

    fn repr(&self, _interp: &mut Interp) -> Result<String> {
        Ok(format!("<{}>", self.type_name()))
    }

    /// Shows the values that it holds, so that a cycle through it can be freed.
    fn show_parts(&self, _graph: &mut Graph) {}

    /// A method that the program has given it, as a struct's class does.
    fn own_method(&self, _name: &str) -> Option<Value> {
        None
    }

    /// The names that it has beyond those of its type.
    fn own_names(&self) -> Vec<Name> {
        Vec::new()
    }

    /// Asked for names that are not among its methods.
    fn attribute(&self, _interp: &mut Interp, _name: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    fn set_attribute(&self, _interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        drop(value);
        Err(cannot_set(self.type_name(), name))
    }

    /// Whether it had one of that name that could go.
    fn delete_attribute(&self, _name: &str) -> bool {
        false
    }

    fn item(&self, _interp: &mut Interp, _index: &Value) -> Result<Value> {
        Err(lacking(self.type_name(), "is not subscriptable"))
    }

    fn set_item(&self, _interp: &mut Interp, _index: &Value, value: Value) -> Result<()> {
        drop(value);
        Err(lacking(self.type_name(), "does not support item assignment"))
    }

    /// In a kernel the arguments may be places.
    fn call(&self, _interp: &mut Interp, _args: Args) -> Result<Value> {
        Err(lacking(self.type_name(), "is not callable"))
    }

    fn iterate(&self, _interp: &mut Interp) -> Result<Iter> {
        Err(lacking(self.type_name(), "is not iterable"))
    }

    fn length(&self) -> Option<usize> {
        None
    }

    /// A short cut. None leaves it to `__bool__` and the length.
    fn truth(&self) -> Option<bool> {
        None
    }

    /// `self op other`, or `other op self` when reflected. None leaves it to the other operand.
    fn operate(&self, _interp: &mut Interp, _op: Operator, _other: &Value, _reflected: bool) -> Result<Option<Value>> {
        Ok(None)
    }

    /// `self op= other`. False leaves it to [`Self::operate`].
    fn update(&self, _interp: &mut Interp, _op: Operator, _other: &Value) -> Result<bool> {
        Ok(false)
    }

    /// Whether, as a member of a class, it receives the instance as a function would.
    fn is_method(&self) -> bool {
        false
    }

    /// The function that it decorates, as a kernel does.
    fn function(&self) -> Option<&Function> {
        None
    }

    /// The type that it stands for under the current settings.
    fn as_type(&self, _interp: &Interp) -> Option<Type> {
        None
    }

    /// For an object of another Python: what stands for it in all its wrappers, and lives as long as it does.
    fn identity(&self) -> Option<&Arc<dyn Any + Send + Sync>> {
        None
    }

    /// For a function, a class or an array of records of another Python: one of ours that is made from it.
    fn adopt(&self, _interp: &mut Interp) -> Result<Option<Value>> {
        Ok(None)
    }

    /// What stands for it in a new version of the program: `this`, or a copy. None if nothing can.
    fn carried(&self, _this: &Value) -> Option<Value> {
        None
    }

    /// The values that it holds, which a reload compares, and replaces in what [`Self::carried`] gives.
    fn parts(&self) -> Vec<Value> {
        Vec::new()
    }

    fn set_parts(&self, parts: Vec<Value>) {
        drop(parts);
    }

    /// Tells a reload whether the rest of its state has changed.
    fn digest(&self) -> u64 {
        0
    }

    /// For an array that is read and written where it lies, as NumPy's is.
    fn view(&self) -> Option<&View> {
        None
    }

    /// For an array of another library: its memory, or why that cannot be used.
    fn memory(&self) -> Option<Result<&Memory>> {
        None
    }
}

// Each type has a copy of the defaults, which these keep short.
#[inline(never)]
fn lacking(type_name: &str, ability: &str) -> Error {
    error!(TypeError, "'{type_name}' object {ability}")
}

#[inline(never)]
pub(crate) fn cannot_set(type_name: &str, name: &str) -> Error {
    error!(AttributeError, "cannot set '{name}' of a '{type_name}' object")
}

pub struct Memory {
    pub view: View,
    pub grad: Option<View>,
}

/// A named constant with no behaviour, such as `Ellipsis` or `ti.cpu`. Equal ones are one object.
#[derive(PartialEq)]
pub struct Marker {
    pub of: &'static BuiltinType,
    pub text: &'static str,
}

impl Object for Marker {
    fn builtin_type(&self) -> &'static BuiltinType {
        self.of
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(self.text.into())
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

/// Its value's attributes are the names around a function of another Python.
pub struct Surroundings(pub Value);

impl Object for Surroundings {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("surroundings", "The closure, globals and builtins of a function.");
        &TYPE
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }
}

impl Surroundings {
    /// `of` is what a source holds. None if the function has died.
    pub(crate) fn look_up(
        of: &Weak<dyn Any + Send + Sync>,
        interp: &mut Interp,
        name: &str,
    ) -> Option<Result<Option<Value>>> {
        let Value::Object(names) = &of.upgrade()?.downcast::<Self>().ok()?.0.clone() else { return None };
        Some(names.attribute(interp, name))
    }
}
