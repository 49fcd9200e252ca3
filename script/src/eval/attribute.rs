//! Attributes, methods and the types of values.

use std::slice;

use super::class::class_attribute;
use super::{BUILTINS, Namespace};
use crate::source::Name;
use crate::value::{Descriptor, Instance, Member, Native, Object, Unsupported, Value};
use crate::{Error, ErrorKind, Interp, Result, bail, builtins, data, error, kernel};

impl Interp {
    pub fn attribute(&mut self, owner: &Value, name: &str) -> Result<Value> {
        Ok(self.member(owner, name)?.bound_to(owner))
    }

    /// None where [`Self::attribute`] would raise `AttributeError`.
    pub fn optional_attribute(&mut self, owner: &Value, name: &str) -> Result<Option<Value>> {
        match self.find_member(owner, name) {
            Err(error) if error.kind() == ErrorKind::AttributeError => Ok(None),
            found => Ok(found?.map(|member| member.bound_to(owner))),
        }
    }

    #[inline]
    pub(crate) fn member(&mut self, owner: &Value, name: &str) -> Result<Member> {
        match self.find_member(owner, name)? {
            Some(member) => Ok(member),
            None => Err(self.no_attribute(owner, name).suggesting(name, self.attribute_names(owner))),
        }
    }

    #[inline]
    fn find_member(&mut self, owner: &Value, name: &str) -> Result<Option<Member>> {
        let member = self.look_up_member(owner, name);
        if self.is_staging()
            && let Ok(Some(Member::Value(value))) = &member
        {
            self.note_attribute(owner, name, value);
        }
        member
    }

    fn look_up_member(&mut self, owner: &Value, name: &str) -> Result<Option<Member>> {
        if let Value::Instance(instance) = owner {
            return self.instance_member(owner, instance, name);
        } else if let Some(method) = Native::find(native_methods(owner), name) {
            return Ok(Some(Member::Method(method)));
        }
        let value = match owner {
            _ if name == "__class__" => Some(self.type_of(owner)),
            Value::Class(_) | Value::Function(_) if name == "__dict__" => Namespace::of(owner),
            Value::Int(_) | Value::BigInt(_) | Value::Float(_) if name == "real" => Some(owner.clone()),
            Value::Int(_) | Value::BigInt(_) if name == "imag" => Some(Value::Int(0)),
            Value::Float(_) if name == "imag" => Some(0.0.into()),
            Value::Method(method) if name == "__self__" => Some(method.receiver.clone()),
            Value::Method(method) if name == "__func__" => Some(method.function.clone()),
            Value::Class(class) if let Some(value) = class_attribute(class, name) => Some(value),
            Value::Class(class) => return class.lookup(name).map(|member| self.as_member(member, owner)).transpose(),
            Value::Module(id) => self.module_attribute(*id, name)?,
            Value::Function(function) => function.attributes.lock().get(name).cloned().or_else(|| match name {
                "__name__" => Some(function.name().into()),
                "__qualname__" => Some(function.code.qualified_name.clone().into()),
                "__module__" => Some(self.globals(function.module).name.clone().into()),
                "__doc__" => Some(function.code.docstring().map_or(Value::None, Value::Str)),
                _ => None,
            }),
            Value::Method(method) => {
                self.deeper(|interp| interp.optional_attribute(&method.function, name))?.map(|found| {
                    if kernel::is_gradient(&found) { Member::Method(found).bound_to(&method.receiver) } else { found }
                })
            }
            Value::Native(native) if name == "__name__" => Some(native.name.into()),
            Value::Native(native) => native.members.iter().find_map(|table| Native::find(table, name)),
            Value::Type(ty) => return Ok(ty.member(name)),
            Value::Matrix(matrix) => matrix.attribute(name)?,
            Value::Place(place) => return place.member(self, owner, name),
            Value::Object(object) if let Some(ty) = object.as_type(self) => match object.attribute(self, name)? {
                None => self.optional_attribute(&Value::Type(ty), name)?,
                own => own,
            },
            Value::Object(_) if let Some(method) = data::Struct::method(owner, name) => {
                return self.as_member(method, owner).map(Some);
            }
            Value::Object(object) => object.attribute(self, name)?,
            _ => None,
        };
        Ok(value.map(Member::Value))
    }

    fn instance_member(&mut self, owner: &Value, instance: &Instance, name: &str) -> Result<Option<Member>> {
        let found = match instance.class.lookup("__getattribute__") {
            Some(hook) => self.call_with(&hook, &[owner.clone(), name.into()]).map(|value| Some(Member::Value(value))),
            None => self.plain_member(owner, instance, name),
        };
        let is_missing = found.as_ref().map_or_else(|error| error.kind() == ErrorKind::AttributeError, Option::is_none);
        match is_missing.then(|| instance.class.lookup("__getattr__")).flatten() {
            Some(hook) => self.call_with(&hook, &[owner.clone(), name.into()]).map(|value| Some(Member::Value(value))),
            None => found,
        }
    }

    /// An instance's own attribute hides a member of its class, unless that guards its writes.
    #[inline]
    fn plain_member(&mut self, owner: &Value, instance: &Instance, name: &str) -> Result<Option<Member>> {
        let member = instance.class.lookup(name);
        let own = if member.as_ref().is_some_and(guards_writes) {
            None
        } else {
            instance.attributes.lock().get(name).cloned()
        };
        Ok(match (own, member, name) {
            (Some(value), ..) => Some(Member::Value(value)),
            (_, Some(function @ Value::Function(_)), _) => Some(Member::Method(function)),
            (_, Some(member), _) => Some(self.as_member(member, owner)?),
            (.., "__class__") => Some(Member::Value(self.type_of(owner))),
            (.., "__dict__") => Namespace::of(owner).map(Member::Value),
            _ => None,
        })
    }

    /// Passes over a class's `__getattribute__` and `__getattr__`.
    pub(super) fn plain_attribute(&mut self, owner: &Value, name: &str) -> Result<Value> {
        let Value::Instance(instance) = owner else { return self.attribute(owner, name) };
        Ok(self.plain_member(owner, instance, name)?.ok_or_else(|| self.no_attribute(owner, name))?.bound_to(owner))
    }

    /// What reading a member of a class gives, through the class itself or an instance.
    pub(crate) fn as_member(&mut self, member: Value, owner: &Value) -> Result<Member> {
        let through_class = matches!(owner, Value::Class(_));
        Ok(match (member.downcast(), &member) {
            (Some(Descriptor::Static(function)), _) => Member::Value(function.clone()),
            (Some(Descriptor::Class(function)), _) => {
                let class = if through_class { owner.clone() } else { self.type_of(owner) };
                Member::Value(Member::Method(function.clone()).bound_to(&class))
            }
            (_, Value::Instance(descriptor)) if let Some(get) = descriptor.class.lookup("__get__") => {
                let [instance, class] =
                    if through_class { [Value::None, owner.clone()] } else { [owner.clone(), self.type_of(owner)] };
                Member::Value(self.call_with(&get, &[member.clone(), instance, class])?)
            }
            _ if through_class => Member::Value(member),
            (Some(Descriptor::Property { getter, .. }), _) => {
                Member::Value(self.call_with(getter, std::slice::from_ref(owner))?)
            }
            (_, Value::Function(_)) => Member::Method(member),
            (_, Value::Native(native)) if native.name.starts_with("__") => Member::Method(member),
            (_, Value::Object(object)) if object.is_method() => Member::Method(member),
            _ => Member::Value(member),
        })
    }

    fn no_attribute(&mut self, owner: &Value, name: &str) -> Error {
        match owner {
            Value::Module(id) => {
                let module = self.module(*id).name.clone();
                match self.library(&module) {
                    Some(_) => error!(AttributeError, "`{module}.{name}` does not exist, or fajin does not support it"),
                    None => error!(AttributeError, "module '{module}' has no attribute '{name}'"),
                }
            }
            Value::Class(class) => error!(AttributeError, "type object '{}' has no attribute '{name}'", class.name),
            Value::Native(native) => error!(AttributeError, "'{}' has no attribute '{name}'", native.name),
            _ => error!(AttributeError, "'{}' object has no attribute '{name}'", owner.type_name()),
        }
    }

    pub fn set_attribute(&mut self, owner: &Value, name: &str, value: Value) -> Result<()> {
        self.assign_attribute(owner, &name.into(), value)
    }

    #[inline]
    pub(super) fn assign_attribute(&mut self, owner: &Value, name: &Name, value: Value) -> Result<()> {
        match owner {
            Value::Instance(instance) if let Some(hook) = instance.class.lookup("__setattr__") => {
                self.call_with(&hook, &[owner.clone(), name.clone().into(), value]).map(drop)
            }
            _ => self.set_plain_attribute(owner, name, value),
        }
    }

    /// Passes over a class's `__setattr__`.
    pub(super) fn set_plain_attribute(&mut self, owner: &Value, name: &Name, value: Value) -> Result<()> {
        match owner {
            Value::Instance(instance) if let Some(member) = instance.class.lookup(name).filter(guards_writes) => {
                match member.downcast() {
                    Some(Descriptor::Property { setter: Some(setter), .. }) => {
                        self.call_with(setter, &[owner.clone(), value])
                    }
                    Some(_) => {
                        bail!(AttributeError, "property '{name}' of '{}' object has no setter", owner.type_name())
                    }
                    None => self.call_method(&member, "__set__", &[owner.clone(), value]),
                }
                .map(drop)
            }
            Value::Instance(_) | Value::Class(_) if matches!(&**name, "__class__" | "__dict__" | "__bases__") => {
                bail!(NotImplementedError, "fajin does not support assigning to `{name}`")
            }
            Value::Instance(_) | Value::Class(_) | Value::Function(_) => self.set_own_attribute(owner, name, value),
            Value::Module(id) => self.check_change(owner).map(|()| self.module(*id).set(name, value)),
            Value::Matrix(matrix) if let Some(part) = matrix.shape.swizzle(name)? => {
                matrix.set_part(self, &part, &value)
            }
            Value::Place(_) => self.attribute(owner, name).and_then(|part| self.store(&part, value)),
            Value::Object(object) => object.set_attribute(self, name, value),
            _ => bail!(AttributeError, "cannot set '{name}' of a '{}' object", owner.type_name()),
        }
    }

    /// Of an instance, a class or a function.
    #[inline]
    pub(super) fn set_own_attribute(&mut self, owner: &Value, name: &Name, value: Value) -> Result<()> {
        self.check_change(owner)?;
        self.cycles().link(owner, &value);
        let _replaced = match owner {
            Value::Instance(instance) => instance.attributes.lock().insert(name, value),
            Value::Function(function) => function.attributes.lock().insert(name, value),
            Value::Class(class) => class.attributes.insert(name, value),
            _ => None,
        };
        Ok(())
    }

    pub(crate) fn delete_attribute(&mut self, owner: &Value, name: &str) -> Result<()> {
        match owner {
            Value::Instance(_) if self.call_special(owner, "__delattr__", &[name.into()])?.is_some() => Ok(()),
            _ => self.delete_plain_attribute(owner, name),
        }
    }

    pub(super) fn delete_plain_attribute(&mut self, owner: &Value, name: &str) -> Result<()> {
        let member = if let Value::Instance(instance) = owner { instance.class.lookup(name) } else { None };
        let Some(member) = member.filter(guards_writes) else { return self.delete_own_attribute(owner, name) };
        match member.downcast() {
            Some(Descriptor::Property { deleter: Some(deleter), .. }) => {
                self.call_with(deleter, slice::from_ref(owner))
            }
            Some(_) => bail!(AttributeError, "property '{name}' of '{}' object has no deleter", owner.type_name()),
            None => self.call_method(&member, "__delete__", slice::from_ref(owner)),
        }
        .map(drop)
    }

    pub(super) fn delete_own_attribute(&mut self, owner: &Value, name: &str) -> Result<()> {
        self.check_change(owner)?;
        let removed = match owner {
            Value::Instance(instance) => instance.attributes.lock().remove(name),
            Value::Function(function) => function.attributes.lock().remove(name),
            Value::Class(class) => class.attributes.remove(name),
            _ => bail!(AttributeError, "cannot delete '{name}' of a '{}' object", owner.type_name()),
        };
        removed.map(drop).ok_or_else(|| self.no_attribute(owner, name))
    }

    pub fn type_of(&self, value: &Value) -> Value {
        if let Value::Instance(instance) = value {
            return Value::Class(instance.class.clone());
        }
        let builtin = self.modules[BUILTINS.0 as usize].get(value.type_name());
        let builtin = builtin.filter(|builtin| matches!(builtin, Value::Native(native) if native.is_type));
        builtin.unwrap_or_else(|| Value::object(OpaqueType(value.type_name().into())))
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
            (_, Value::Class(class)) => matches!(value, Value::Instance(instance) if instance.class.is_a(class)),
            (_, Value::Native(class)) if class.is_type => {
                let is_own = match value {
                    // The library's stand-ins name the built-in type that they derive from in Python.
                    Value::Instance(instance) => instance
                        .class
                        .lookup("__builtin_base__")
                        .is_some_and(|base| matches!(base, Value::Native(base) if base.name == class.name)),
                    _ => is_builtin_subtype(value.type_name(), class.name),
                };
                is_own || class.name == "object"
            }
            _ if let Some(OpaqueType(name)) = class.downcast() => {
                !matches!(value, Value::Instance(_)) && value.type_name() == name
            }
            _ if class.downcast::<Unsupported>().is_some() => false,
            _ => return Err(class.expected("a class or a tuple of classes")),
        })
    }
}

fn guards_writes(member: &Value) -> bool {
    match member {
        Value::Instance(it) => it.class.lookup("__set__").or_else(|| it.class.lookup("__delete__")).is_some(),
        _ => matches!(member.downcast(), Some(Descriptor::Property { .. })),
    }
}

pub(crate) fn is_builtin_subtype(name: &str, base: &str) -> bool {
    name == base || BUILTIN_SUBTYPES.contains(&(name, base))
}

fn native_methods(owner: &Value) -> &'static [Native] {
    match owner {
        Value::Object(object) => object.methods(),
        Value::Matrix(_) => data::MATRIX_METHODS,
        Value::Place(place) => place.methods(),
        _ => builtins::methods(owner),
    }
}

/// Pairs of a built-in type and a base of it.
const BUILTIN_SUBTYPES: &[(&str, &str)] = &[
    ("bool", "int"),
    ("Vector", "Matrix"),
    ("ScalarField", "Field"),
    ("MatrixField", "Field"),
    ("StructField", "Field"),
    ("ScalarNdarray", "Ndarray"),
    ("VectorNdarray", "Ndarray"),
    ("MatrixNdarray", "Ndarray"),
];

/// The type of a value that no builtin constructs.
pub(super) struct OpaqueType(pub String);

impl Object for OpaqueType {
    fn type_name(&self) -> &str {
        "type"
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(format!("<class '{}'>", self.0))
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok((name == "__name__").then(|| self.0.as_str().into()))
    }
}
