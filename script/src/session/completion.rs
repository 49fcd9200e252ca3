//! The names that may follow what has been typed. Finding them runs none of the program's code.

use super::Path;
use crate::python::eval::BUILTINS;
use crate::python::value::{Descriptor, Value};
use crate::source::Name;
use crate::{Interp, Result};

impl Interp {
    /// The globals and the builtins.
    pub fn visible_names(&self) -> Vec<Name> {
        self.session.main.into_iter().chain([BUILTINS]).flat_map(|module| self.globals(module).names()).collect()
    }

    /// The attributes of what a name such as `world.levels[0]` leads to.
    pub fn attributes_at(&mut self, name: &str) -> Result<Vec<Name>> {
        let path = Path::parse(name)?;
        self.passive_value(&path)?.map_or(Ok(Vec::new()), |owner| self.attribute_names(&owner))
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
