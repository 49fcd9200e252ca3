//! `__dict__` and `vars`: the attributes of an instance, class or function, as a mapping that writes through to them.

use crate::python::builtins::DICT;
use crate::python::seam::Changes;
use crate::python::value::{Args, Attributes, BuiltinType, Dict, Graph, Iter, Key, Native, Object, Value};
use crate::source::Name;
use crate::syntax::Operator;
use crate::{Interp, Result};

pub(crate) struct Namespace(Value);

impl Namespace {
    /// `None` for a value that has no attributes of its own.
    pub fn of(owner: &Value) -> Option<Value> {
        matches!(owner, Value::Instance(_) | Value::Class(_) | Value::Function(_))
            .then(|| Value::object(Self(owner.clone())))
    }

    pub fn snapshot(&self) -> Value {
        let entries = self.0.own_attributes().into_iter();
        Dict::from_iter(entries.map(|(name, value)| (Key::from(&*name), value))).into()
    }
}

impl Value {
    fn own_attributes(&self) -> Attributes {
        match self {
            Self::Instance(instance) => instance.attributes.lock().clone(),
            Self::Function(function) => function.attributes.lock().clone(),
            Self::Class(class) => class.attributes.all(),
            _ => Attributes::default(),
        }
    }
}

impl Object for Namespace {
    fn builtin_type(&self) -> &'static BuiltinType {
        static OF_CLASS: BuiltinType = BuiltinType::new("mappingproxy", "The members of a class.")
            .with_protocols(BuiltinType::MUTABLE)
            .with_methods(METHODS);
        static OWN: BuiltinType = BuiltinType::new("dict", "The attributes of an object.")
            .with_protocols(BuiltinType::MUTABLE)
            .deriving(&DICT)
            .with_methods(METHODS);
        if let Value::Class(_) = self.0 { &OF_CLASS } else { &OWN }
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        interp.repr(&self.snapshot())
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        interp.optional_attribute(&self.snapshot(), name)
    }

    fn item(&self, interp: &mut Interp, name: &Value) -> Result<Value> {
        interp.item(&self.snapshot(), name)
    }

    fn set_item(&self, interp: &mut Interp, name: &Value, value: Value) -> Result<()> {
        interp.set_own_attribute(&self.0, &Name::from(name.as_str()?), value)
    }

    fn iterate(&self, interp: &mut Interp) -> Result<Iter> {
        interp.iterate(&self.snapshot())
    }

    fn length(&self) -> Option<usize> {
        Some(self.0.own_attributes().iter().len())
    }

    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        let this = &self.snapshot();
        if reflected { interp.binary(op, other, this) } else { interp.binary(op, this, other) }.map(Some)
    }
}

const METHODS: &[Native] = &[
    Native::new("update", change),
    Native::new("setdefault", change),
    Native::new("pop", change),
    Native::new("popitem", change),
    Native::new("clear", change),
    Native::new("__delitem__", |interp, args| change(interp, Args { callee: "pop", ..args })),
    Native::new("__eq__", |interp, args| {
        let (namespace, rest) = args.receiver::<Namespace>()?;
        interp.equals(&namespace.snapshot(), &rest.exactly::<1>()?[0]).map(Value::from)
    }),
];

/// Calls the method of a dict, and takes over what it has done.
fn change(interp: &mut Interp, args: Args) -> Result<Value> {
    let (namespace, rest) = args.receiver::<Namespace>()?;
    let (owner, dict) = (&namespace.0, namespace.snapshot());
    interp.note_if_new(&dict);
    let result = interp.attribute(&dict, args.callee).and_then(|method| interp.call(&method, rest))?;
    let entries = interp.mapping(&dict)?.unwrap_or_default();
    for name in owner.own_attributes().keys().filter(|name| !entries.contains_key(&Key::from(&***name))) {
        interp.delete_own_attribute(owner, name)?;
    }
    entries.into_iter().try_for_each(|(name, value)| namespace.set_item(interp, name.value(), value))?;
    Ok(result)
}
