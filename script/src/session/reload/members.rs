//! Gives an object that the program made while it ran the members that its new class expects.

use crate::python::value::{Class, Instance, Key, Value};
use crate::source::Name;
use crate::syntax::{Expr, ExprKind, Literal, Slot, StmtKind};
use crate::{Result, bail};

/// `copy` has the new class, and the attributes of an object of the old.
pub fn complete(old: &Class, copy: &Instance) -> Result<()> {
    if let (Some(before), Some(after)) = (tuple_members(old), tuple_members(&copy.class))
        && before != after
    {
        return rearrange(copy, &before, &after);
    }
    let earlier = first_values(old);
    for (name, value) in first_values(&copy.class) {
        let is_known = copy.attributes.lock().get(&name).is_some() || copy.class.lookup(&name).is_some();
        if is_known || earlier.iter().any(|(known, _)| *known == name) {
            continue;
        }
        let Some(value) = value else {
            bail!(RuntimeError, "`{}.__init__` now computes `{name}`, and does not run again", copy.class.name);
        };
        copy.attributes.lock().insert(&name, value);
    }
    Ok(())
}

/// None unless it is a named tuple.
fn tuple_members(class: &Class) -> Option<Vec<Name>> {
    class.lookup("_field_defaults")?;
    class.lookup("_fields")?.with_items(|names| names.iter().map(|it| it.as_str().ok().map(Name::from)).collect())?
}

fn rearrange(tuple: &Instance, before: &[Name], after: &[Name]) -> Result<()> {
    let (class, mut values) = (&tuple.class, Vec::new());
    if let Some(name) = before.iter().find(|name| !after.contains(name)) {
        bail!(RuntimeError, "the new `{}` has no member `{name}`", class.name);
    }
    for name in after {
        let default = || match &class.lookup("_field_defaults")? {
            Value::Dict(defaults) => defaults.lock().get(&Key::from(&**name)).cloned(),
            _ => None,
        };
        let own = tuple.attributes.lock().get(name).cloned();
        let Some(value) = own.or_else(default) else {
            bail!(RuntimeError, "the new member `{name}` of `{}` has no default", class.name);
        };
        tuple.attributes.lock().insert(name, value.clone());
        values.push(value);
    }
    tuple.attributes.lock().insert(&"_values".into(), Value::tuple(values));
    Ok(())
}

/// The attributes that its constructors always set. Each has its value, if that is a literal and nothing else sets it.
fn first_values(class: &Class) -> Vec<(Name, Option<Value>)> {
    let mut found = Vec::<(Name, Option<Value>)>::new();
    for class in class.lineage().filter(|class| class.attributes.get("__dataclass_fields__").is_some()) {
        found.extend(class.annotations.iter().map(|(name, _)| (name.clone(), None)));
    }
    for constructor in class.lineage().filter_map(|class| class.attributes.get("__init__")) {
        let Value::Function(function) = &constructor else { continue };
        let mut pending = Vec::new();
        for statement in function.code.body.iter().filter(|_| !function.code.source.is_library) {
            match &statement.kind {
                StmtKind::Assign { targets, value } => pending.extend(targets.iter().map(|it| (it, Some(value)))),
                StmtKind::Annotated { target, value: Some(value), .. } => pending.push((target, Some(value))),
                _ => {}
            }
        }
        while let Some((target, value)) = pending.pop() {
            match (&target.kind, value.map(|value| &value.kind)) {
                (ExprKind::Collection(_, targets), Some(ExprKind::Collection(_, values)))
                    if targets.len() == values.len() =>
                {
                    pending.extend(targets.iter().zip(values.iter().map(Some)))
                }
                (ExprKind::Collection(_, targets), _) => pending.extend(targets.iter().map(|it| (it, None))),
                (ExprKind::Attribute(owner, name), _) if matches!(&owner.kind, ExprKind::Variable(it) if it.slot == Slot::Local(0)) => {
                    match found.iter_mut().find(|(known, _)| known == name) {
                        Some((_, known)) => *known = None,
                        None => found.push((name.clone(), value.and_then(literal))),
                    }
                }
                _ => {}
            }
        }
    }
    found
}

fn literal(expr: &Expr) -> Option<Value> {
    match &expr.kind {
        ExprKind::Literal(literal) => Value::of_simple_literal(literal),
        _ => None,
    }
}

impl Value {
    /// None unless it is `None`, a boolean, a small real number or a string.
    pub(in crate::session) fn of_simple_literal(literal: &Literal) -> Option<Self> {
        Some(match literal {
            Literal::None => Self::None,
            Literal::Bool(flag) => (*flag).into(),
            Literal::Int(int) => Self::Int(*int),
            Literal::Float(float) => (*float).into(),
            Literal::Str(text) => Self::Str(text.clone()),
            _ => return None,
        })
    }
}
