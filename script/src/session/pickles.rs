//! A group of fields as a recipe and a snapshot of its cells, which is how Python pickles one.

use super::snapshot::{SavedField, Snapshot};
use crate::python::value::Value;
use crate::taichi::data::Group;
use crate::{Interp, Result};

impl Group {
    pub fn pickle(&self, interp: &mut Interp) -> Result<(Value, Snapshot)> {
        let (recipe, cells) = self.recipe(interp)?;
        let saved = |(number, contents): (usize, _)| SavedField {
            name: number.to_string(),
            element: Vec::new(),
            components: vec![contents],
        };
        let fields = cells.into_iter().map(saved).collect();
        Ok((recipe, Snapshot::of_fields(fields, Default::default(), Default::default(), Default::default())))
    }

    pub fn unpickle(interp: &mut Interp, recipe: &Value, cells: &Snapshot) -> Result<Self> {
        let group = Self::rebuild(interp, recipe)?;
        for is_again in [false, true] {
            cells.each_field(interp, &mut |SavedField { name, components, .. }| {
                group.load(interp, name, components, is_again)
            })?;
        }
        Ok(group)
    }
}
