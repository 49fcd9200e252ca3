//! What another Python may use, when an engine is its guest: these types, and the public methods of [`Interp`].

use fajin_vm::Stop;

pub use crate::python::Changes;
use crate::python::eval::ModuleId;
use crate::python::value::Descriptor;
pub use crate::python::value::{
    Args, Attributes, BoundMethod, BuiltinType, Class, Complex, Dict, Graph, Iter, Marker, Memory, Native, Object,
    Range, Slice, Value, foreign_objects_under,
};
pub use crate::session::ForeignFunction;
use crate::syntax::ParameterKind;
pub use crate::taichi::Access;
pub use crate::taichi::data::{Group, MATRIX, Ndarray, Struct, Type, VECTOR, all_notes, array_error};
use crate::{Interp, Name};

impl Interp {
    pub fn module_name(&self, module: ModuleId) -> Name {
        self.globals(module).name.clone()
    }

    /// What interrupts the engine.
    pub fn stop_flag(&self) -> &Stop {
        &self.runtime.stop
    }

    /// For the child of a fork, in which only the calling thread lives on. Each of a parent's children has its own
    /// `number`, and so its own random numbers.
    pub fn become_child(&mut self, number: u64) {
        self.runtime.forget_threads();
        self.taichi.random.branch(number);
    }
}

/// A Python function's parameters: each name, the name of its kind in `inspect`, and any default.
pub fn parameters_of(function: &Value) -> Option<Vec<(Name, &'static str, Option<Value>)>> {
    let function = function.function()?;
    let parameters = function.code.parameters.iter().zip(&function.defaults).map(|(parameter, default)| {
        let kind = match parameter.kind {
            ParameterKind::PositionalOnly => "POSITIONAL_ONLY",
            ParameterKind::Ordinary => "POSITIONAL_OR_KEYWORD",
            ParameterKind::ExtraPositional => "VAR_POSITIONAL",
            ParameterKind::KeywordOnly => "KEYWORD_ONLY",
            ParameterKind::ExtraKeywords => "VAR_KEYWORD",
        };
        (parameter.name.clone(), kind, default.clone())
    });
    Some(parameters.collect())
}

impl Value {
    /// Whether its attributes are its entries or members, as those of `v.x` and `ray.origin` are.
    pub fn has_parts_by_name(&self) -> bool {
        matches!(self, Self::Matrix(_) | Self::Place(_)) || self.downcast::<Struct>().is_some()
    }

    /// Whether it stands for a kernel's variable, or for an element of a field or an array.
    pub fn is_an_element(&self) -> bool {
        match self {
            Self::Matrix(matrix) => matrix.is_an_element(),
            _ => matches!(self, Self::Place(_)) || self.downcast().is_some_and(Struct::is_an_element),
        }
    }
}

impl Class {
    pub fn has_static_method(&self, name: &str) -> bool {
        self.lookup(name).is_some_and(|own| matches!(own.downcast(), Some(Descriptor::Static(_))))
    }

    /// The names of its static methods.
    pub fn static_names(&self) -> Vec<Name> {
        self.member_names().into_iter().filter(|name| self.has_static_method(name)).collect()
    }
}
