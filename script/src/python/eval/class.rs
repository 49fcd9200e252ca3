//! How classes and instances are made, and the objects that look inside them.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::python::builtins;
use crate::python::seam::{Changes, StructClasses};
use crate::python::value::{
    Args, BuiltinType, Class, Descriptor, Dict, Graph, Instance, Key, Member, Native, Object, Scratch, Value,
};
use crate::source::name_hash;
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
        interp.set_plain_attribute(owner, &name.as_str()?.into(), value.clone()).map(Value::from)
    }),
    Native::new("__delattr__", |interp, args| {
        let [owner, name] = args.exactly()?;
        interp.delete_plain_attribute(owner, name.as_str()?).map(Value::from)
    }),
    Native::new("__getattribute__", |interp, args| {
        let [owner, name] = args.exactly()?;
        interp.plain_attribute(owner, name.as_str()?)
    }),
    Native::new("__repr__", |_, args| Ok(default_repr(&args.exactly::<1>()?[0]).into())),
    Native::new("__str__", |interp, args| interp.repr(&args.exactly::<1>()?[0]).map(Value::from)),
    Native::new("__hash__", |_, args| Ok(args.exactly::<1>()?[0].address().map_or(0, |address| address >> 4).into())),
    Native::new("__eq__", |_, args| {
        args.exactly().map(|[a, b]| if a.is(b) { true.into() } else { Value::not_implemented() })
    }),
];

pub(crate) fn default_repr(value: &Value) -> String {
    let class = if let Value::Instance(instance) = value { &instance.class.full_name() } else { value.type_name() };
    format!("<{class} object at {:#x}>", value.address().unwrap_or_default())
}

#[inline(always)]
fn blank_instance(class: &Arc<Class>) -> Value {
    Value::Instance(Arc::new(Instance { class: class.clone(), attributes: Mutex::default(), stands_in_for: None }))
}

impl Interp {
    pub(crate) fn base_classes(&mut self, bases: &[Value]) -> Result<Vec<Arc<Class>>> {
        let mut classes = Vec::new();
        for base in bases {
            match base {
                Value::Class(class) => classes.push(class.clone()),
                Value::Builtin(ty) if **ty == builtins::OBJECT => {}
                _ if let Some(class) = self.class_for_struct_type(base)? => classes.push(class),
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
        let mut class = Class::new(name.as_str()?.into(), &bases, members.collect::<Result<_>>()?)?;
        if let Some(Value::Dict(annotations)) = &class.attributes.remove("__annotations__") {
            let entry = |(name, annotation): (&Key, &Value)| Ok((name.value().as_name()?, Ok(annotation.clone())));
            class.annotations = annotations.lock().iter().map(entry).collect::<Result<_>>()?;
        }
        self.announce_subclass(Value::Class(Arc::new(class)))
    }

    pub(super) fn note_finaliser(&self, class: &Class) {
        if class.lookup("__del__").is_some() {
            class.finaliser.get_or_init(|| Arc::downgrade(&self.python.dropped));
        }
    }

    /// Tells a new class's descriptors their names, and runs the `__init_subclass__` of its bases.
    pub(super) fn announce_subclass(&mut self, new: Value) -> Result<Value> {
        if let Value::Class(class) = &new {
            self.note_finaliser(class);
            let own = |name| class.attributes.get(name).is_some();
            if own("__eq__") && !own("__hash__") && class.lookup("__hash__").is_some() {
                class.attributes.insert(&"__hash__".into(), Value::None);
            }
            for (name, member) in class.attributes.all().into_iter().filter(|(_, it)| matches!(it, Value::Instance(_)))
            {
                self.call_special(&member, "__set_name__", &[new.clone(), name.into()])?;
            }
            let bases = Value::object(Super { class: class.clone(), receiver: new.clone() });
            self.call_method(&bases, "__init_subclass__", &[])?;
        }
        Ok(new)
    }

    pub(super) fn instantiate(&mut self, class: &Arc<Class>, args: Args, out: &mut Value) -> Result<()> {
        let new = class.lookup("__new__");
        match &new {
            Some(new) => out.fill_unless_failed(self.call_on(new, &Value::Class(class.clone()), args))?,
            None => out.fill(blank_instance(class)),
        }
        self.note_if_new(out);
        if new.is_some() && !matches!(out, Value::Instance(instance) if instance.class.is_a(class)) {
            return Ok(());
        }
        if class.exception.is_some() {
            self.set_plain_attribute(out, &"args".into(), Value::tuple(args.positional.to_vec()))?;
        }
        if let Some(init) = class.plain_method("__init__", name_hash("__init__")) {
            return self.call_function_on(&init, Some(out), args, &mut Scratch::default());
        }
        match class.lookup("__init__") {
            Some(init) => self.call_on(&init, out, args).map(drop),
            None if new.is_some() => Ok(()),
            None => Args { callee: &class.name, ..args }.exactly::<0>().map(drop),
        }
    }
}

/// The attributes that Python gives every class.
pub(super) fn class_attribute(class: &Arc<Class>, name: &str) -> Option<Value> {
    Some(match name {
        "__name__" => class.name.clone().into(),
        "__doc__" => class.attributes.get(name).or(class.docstring.clone().map(Value::Str)).unwrap_or_default(),
        "__module__" => class.home[0].clone().into(),
        "__qualname__" => class.home[1].clone().into(),
        "__mro__" => Value::tuple([class].into_iter().chain(&class.ancestors).cloned().map(Value::Class)),
        "__annotations__" => {
            let entries =
                class.annotations.iter().map(|(name, ty)| (Key::from(&**name), ty.clone().unwrap_or_default()));
            Dict::from_iter(entries).into()
        }
        _ => return None,
    })
}

/// What `super()` gives: the members of the classes after `class` in the receiver's lineage.
pub(crate) struct Super {
    pub class: Arc<Class>,
    pub receiver: Value,
}

pub(crate) static SUPER: BuiltinType =
    BuiltinType::new("super", "Finds the members of the later classes in a lineage.").made_by(|_, args| {
        match args.exactly()? {
            [Value::Class(class), receiver] => {
                Ok(Value::object(Super { class: class.clone(), receiver: receiver.clone() }))
            }
            [other, _] => Err(other.expected("a class")),
        }
    });

impl Object for Super {
    fn builtin_type(&self) -> &'static BuiltinType {
        &SUPER
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.class]);
        graph.show([&self.receiver]);
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        let actual = match &self.receiver {
            Value::Instance(instance) => &instance.class,
            Value::Class(class) => class,
            other => Interp::class_of_struct(other).ok_or_else(|| other.expected("an instance"))?,
        };
        let mut later = actual.lineage().skip_while(|class| !std::ptr::eq(*class, &*self.class)).skip(1);
        let member = later.find_map(|class| class.attributes.get(name));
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
