//! The builtins that inspect objects and shape classes.

use std::collections::BTreeSet;

use crate::eval::{Namespace, OBJECT_METHODS, Super, is_builtin_subtype};
use crate::value::{Args, Descriptor, Marker, Native, Slice, Value};
use crate::{Interp, Result, bail};

pub const FUNCTIONS: &[Native] = &[
    Native::new("object", |_, args| {
        args.exactly().map(|[]| Value::object(Marker { type_name: "object", text: "<object>" }))
    })
    .with_members(&[OBJECT_METHODS]),
    Native::new("hash", |interp, args| Ok(interp.key(&args.exactly::<1>()?[0])?.hash().into())),
    Native::new("type", |interp, args| match args.variadic()? {
        [name, bases, members] => interp.new_class(name, bases, members),
        _ => Ok(interp.type_of(&args.exactly::<1>()?[0])),
    })
    .with_members(&[]),
    Native::new("slice", slice).with_members(&[]),
    Native::new("isinstance", |interp, args| {
        let [value, class] = args.exactly()?;
        interp.is_instance(value, class).map(Value::from)
    }),
    Native::new("issubclass", is_subclass),
    Native::new("callable", |interp, args| {
        Ok(Value::Bool(match &args.exactly::<1>()?[0] {
            Value::Function(_) | Value::Native(_) | Value::Method(_) | Value::Class(_) | Value::Type(_) => true,
            Value::Instance(instance) => instance.class.lookup("__call__").is_some(),
            Value::Object(object) => object.is_method() || object.as_type(interp).is_some(),
            _ => false,
        }))
    }),
    Native::new("id", |_, args| match &args.exactly::<1>()?[0] {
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
        let [owner] = args.exactly()?;
        if let &Value::Module(id) = owner {
            interp.run_deferred(id)?;
        }
        Ok(Value::list(BTreeSet::from_iter(interp.attribute_names(owner)).into_iter().map(Value::from)))
    }),
    Native::new("super", |_, args| match args.exactly()? {
        [Value::Class(class), receiver] => {
            Ok(Value::object(Super { class: class.clone(), receiver: receiver.clone() }))
        }
        [other, _] => Err(other.expected("a class")),
    }),
    Native::new("staticmethod", |_, args| Ok(Value::object(Descriptor::Static(args.exactly::<1>()?[0].clone())))),
    Native::new("classmethod", |_, args| Ok(Value::object(Descriptor::Class(args.exactly::<1>()?[0].clone())))),
    Native::new("property", |_, args| {
        let ([getter], [setter, deleter, _]) = args.bind(["fget"], ["fset", "fdel", "doc"])?;
        Ok(Value::object(Descriptor::Property {
            getter: getter.clone(),
            setter: setter.cloned(),
            deleter: deleter.cloned(),
        }))
    }),
];

fn slice(_: &mut Interp, args: Args) -> Result<Value> {
    Ok(Value::object(Slice(match args.with_default::<2>() {
        Ok(([start, stop], step)) => [start.clone(), stop.clone(), step.cloned().unwrap_or_default()],
        Err(_) => [Value::None, args.exactly::<1>()?[0].clone(), Value::None],
    })))
}

fn is_subclass(_: &mut Interp, args: Args) -> Result<Value> {
    let [class, bases] = args.exactly()?;
    let derives = |base: &Value| match (class, base) {
        (Value::Class(class), Value::Class(base)) => class.is_a(base),
        (_, Value::Native(base)) if base.name == "object" => true,
        (Value::Native(class), Value::Native(base)) => is_builtin_subtype(class.name, base.name),
        _ => class.is(base),
    };
    Ok(bases.as_sequence().map_or_else(|| derives(bases), |bases| bases.iter().any(derives)).into())
}
