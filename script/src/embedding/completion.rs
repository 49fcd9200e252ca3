//! The names that may follow what has been typed. Finding them runs none of the program's code.

use super::Path;
use crate::data::array::NumpyArray;
use crate::data::{Field, Ndarray, Type};
use crate::eval::BUILTINS;
use crate::kernel::Kernel;
use crate::source::Name;
use crate::value::{Descriptor, Value};
use crate::{Interp, Result};

impl Interp {
    /// The globals and the builtins.
    pub fn visible_names(&self) -> Vec<Name> {
        self.main.into_iter().chain([BUILTINS]).flat_map(|module| self.globals(module).names()).collect()
    }

    /// The attributes of what a name such as `world.levels[0]` leads to.
    pub fn attributes_at(&mut self, name: &str) -> Result<Vec<Name>> {
        let path = Path::parse(name)?;
        let Some(owner) = self.passive_value(&path)? else { return Ok(Vec::new()) };
        let mut names = Vec::new();
        if let Value::Module(id) = owner {
            self.run_deferred(id)?;
            let prefix = format!("{}.", self.globals(id).name);
            let children = self.libraries.iter().filter_map(|library| library.name.strip_prefix(&prefix));
            names.extend(children.filter(|child| !child.contains('.')).map(Name::from));
        } else if let Some(field) = owner.downcast::<Field>() {
            names.extend(field.members.iter().map(|(member, _)| member.clone()));
        } else if owner.downcast::<NumpyArray>().is_some() {
            let numpy = Value::Module(self.import("numpy")?);
            let members = self.attribute(&numpy, "_ArrayMembers")?;
            names.extend(self.attribute_names(&members));
        }
        names.extend(computed_attributes(&owner).split_whitespace().map(Name::from));
        names.extend(self.attribute_names(&owner));
        Ok(names)
    }

    /// Stops at a property or a `__getattr__`, since it reads only what is stored.
    fn passive_value(&mut self, path: &Path) -> Result<Option<Value>> {
        if let (None, Some(builtin)) = (self.main_global(path.as_str()), self.globals(BUILTINS).get(path.as_str())) {
            return Ok(Some(builtin));
        }
        let (mut value, rest) = self.follow(path)?;
        for name in rest {
            let next = match &value {
                Value::Module(_) => self.optional_attribute(&value, name?)?,
                Value::Class(class) => class.lookup(name?),
                Value::Instance(instance) => instance.class.lookup(name?),
                _ => None,
            };
            let Some(next) = next.filter(|next| next.downcast::<Descriptor>().is_none()) else { return Ok(None) };
            value = next;
        }
        Ok(Some(value))
    }
}

/// Those that an object works out when it is asked, and so lists in no table.
fn computed_attributes(owner: &Value) -> &'static str {
    match owner.downcast::<Field>().map(|field| &field.ty) {
        Some(Type::Scalar(_)) => "shape dtype names snode parent grad dual T",
        Some(Type::Matrix(..)) => "shape dtype names snode parent grad dual T n m",
        Some(Type::Struct(_)) => "shape names snode parent grad dual keys",
        None if owner.downcast::<Ndarray>().is_some() => "shape dtype names element_type element_shape grad dual T",
        None if owner.downcast::<NumpyArray>().is_some() => "shape dtype strides ndim size itemsize nbytes T",
        None if owner.downcast::<Kernel>().is_some() => "grad",
        None => "",
    }
}
