//! The classes behind struct types: `@ti.dataclass`, deriving from one, and `isinstance`.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Struct, StructType, Type};
use crate::python::seam::StructClasses;
use crate::python::value::{Args, Attributes, Class, Dict, Key, Value};
use crate::source::Name;
use crate::{Interp, Result, bail};

/// Marks a class whose annotations are members of a struct. One that stands for a type with no class has that here.
const MARK: &str = "__struct_type__";
/// Among the arguments of `ti.types.struct`, a dict of methods.
const METHODS: &str = "__struct_methods";

pub fn dataclass(interp: &mut Interp, args: Args) -> Result<Value> {
    let Value::Class(class) = &interp.adopted(&args.exactly::<1>()?[0])? else {
        return Err(args.positional[0].expected("a class"));
    };
    class.attributes.insert(&MARK.into(), Value::None);
    let lineage = class.ancestors.iter().rev().chain([class]).filter(|class| class.attributes.get(MARK).is_some());
    let mut members = IndexMap::new();
    for (name, annotation) in lineage.flat_map(|class| &class.annotations) {
        if class.lookup(name).is_some() {
            bail!(TaichiSyntaxError, "the member `{name}` of a dataclass cannot have a default value");
        }
        members.insert(name.clone(), annotation.clone()?);
    }
    interp.struct_type(&Vec::from_iter(members), Some(class.clone()))
}

/// `ti.types.struct`
pub fn struct_of_members(interp: &mut Interp, args: Args) -> Result<Value> {
    let [] = Args { keywords: &[], ..args }.exactly()?;
    let members = Vec::from_iter(args.keywords.iter().filter(|(name, _)| &**name != METHODS).cloned());
    let methods = args.keyword(METHODS).map(|methods| named(interp, methods)).transpose()?;
    let class = methods.map(|methods| class_of(&members, methods.into_iter().collect(), Value::None)).transpose()?;
    interp.struct_type(&members, class)
}

/// The entries of a dict whose keys are names.
pub(super) fn named(interp: &mut Interp, dict: &Value) -> Result<Vec<(Name, Value)>> {
    let dict = interp.mapping(dict)?.ok_or_else(|| dict.expected("a dict of members"))?;
    dict.iter().map(|(name, value)| Ok((name.value().as_name()?, value.clone()))).collect()
}

fn class_of(members: &[(Name, Value)], methods: Attributes, mark: Value) -> Result<Arc<Class>> {
    let mut class = Class::new("struct".into(), &[], methods)?;
    class.attributes.insert(&MARK.into(), mark);
    class.annotations = members.iter().map(|(name, annotation)| (name.clone(), Ok(annotation.clone()))).collect();
    Ok(Arc::new(class))
}

impl StructType {
    pub(super) fn methods(&self) -> Value {
        let names = self.class.iter().flat_map(|class| class.member_names()).filter(|name| !name.starts_with("__"));
        Dict::from_iter(names.filter_map(|name| Some((Key::from(&*name), self.method(&name)?)))).into()
    }

    /// A dict that pairs the names of its members with these, in order.
    pub(super) fn members_as(&self, annotations: impl Iterator<Item = Value>) -> Value {
        Dict::from_iter(self.members.iter().map(|(name, _)| Key::from(&**name)).zip(annotations)).into()
    }

    /// Of the type itself.
    pub(super) fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok(match (name, &self.class) {
            ("members", _) => Some(self.members_as(self.members.iter().map(|(_, ty)| Value::Type(ty.clone())))),
            ("methods", _) => Some(self.methods()),
            (_, Some(class)) if name == "__name__" || !name.starts_with("__") => {
                interp.optional_attribute(&Value::Class(class.clone()), name)?
            }
            _ => None,
        })
    }
}

fn layout_of(value: &Value) -> Option<&Arc<StructType>> {
    match value {
        Value::Place(place) if let Type::Struct(layout) = &place.ty => Some(layout),
        _ => value.downcast::<Struct>().map(|given| &given.layout),
    }
}

impl StructClasses for Interp {
    fn class_for_struct_type(&mut self, ty: &Value) -> Result<Option<Arc<Class>>> {
        let Ok(Type::Struct(layout)) = self.to_type(ty) else { return Ok(None) };
        if layout.class.is_some() {
            return Ok(layout.class.clone());
        }
        let members = self.attribute(ty, "members").and_then(|members| named(self, &members))?;
        class_of(&members, Attributes::default(), ty.clone()).map(Some)
    }

    fn class_of_struct(value: &Value) -> Option<&Arc<Class>> {
        layout_of(value)?.class.as_ref()
    }

    fn is_struct_of(&self, value: &Value, ty: &Value) -> Option<bool> {
        let Ok(wanted @ Type::Struct(_)) = self.to_type(ty) else { return None };
        Some(layout_of(value).is_some_and(|own| self.derives(own, &wanted)))
    }

    fn is_derived_struct_type(&self, ty: &Value, base: &Value) -> bool {
        matches!((self.to_type(ty), self.to_type(base)), (Ok(Type::Struct(own)), Ok(base)) if self.derives(&own, &base))
    }
}

impl Interp {
    /// A type with a class is known by that, and one without by its members.
    fn derives(&self, own: &StructType, base: &Type) -> bool {
        let Type::Struct(layout) = base else { return false };
        let mut lineage = own.class.iter().flat_map(|class| class.lineage());
        match &layout.class {
            Some(wanted) => lineage.any(|class| std::ptr::eq(class, &**wanted)),
            None => {
                let stands_for_it = |mark: Value| self.to_type(&mark).is_ok_and(|ty| ty == *base);
                *own == **layout || lineage.filter_map(|class| class.attributes.get(MARK)).any(stands_for_it)
            }
        }
    }
}
