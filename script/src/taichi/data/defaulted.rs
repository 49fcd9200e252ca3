//! The types that are made from `float` or `int`, and so follow the latest `ti.init`, even if they were made before it.

use std::sync::Arc;

use fajin_vm::ScalarType;
use parking_lot::Mutex;

use super::types::{DATA_TYPE, FIELD, NDARRAY, TO_STRING};
use super::{Shape, StructType, Type};
use crate::python::builtins::{FLOAT, INT};
use crate::python::value::{Args, BuiltinType, Class, Graph, Native, Object, Value};
use crate::source::Name;
use crate::taichi::Settings;
use crate::taichi::stage::PACK_MEMBERS;
use crate::{Comparison, Interp, Result, bail};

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
            Value::Builtin(ty) if **ty == FLOAT => Some(Self::Float),
            Value::Builtin(ty) if **ty == INT => Some(Self::Int),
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
    [interp.taichi.settings.default_float, interp.taichi.settings.default_int]
}

impl DefaultedType {
    /// The type whose constructor to call. Before `ti.init`, a vector keeps all its digits for whatever that chooses.
    fn for_values(&self, interp: &Interp) -> Type {
        match *self {
            Self::Shaped(shape, DefaultScalar::Float)
                if !interp.taichi.settings.is_initialised && !interp.is_staging() =>
            {
                Type::shaped(shape, ScalarType::F64)
            }
            _ => self.now(interp),
        }
    }

    fn now(&self, interp: &Interp) -> Type {
        match self {
            Self::Shaped(shape, scalar) => Type::shaped(*shape, scalar.under(&interp.taichi.settings)),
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

const EQUALS: Native = Native::new("__eq__", |interp, args| {
    let [this, other] = args.exactly()?;
    interp.compare(Comparison::Eq, &Value::Type(interp.to_type(this)?), other)
});

impl Object for DefaultedType {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("DefaultedType", "A type that is made from `float` or `int`, and follows `ti.init`.")
                .with_protocols(BuiltinType::CALLABLE)
                .deriving(&DATA_TYPE)
                .with_methods(&[TO_STRING, FIELD, NDARRAY, EQUALS]);
        &TYPE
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

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        match self {
            Self::Struct(annotations, latest) if name == "members" => {
                Ok(Some(latest.lock().1.members_as(annotations.iter().cloned())))
            }
            _ => self.now(interp).attribute(interp, name),
        }
    }

    fn own_names(&self) -> Vec<Name> {
        match self {
            Self::Shaped(shape, _) => Type::shaped(*shape, ScalarType::F32).own_names(),
            Self::Struct(_, latest) => Type::Struct(latest.lock().1.clone()).own_names(),
        }
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        self.for_values(interp).call(interp, args)
    }

    fn as_type(&self, interp: &Interp) -> Option<Type> {
        Some(self.now(interp))
    }
}

impl Interp {
    /// The type of a struct whose members have these annotations.
    pub fn struct_type(&self, members: &[(Name, Value)], class: Option<Arc<Class>>) -> Result<Value> {
        let is_pack = |ty: &Value| matches!(ty, Value::Class(class) if class.lookup(PACK_MEMBERS).is_some());
        if let Some((name, _)) = members.iter().find(|(_, annotation)| is_pack(annotation)) {
            bail!(ValueError, "the member `{name}` of a struct cannot be an argument pack or a Python dataclass");
        }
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
}
