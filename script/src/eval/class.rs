//! How classes and instances are made, and the objects that look inside them.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::value::{
    Args, Attributes, Class, Descriptor, Dict, Graph, Instance, Iter, Key, Member, Native, Object, Value,
};
use crate::{Interp, Result, bail};

/// What every class inherits.
pub(crate) const OBJECT_METHODS: &[Native] = &[
    Native::new("__new__", |_, args| match args.first()?.0 {
        Value::Class(class) => Ok(blank_instance(class)),
        other => Err(other.expected("a class")),
    }),
    Native::new("__init__", |_, args| args.exactly::<1>().map(|_| Value::None)),
    Native::new("__init_subclass__", |_, args| args.exactly::<1>().map(|_| Value::None)),
    Native::new("__setattr__", |interp, args| {
        let [owner, name, value] = args.exactly()?;
        interp.set_plain_attribute(owner, name.as_str()?, value.clone()).map(Value::from)
    }),
];

fn blank_instance(class: &Arc<Class>) -> Value {
    Value::Instance(Arc::new(Instance { class: class.clone(), attributes: Mutex::default() }))
}

impl Interp {
    pub(super) fn base_classes(&mut self, bases: &[Value]) -> Result<Vec<Arc<Class>>> {
        let mut classes = Vec::new();
        for base in bases {
            match base {
                Value::Class(class) => classes.push(class.clone()),
                Value::Native(native) if native.name == "object" => {}
                other => bail!(TypeError, "fajin does not support classes that derive from {}", self.repr(other)?),
            }
        }
        Ok(classes)
    }

    /// `type(name, bases, members)`
    pub(crate) fn new_class(&mut self, name: &Value, bases: &Value, members: &Value) -> Result<Value> {
        let bases = self.collect(bases).and_then(|bases| self.base_classes(&bases))?;
        let members = self.mapping(members)?.ok_or_else(|| members.expected("a dict"))?;
        let members = members.into_iter().map(|(name, value)| Ok((name.value().as_name()?, value)));
        let class = Class::new(name.as_str()?.into(), &bases, members.collect::<Result<_>>()?)?;
        self.announce_subclass(Value::Class(Arc::new(class)))
    }

    /// Runs the `__init_subclass__` of a new class's bases.
    pub(super) fn announce_subclass(&mut self, new: Value) -> Result<Value> {
        if let Value::Class(class) = &new {
            let bases = Value::object(Super { class: class.clone(), receiver: new.clone() });
            self.call_method(&bases, "__init_subclass__", &[])?;
        }
        Ok(new)
    }

    pub(super) fn instantiate(&mut self, class: &Arc<Class>, args: Args) -> Result<Value> {
        let new = class.lookup("__new__");
        let instance = match &new {
            Some(new) => self.call_on(new, &Value::Class(class.clone()), args)?,
            None => blank_instance(class),
        };
        self.note_if_new(&instance);
        if !matches!(&instance, Value::Instance(instance) if instance.class.is_a(class)) {
            return Ok(instance);
        }
        if class.exception.is_some() {
            self.set_plain_attribute(&instance, "args", Value::tuple(args.positional.to_vec()))?;
        }
        match class.lookup("__init__") {
            Some(init) => drop(self.call_on(&init, &instance, args)?),
            None if new.is_some() => {}
            None => drop(Args { callee: &class.name, ..args }.exactly::<0>()?),
        }
        Ok(instance)
    }
}

/// The attributes that Python gives every class.
pub(super) fn class_attribute(class: &Arc<Class>, name: &str) -> Option<Value> {
    Some(match name {
        "__name__" | "__qualname__" => Value::Str(class.name.clone()),
        "__mro__" => Value::tuple([class].into_iter().chain(&class.ancestors).cloned().map(Value::Class)),
        "__annotations__" => {
            let entries =
                class.annotations.iter().map(|(name, ty)| (Key::from(&**name), ty.clone().unwrap_or_default()));
            Dict::from_iter(entries).into()
        }
        _ => return None,
    })
}

/// `__dict__`: the attributes of an instance, class or function, as a mapping that writes through to them.
pub(crate) struct Namespace(pub Value);

impl Namespace {
    pub fn attributes(owner: &Value) -> Result<&Mutex<Attributes>> {
        match owner {
            Value::Instance(instance) => Ok(&instance.attributes),
            Value::Class(class) => Ok(&class.attributes),
            Value::Function(function) => Ok(&function.attributes),
            other => Err(other.expected("an instance or a class")),
        }
    }

    pub fn snapshot(owner: &Value) -> Result<Value> {
        let attributes = Self::attributes(owner)?.lock();
        Ok(Dict::from_iter(attributes.iter().map(|(name, value)| (Key::from(&**name), value.clone()))).into())
    }
}

impl Object for Namespace {
    fn type_name(&self) -> &str {
        "mappingproxy"
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        interp.repr(&Self::snapshot(&self.0)?)
    }

    fn methods(&self) -> &'static [Native] {
        const { &[Native::new("update", update_namespace)] }
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        let only_reads = matches!(name, "keys" | "values" | "items" | "get" | "copy");
        only_reads.then(|| interp.attribute(&Self::snapshot(&self.0)?, name)).transpose()
    }

    fn item(&self, interp: &mut Interp, name: &Value) -> Result<Value> {
        interp.item(&Self::snapshot(&self.0)?, name)
    }

    fn set_item(&self, interp: &mut Interp, name: &Value, value: Value) -> Result<()> {
        interp.check_change(&self.0)?;
        interp.cycles().link(&self.0, &value);
        Self::attributes(&self.0)?.lock().insert(name.as_str()?.into(), value);
        Ok(())
    }

    fn iterate(&self, interp: &mut Interp) -> Result<Iter> {
        interp.iterate(&Self::snapshot(&self.0)?)
    }

    fn length(&self) -> Option<usize> {
        Self::attributes(&self.0).ok().map(|attributes| attributes.lock().len())
    }
}

fn update_namespace(interp: &mut Interp, args: Args) -> Result<Value> {
    let (namespace, entries) = args.receiver::<Namespace>()?;
    let entries = interp.call(&interp.type_of(&Dict::default().into()), entries)?;
    for (name, value) in interp.mapping(&entries)?.into_iter().flatten() {
        namespace.set_item(interp, name.value(), value)?;
    }
    Ok(Value::None)
}

/// What `super()` gives: the members of the classes after `class` in the receiver's lineage.
pub(crate) struct Super {
    pub class: Arc<Class>,
    pub receiver: Value,
}

impl Object for Super {
    fn type_name(&self) -> &str {
        "super"
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.class]);
        graph.show([&self.receiver]);
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        let actual = match &self.receiver {
            Value::Instance(instance) => &instance.class,
            Value::Class(class) => class,
            other => return Err(other.expected("an instance")),
        };
        let mut later = actual.lineage().skip_while(|class| !std::ptr::eq(*class, &*self.class)).skip(1);
        let member = later.find_map(|class| class.attributes.lock().get(name).cloned());
        let member = member.or_else(|| Native::find(OBJECT_METHODS, name));
        if name == "__new__" {
            return Ok(member);
        }
        if let (Some(hook), "__init_subclass__") = (&member, name)
            && hook.downcast::<Descriptor>().is_none()
        {
            return Ok(Some(Member::Method(hook.clone()).bound_to(&self.receiver)));
        }
        member.map(|member| Ok(interp.as_member(member, &self.receiver)?.bound_to(&self.receiver))).transpose()
    }
}
