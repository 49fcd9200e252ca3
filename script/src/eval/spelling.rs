//! Suggests the name that a misspelt one may have meant.

use super::{BUILTINS, Frame, ModuleId};
use crate::data::{MATRIX_METHODS, Struct, Type};
use crate::source::Name;
use crate::value::{Class, Native, Value};
use crate::{Error, Interp, builtins};

impl Error {
    /// Helps with the nearest of the known names, if one is near. Of two as near, it takes the earlier.
    pub(crate) fn suggesting(self, name: &str, known: impl IntoIterator<Item = Name>) -> Self {
        /// The distance takes quadratic time.
        const LONGEST: usize = 64;
        let folded = name.to_lowercase();
        let known = known.into_iter().filter(|known| known.len().max(name.len()) <= LONGEST);
        let distances = known.map(|known| (strsim::osa_distance(&folded, &known.to_lowercase()), known));
        let near = distances.filter(|(distance, known)| *distance <= name.len() / 3 && **known != *name);
        match near.min_by_key(|(distance, _)| *distance) {
            Some((_, nearest)) => self.with_help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}

impl Interp {
    /// Innermost first.
    pub(super) fn variable_names(&mut self, frame: &Frame) -> Vec<Name> {
        let mut names = if frame.is_kernel { self.declared_names() } else { Vec::new() };
        names.extend(frame.code.parameters.iter().map(|parameter| parameter.name.clone()));
        names.extend([frame.module, BUILTINS].into_iter().flat_map(|module| self.global_names(module)));
        names
    }

    pub fn attribute_names(&self, owner: &Value) -> Vec<Name> {
        match owner {
            Value::Module(id) => self.global_names(*id),
            Value::Class(class) => class_names(class),
            Value::Instance(instance) => {
                instance.attributes.lock().keys().cloned().chain(class_names(&instance.class)).collect()
            }
            Value::Place(place) => member_names(&place.ty),
            Value::Matrix(_) => native_names(MATRIX_METHODS),
            Value::Native(native) => native.members.iter().flat_map(|table| native_names(table)).collect(),
            _ if let Some(found) = owner.downcast::<Struct>() => member_names(&Type::Struct(found.layout.clone())),
            Value::Object(object) => native_names(object.methods()),
            _ => native_names(builtins::methods(owner)),
        }
    }

    fn global_names(&self, module: ModuleId) -> Vec<Name> {
        let globals = self.modules[module.0 as usize].globals.iter();
        globals.filter(|(_, value)| value.is_some()).map(|(name, _)| name.clone()).collect()
    }
}

fn member_names(ty: &Type) -> Vec<Name> {
    match ty {
        Type::Scalar(_) => Vec::new(),
        Type::Matrix(..) => native_names(MATRIX_METHODS),
        Type::Struct(layout) => {
            let methods = layout.class.iter().flat_map(|class| class_names(class));
            layout.members.iter().map(|(name, _)| name.clone()).chain(methods).collect()
        }
    }
}

fn class_names(class: &Class) -> Vec<Name> {
    class.lineage().flat_map(|class| class.attributes.all().into_iter().map(|(name, _)| name)).collect()
}

fn native_names(natives: &[Native]) -> Vec<Name> {
    natives.iter().map(|native| native.name.into()).collect()
}
