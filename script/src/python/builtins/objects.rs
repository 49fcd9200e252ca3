//! The builtins that inspect objects and shape classes.

use crate::python::eval::{Namespace, OBJECT_METHODS};
use crate::python::seam::StructClasses;
use crate::python::value::{Args, BuiltinType, Native, Object, Value};
use crate::{Interp, Result, bail};

pub static OBJECT: BuiltinType = BuiltinType::new("object", "The base of every class.")
    .made_by(|_, args| args.exactly().map(|[]| Value::object(Bare)))
    .with_functions(&[OBJECT_METHODS]);

pub static TYPE: BuiltinType = BuiltinType::new("type", "The type of types. `type(x)` gives that of a value.")
    .with_protocols(BuiltinType::CALLABLE)
    .made_by(|interp, args| match args.variadic()? {
        [name, bases, members] => interp.new_class(name, bases, members),
        _ => interp.type_of(&args.exactly::<1>()?[0]),
    })
    .with_attributes("__name__ __doc__ __module__ __qualname__ __mro__");

pub static NONE: BuiltinType = BuiltinType::new("NoneType", "The type of `None`.");
pub static ELLIPSIS: BuiltinType = BuiltinType::new("ellipsis", "The type of `...`.");
pub static NOT_IMPLEMENTED: BuiltinType =
    BuiltinType::new("NotImplementedType", "Leaves an operation to the other operand.");
pub static MODULE: BuiltinType = BuiltinType::new("module", "The global names of a file or a library.");
pub static FUNCTION: BuiltinType = BuiltinType::new("function", "A function that is written in Python.")
    .with_protocols(BuiltinType::CALLABLE)
    .with_attributes("__name__ __doc__ __module__ __qualname__");
pub static BUILTIN_FUNCTION: BuiltinType =
    BuiltinType::new("builtin_function_or_method", "A function that is not written in Python.")
        .with_protocols(BuiltinType::CALLABLE)
        .with_attributes("__name__ __doc__");
pub static METHOD: BuiltinType = BuiltinType::new("method", "A function with its receiver.")
    .with_protocols(BuiltinType::CALLABLE)
    .with_attributes("__self__ __func__");

/// The special methods that a descriptor may list as its protocols.
pub const PROTOCOLS: &[Native] = &[
    Native::new("__len__", |interp, args| Ok(interp.length(&args.exactly::<1>()?[0])?.unwrap_or_default().into())),
    Native::new("__iter__", super::iteration::iter),
    Native::new("__next__", super::iteration::next),
    Native::new("__contains__", |interp, args| {
        args.exactly().and_then(|[all, one]| interp.contains(all, one)).map(Value::from)
    }),
    Native::new("__getitem__", |interp, args| args.exactly().and_then(|[owner, index]| interp.item(owner, index))),
    Native::new("__setitem__", |interp, args| {
        let [owner, index, value] = args.exactly()?;
        interp.set_item(owner, index, value.clone()).map(Value::from)
    }),
    Native::new("__call__", |interp, args| {
        args.first().and_then(|(callee, rest)| interp.deeper(|interp| interp.call(callee, rest)))
    }),
];

/// What `object()` makes.
struct Bare;

impl Object for Bare {
    fn builtin_type(&self) -> &'static BuiltinType {
        &OBJECT
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

pub const FUNCTIONS: &[Native] = &[
    Native::new("hash", |interp, args| Ok(interp.key(&args.exactly::<1>()?[0])?.hash().into())),
    Native::new("isinstance", |interp, args| {
        let [value, class] = args.exactly()?;
        interp.is_instance(value, class).map(Value::from)
    }),
    Native::new("issubclass", is_subclass),
    Native::new("callable", |interp, args| {
        Ok(Value::Bool(match &args.exactly::<1>()?[0] {
            Value::Function(_) | Value::Native(_) | Value::Method(_) => true,
            Value::Builtin(_) | Value::Class(_) | Value::Type(_) => true,
            Value::Instance(instance) => instance.class.lookup("__call__").is_some(),
            Value::Object(object) => {
                object.is_method()
                    || object.as_type(interp).is_some()
                    || object.builtin_type().protocols == BuiltinType::CALLABLE
            }
            _ => false,
        }))
    }),
    Native::new("id", |_, args| match &args.exactly::<1>()?[0] {
        Value::Instance(instance) if let Some(address) = instance.stands_in_for => Ok(address.into()),
        value if let Some(address) = value.address() => Ok(address.into()),
        value => bail!(TypeError, "a '{}' has no identity in fajin", value.type_name()),
    }),
    Native::new("hasattr", |interp, args| {
        let [owner, name] = args.exactly()?;
        Ok(interp.optional_attribute(owner, name.as_str()?)?.is_some().into())
    }),
    Native::new("getattr", |interp, args| match args.with_default()? {
        ([owner, name], None) => interp.attribute(owner, name.as_str()?),
        ([owner, name], Some(default)) => {
            Ok(interp.optional_attribute(owner, name.as_str()?)?.unwrap_or(default.clone()))
        }
    }),
    Native::new("setattr", |interp, args| {
        let [owner, name, value] = args.exactly()?;
        interp.set_attribute(owner, name.as_str()?, value.clone()).map(Value::from)
    }),
    Native::new("delattr", |interp, args| {
        let [owner, name] = args.exactly()?;
        interp.delete_attribute(owner, name.as_str()?).map(Value::from)
    }),
    Native::new("vars", |_, args| {
        let [owner] = args.exactly()?;
        Namespace::of(owner).ok_or_else(|| owner.expected("an instance or a class"))
    }),
    Native::new("dir", |interp, args| {
        let names = interp.attribute_names(&args.exactly::<1>()?[0])?;
        Ok(Value::list(super::help::in_order(names).into_iter().map(Value::from)))
    }),
];

fn is_subclass(interp: &mut Interp, args: Args) -> Result<Value> {
    let [class, bases] = args.exactly()?;
    for base in bases.as_sequence().unwrap_or_else(|| [bases.clone()].into()).iter() {
        let derives = match (class, base) {
            (Value::Class(class), Value::Class(base)) if class.is_a(base) => true,
            (_, Value::Class(own)) if let Some(check) = own.attributes.get("__class_subclasscheck__") => {
                interp.call_with(&check, &[base.clone(), class.clone()]).and_then(|it| interp.truth(&it))?
            }
            (Value::Class(class), Value::Builtin(base)) => class.builtin_base().is_a(base),
            (Value::Builtin(class), Value::Builtin(base)) => class.is_a(base),
            _ => class.is(base) || interp.is_derived_struct_type(class, base),
        };
        if derives {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}
