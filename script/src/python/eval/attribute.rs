//! Reads, writes and deletes attributes.

use std::slice;

use super::Namespace;
use super::class::class_attribute;
use crate::python::builtins::PROTOCOLS;
use crate::python::seam::{Changes, Reading};
use crate::python::value::{BuiltinType, Descriptor, Instance, Member, Native, Value, cannot_set};
use crate::source::Name;
use crate::{Error, ErrorKind, Interp, Result, bail, error};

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
            None => Err(self.no_attribute(owner, name).suggesting(name, self.attribute_names(owner)?)),
        }
    }

    #[inline]
    fn find_member(&mut self, owner: &Value, name: &str) -> Result<Option<Member>> {
        let member = self.look_up_member(owner, name);
        if self.is_staging() {
            self.note_attribute(
                owner,
                name,
                if let Ok(Some(Member::Value(value))) = &member { Some(value) } else { None },
            );
        }
        member
    }

    fn look_up_member(&mut self, owner: &Value, name: &str) -> Result<Option<Member>> {
        if let Value::Instance(instance) = owner {
            return self.instance_member(owner, instance, name);
        } else if let Some(method) = Native::find(owner.builtin_type().methods, name) {
            return Ok(Some(Member::Method(method)));
        }
        let value = match owner {
            _ if name == "__class__" => Some(self.type_of(owner)?),
            _ if name.starts_with("__")
                && !matches!(owner, Value::Class(_))
                && owner.builtin_type().protocols.split(' ').any(|own| own == name) =>
            {
                return Ok(Native::find(PROTOCOLS, name).map(Member::Method));
            }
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
            // A kernel's `grad` is a method too.
            Value::Method(method) => {
                self.deeper(|interp| interp.optional_attribute(&method.function, name))?.map(|found| {
                    let is_method = name == "grad" && found.as_object().is_some_and(|found| found.is_method());
                    if is_method { Member::Method(found).bound_to(&method.receiver) } else { found }
                })
            }
            Value::Native(native) if matches!(name, "__name__" | "__qualname__") => Some(native.name.into()),
            Value::Native(native) if name == "__doc__" => Some(native.doc.into()),
            Value::Builtin(ty) if matches!(name, "__name__" | "__qualname__") => Some(ty.name.into()),
            Value::Builtin(ty) if name == "__doc__" => Some(ty.doc.into()),
            Value::Builtin(ty) => match ty.natives().find(|native| native.name == name) {
                None => self.extension_member(ty, name)?,
                native => native.map(Value::Native),
            },
            _ if let Some(object) = owner.as_object() => {
                let method = match object.own_method(name) {
                    None if let Some(value) = object.attribute(self, name)? => return Ok(Some(Member::Value(value))),
                    None => self.extension_member(object.builtin_type(), name)?,
                    method => method,
                };
                return method.map(|method| self.as_member(method, owner)).transpose();
            }
            _ => None,
        };
        Ok(value.map(Member::Value))
    }

    fn extension_member(&mut self, ty: &BuiltinType, name: &str) -> Result<Option<Value>> {
        Ok(self.extension_of(ty)?.and_then(|class| class.lookup(name)))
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
            (.., "__class__") => Some(Member::Value(self.type_of(owner)?)),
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
                let class = if through_class { owner.clone() } else { self.type_of(owner)? };
                Member::Value(Member::Method(function.clone()).bound_to(&class))
            }
            (_, Value::Instance(descriptor)) if let Some(get) = descriptor.class.lookup("__get__") => {
                let [instance, class] =
                    if through_class { [Value::None, owner.clone()] } else { [owner.clone(), self.type_of(owner)?] };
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
            Value::Native(Native { name: owner, .. }) | Value::Builtin(BuiltinType { name: owner, .. }) => {
                error!(AttributeError, "'{owner}' has no attribute '{name}'")
            }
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
            Value::Instance(instance) if !instance.class.has_room_for(name) => Err(self.no_attribute(owner, name)),
            Value::Instance(_) | Value::Class(_) | Value::Function(_) => self.set_own_attribute(owner, name, value),
            Value::Module(id) => self.check_change(owner).map(|()| self.module(*id).set(name, value)),
            _ if let Some(object) = owner.as_object() => object.set_attribute(self, name, value),
            _ => Err(cannot_set(owner.type_name(), name)),
        }
    }

    /// The owner is an instance, a class or a function. No property or `__setattr__` is run.
    #[inline]
    pub(super) fn set_own_attribute(&mut self, owner: &Value, name: &Name, value: Value) -> Result<()> {
        self.check_change(owner)?;
        self.cycles().link(owner, &value);
        let _replaced = match owner {
            Value::Instance(instance) => instance.attributes.lock().insert(name, value),
            Value::Function(function) => function.attributes.lock().insert(name, value),
            Value::Class(class) => {
                let replaced = class.attributes.insert(name, value);
                self.note_finaliser(class);
                replaced
            }
            _ => Value::None,
        };
        Ok(())
    }

    pub fn delete_attribute(&mut self, owner: &Value, name: &str) -> Result<()> {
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
            Value::Object(object) if object.delete_attribute(name) => return Ok(()),
            _ => bail!(AttributeError, "cannot delete '{name}' of a '{}' object", owner.type_name()),
        };
        removed.map(drop).ok_or_else(|| self.no_attribute(owner, name))
    }
}

fn guards_writes(member: &Value) -> bool {
    match member {
        Value::Instance(it) => it.class.lookup("__set__").or_else(|| it.class.lookup("__delete__")).is_some(),
        _ => matches!(member.downcast(), Some(Descriptor::Property { .. })),
    }
}
