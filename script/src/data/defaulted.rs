//! The types that are made from `float` or `int`, and so follow the latest `ti.init`, even if they were made before it.

use std::sync::Arc;

use fajin_vm::ScalarType;
use parking_lot::Mutex;

use super::{Shape, StructType, Type};
use crate::source::Name;
use crate::value::{Class, Graph, Object, Value};
use crate::{Interp, Result, Settings};

/// A scalar type that `ti.init` chooses.
#[derive(Clone, Copy)]
pub enum DefaultScalar {
    Float,
    Int,
    /// As wide as `Int`.
    Unsigned,
}

impl DefaultScalar {
    /// For `float` and `int`.
    pub fn named_by(value: &Value) -> Option<Self> {
        match value {
            Value::Native(native) if native.name == "float" => Some(Self::Float),
            Value::Native(native) if native.name == "int" => Some(Self::Int),
            _ => None,
        }
    }

    pub fn under(self, settings: &Settings) -> ScalarType {
        match self {
            Self::Float => settings.default_float,
            Self::Int => settings.default_int,
            Self::Unsigned if settings.default_int.bits() == 64 => ScalarType::U64,
            Self::Unsigned => ScalarType::U32,
        }
    }
}

pub enum DefaultedType {
    Shaped(Option<Shape>, DefaultScalar),
    /// With the annotation of each member, and the layout that they gave under the latest defaults.
    Struct(Vec<Value>, Mutex<([ScalarType; 2], Arc<StructType>)>),
}

fn defaults(interp: &Interp) -> [ScalarType; 2] {
    [interp.settings.default_float, interp.settings.default_int]
}

impl DefaultedType {
    /// The type whose constructor to call. Before `ti.init`, a vector keeps all its digits for whatever that chooses.
    pub(crate) fn for_values(&self, interp: &Interp) -> Type {
        match *self {
            Self::Shaped(shape, DefaultScalar::Float) if !interp.settings.is_initialised && !interp.is_staging() => {
                Type::shaped(shape, ScalarType::F64)
            }
            _ => self.now(interp),
        }
    }

    fn now(&self, interp: &Interp) -> Type {
        match self {
            Self::Shaped(shape, scalar) => Type::shaped(*shape, scalar.under(&interp.settings)),
            Self::Struct(annotations, latest) => {
                let (made_under, layout) = &mut *latest.lock();
                if std::mem::replace(made_under, defaults(interp)) != *made_under {
                    *layout = layout.retyped(annotations.iter().map(|annotation| interp.to_type(annotation).ok()));
                }
                Type::Struct(layout.clone())
            }
        }
    }
}

impl Object for DefaultedType {
    fn type_name(&self) -> &str {
        "DataType"
    }

    fn show_parts(&self, graph: &mut Graph) {
        if let Self::Struct(annotations, latest) = self {
            graph.show(annotations);
            graph.show(latest.try_lock().as_deref().map(|(_, layout)| layout));
        }
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        Ok(self.now(interp).to_string())
    }

    fn as_type(&self, interp: &Interp) -> Option<Type> {
        Some(self.now(interp))
    }
}

impl Interp {
    /// The type of a struct whose members have these annotations.
    pub fn struct_type(&self, members: &[(Name, Value)], class: Option<Arc<Class>>) -> Result<Value> {
        let typed = members.iter().map(|(name, annotation)| Ok((name.clone(), self.to_type(annotation)?)));
        let layout = StructType::new(typed.collect::<Result<_>>()?, class)?;
        let annotations = Vec::from_iter(members.iter().map(|(_, annotation)| annotation.clone()));
        let is_defaulted =
            |ty: &Value| DefaultScalar::named_by(ty).is_some() || ty.downcast::<DefaultedType>().is_some();
        Ok(if annotations.iter().any(is_defaulted) {
            Value::object(DefaultedType::Struct(annotations, Mutex::new((defaults(self), layout))))
        } else {
            Value::Type(Type::Struct(layout))
        })
    }

    /// The type that a defaulted one stands for now. None for any other value.
    pub(crate) fn settled_type(&self, value: &Value) -> Option<Value> {
        value.downcast::<DefaultedType>().map(|ty| Value::Type(ty.now(self)))
    }
}
