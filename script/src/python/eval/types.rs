//! The type of a value, and the names that it has.

use std::sync::Arc;

use crate::python::builtins::{DICT, TUPLE};
use crate::python::seam::StructClasses;
use crate::python::value::{BuiltinType, Class, Unsupported, Value};
use crate::source::Name;
use crate::{Interp, Result};

impl Interp {
    pub fn type_of(&mut self, value: &Value) -> Result<Value> {
        Ok(match value {
            Value::Instance(instance) => Value::Class(instance.class.clone()),
            Value::Object(object) if value.is_foreign() => object.attribute(self, "__class__")?.unwrap_or_default(),
            _ => Value::Builtin(value.builtin_type()),
        })
    }

    pub fn is_instance(&mut self, value: &Value, class: &Value) -> Result<bool> {
        Ok(match (value, class) {
            (_, Value::Tuple(classes)) => {
                for class in classes.iter() {
                    if self.deeper(|interp| interp.is_instance(value, class))? {
                        return Ok(true);
                    }
                }
                false
            }
            (Value::Instance(instance), Value::Class(class)) if instance.class.is_a(class) => true,
            (_, Value::Class(own)) => match own.attributes.get("__class_instancecheck__") {
                Some(check) => {
                    self.call_with(&check, &[class.clone(), value.clone()]).and_then(|it| self.truth(&it))?
                }
                None => false,
            },
            (Value::Instance(instance), Value::Builtin(ty)) => instance.class.builtin_base().is_a(ty),
            (_, Value::Builtin(_)) if value.is_foreign() => {
                let lineage = self.type_of(value).and_then(|own| self.attribute(&own, "__mro__"))?;
                self.collect(&lineage)?.iter().any(|ancestor| ancestor.is(class))
            }
            (_, Value::Builtin(ty)) => value.builtin_type().is_a(ty),
            _ if class.is_foreign() => {
                let answer = self.call_method(class, "__instancecheck__", std::slice::from_ref(value))?;
                self.truth(&answer)?
            }
            _ if class.downcast::<Unsupported>().is_some() => false,
            _ => self.is_struct_of(value, class).ok_or_else(|| class.expected("a class or a tuple of classes"))?,
        })
    }

    /// What `dir` lists. It runs none of the program's code.
    pub fn attribute_names(&mut self, owner: &Value) -> Result<Vec<Name>> {
        Ok(match owner {
            Value::Module(id) => self.module_names(*id)?,
            Value::Class(class) => class.member_names(),
            Value::Instance(instance) => {
                instance.attributes.lock().keys().cloned().chain(instance.class.member_names()).collect()
            }
            Value::Builtin(ty) => {
                let functions = ty.functions.iter().copied().flatten().map(|function| function.name.into());
                self.names_in_type(ty)?.into_iter().chain(functions).collect()
            }
            _ => {
                let own = owner.as_object().map(|object| object.own_names()).unwrap_or_default();
                [own, self.names_in_type(owner.builtin_type())?].concat()
            }
        })
    }

    fn names_in_type(&mut self, ty: &BuiltinType) -> Result<Vec<Name>> {
        let names = ty
            .methods
            .iter()
            .map(|method| method.name)
            .chain([ty.attributes, ty.protocols].into_iter().flat_map(str::split_whitespace));
        let more = self.extension_of(ty)?.map(|class| class.member_names()).unwrap_or_default();
        Ok(names.map(Name::from).chain(more).collect())
    }

    /// The class, written in Python, that has more of a built-in type's methods.
    pub(super) fn extension_of(&mut self, ty: &BuiltinType) -> Result<Option<Arc<Class>>> {
        let extension = ty.extension.map(|class| class(self)).transpose()?;
        Ok(if let Some(Value::Class(class)) = &extension { Some(class.clone()) } else { None })
    }

    /// A real dict or tuple for a value that stands in for one, such as an `OrderedDict`. Any other is given back.
    pub fn as_builtin(&mut self, value: &Value) -> Result<Value> {
        let ty = match value {
            Value::Instance(instance) => instance.class.builtin_base(),
            Value::Object(object) => object.builtin_type(),
            _ => return Ok(value.clone()),
        };
        Ok(match ty {
            _ if ty.is_a(&DICT) => self.mapping(value)?.unwrap_or_default().into(),
            _ if ty.is_a(&TUPLE) => Value::tuple(self.collect(value)?),
            _ => value.clone(),
        })
    }

    /// A function, a class or an array of records of another Python as one of ours. Any other value is given back.
    pub fn adopted(&mut self, value: &Value) -> Result<Value> {
        let own = if let Value::Object(object) = value { object.adopt(self)? } else { None };
        Ok(own.unwrap_or_else(|| value.clone()))
    }
}

impl Class {
    /// With those that it inherits.
    pub fn member_names(&self) -> Vec<Name> {
        self.lineage().flat_map(|class| class.attributes.all().into_iter().map(|(name, _)| name)).collect()
    }
}
