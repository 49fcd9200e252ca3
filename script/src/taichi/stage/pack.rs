//! Python dataclasses and argument packs as the parameters of a kernel or a real func.
//!
//! A signature has a parameter for each member of a pack. A call takes the pack apart, and staging makes another of
//! the staged members, so that nothing in between knows of packs. An inlined func takes a pack whole.

use std::sync::Arc;

use super::{Passing, Signature};
use crate::python::eval::Values;
use crate::python::value::{Attributes, Class, Graph, Instance, Value};
use crate::source::Name;
use crate::{Interp, Result, bail, error, limits};

/// The attribute of a class that lists its members.
pub(crate) const PACK_MEMBERS: &str = "__dataclass_fields__";

pub(super) struct Pack {
    /// The parameter's name, and those of the members that lead to it.
    path: Name,
    class: Arc<Class>,
    /// With the members that are packs in turn.
    members: Vec<(Name, Option<Pack>)>,
}

/// Whether an annotation is a Python dataclass or the type of an argument pack.
pub(super) fn is_pack(interp: &mut Interp, annotation: &Value) -> Result<bool> {
    let is_class = matches!(annotation, Value::Class(_)) || annotation.is_foreign();
    Ok(is_class && interp.optional_attribute(annotation, PACK_MEMBERS)?.is_some())
}

impl Pack {
    /// Adds a parameter to `flat` for each member.
    pub fn of(interp: &mut Interp, path: Name, annotation: &Value, flat: &mut Vec<(Name, Passing)>) -> Result<Self> {
        let Value::Class(class) = &interp.adopted(annotation)? else { return Err(annotation.expected("a class")) };
        let mut members = Vec::new();
        for name in interp.collect(&class.lookup(PACK_MEMBERS).unwrap_or_default())? {
            let name = name.as_name()?;
            let inner = Name::from(limits::check_name(&format!("{path}.{name}"))?);
            let declared = class.lineage().flat_map(|class| &class.annotations).find(|(own, _)| *own == name);
            let annotation = declared.map_or(Ok(Value::None), |(_, annotation)| annotation.clone())?;
            if is_pack(interp, &annotation)? {
                members.push((name, Some(interp.deeper(|interp| Self::of(interp, inner, &annotation, flat))?)));
                continue;
            }
            let passing = match Passing::named_by(interp, &inner, &annotation) {
                Ok(passing) => passing,
                Err(error) if matches!(annotation, Value::Str(_)) => {
                    bail!(TypeError, "the member `{inner}`: {}", error.message())
                }
                Err(_) => Passing::Template,
            };
            if flat.len() >= limits::PARAMETERS {
                bail!(TypeError, "a function has at most {} parameters and members of them", limits::PARAMETERS);
            }
            flat.push((inner, passing));
            members.push((name, None));
        }
        Ok(Self { path, class: class.clone(), members })
    }

    fn take_apart(&self, interp: &mut Interp, argument: &Value, flat: &mut Values) -> Result<()> {
        for (name, inner) in &self.members {
            let member = interp.optional_attribute(argument, name)?.ok_or_else(|| {
                let (path, wanted, found) = (&self.path, &self.class.name, argument.type_name());
                error!(
                    TaichiRuntimeTypeError,
                    "the argument `{path}` must be of type `{wanted}`, but this `{found}` has no member `{name}`"
                )
            })?;
            match inner {
                Some(inner) => inner.take_apart(interp, &member, flat)?,
                None => flat.push(member),
            }
        }
        Ok(())
    }

    fn put_together(pack: &Option<Self>, flat: &mut impl Iterator<Item = Value>) -> Value {
        let Some(Self { class, members, .. }) = pack else { return flat.next().unwrap_or_default() };
        let members: Attributes =
            members.iter().map(|(name, inner)| (name.clone(), Self::put_together(inner, flat))).collect();
        // It only stands in for the argument, so its end must not call `__del__`.
        let stands_in_for = Some(Arc::as_ptr(class).addr());
        Value::Instance(Arc::new(Instance { class: class.clone(), attributes: members.into(), stands_in_for }))
    }

    pub fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.class]);
        self.members.iter().flat_map(|(_, inner)| inner).for_each(|inner| inner.show_parts(graph));
    }
}

impl Signature {
    #[inline]
    pub fn has_packs(&self) -> bool {
        !self.packs.is_empty()
    }

    /// From one argument for each of the function's parameters, to one for each of the signature's.
    pub(super) fn unpacked(&self, interp: &mut Interp, arguments: &[Value]) -> Result<Values> {
        let mut flat = Values::new();
        for (pack, argument) in self.packs.iter().zip(arguments) {
            match pack {
                Some(pack) => pack.take_apart(interp, argument, &mut flat)?,
                None => flat.push(argument.clone()),
            }
        }
        Ok(flat)
    }

    /// The inverse of [`Self::unpacked`].
    pub fn packed(&self, flat: Values) -> Values {
        if !self.has_packs() {
            return flat;
        }
        let mut flat = flat.into_iter();
        self.packs.iter().map(|pack| Pack::put_together(pack, &mut flat)).collect()
    }
}
