//! Reads fields and arrays for a person to look at. It launches no kernel, so `ti.random` stays where it was.

use std::sync::Arc;

use fajin_vm::Scalar;
use fajin_vm::storage::{Tree, View};

use super::Data;
use super::data::Cells;
use super::interactive::LAST_VALUE;
use crate::python::value::Value;
use crate::source::Name;
use crate::taichi::data::{Field, Ndarray, Type, array_error, members_of};
use crate::{Interp, Result};

/// A field or an ndarray that a name leads to.
pub struct FieldEntry {
    pub name: String,
    pub ty: Type,
    /// None until it is placed.
    pub layout: Option<String>,
    /// None before its first use, and once it is destroyed.
    pub data: Option<Data>,
}

impl Data {
    /// The count of scalars in an element.
    pub fn components(&self) -> usize {
        self.ty.leaves().len()
    }

    /// Visits each scalar of each active element, with the element's index from zero and the scalar's place in it.
    pub fn read(&self, mut visit: impl FnMut(&[usize], usize, Scalar)) -> Result<()> {
        if let Some(views) = self.value.downcast().and_then(Ndarray::struct_leaf_views) {
            let mut views = views.iter().enumerate();
            return views
                .try_for_each(|(leaf, view)| self.read_view(view, 1, &mut |at, _, cell| visit(at, leaf, cell)));
        }
        let Some(view) = self.view() else {
            let mut leaves = self.leaves().iter().enumerate();
            return leaves
                .try_for_each(|(component, leaf)| leaf.read_active(|index, value| visit(index, component, value)))
                .map_err(array_error);
        };
        self.read_view(view, self.components(), &mut visit)
    }

    fn read_view(&self, view: &View, components: usize, visit: &mut dyn FnMut(&[usize], usize, Scalar)) -> Result<()> {
        let shape = self.shape();
        let (mut index, mut component) = (vec![0; shape.len()], 0);
        let step = |value| {
            visit(&index, component, value);
            component += 1;
            if component == components {
                component = 0;
                for (position, &extent) in index.iter_mut().zip(&shape).rev() {
                    *position += 1;
                    if *position < extent {
                        break;
                    }
                    *position = 0;
                }
            }
        };
        view.read(step).map_err(array_error)
    }

    pub fn active_elements(&self) -> Result<u128> {
        let Some(leaf) = self.leaves().first().filter(|_| self.is_sparse()) else { return Ok(self.elements()) };
        let mut count = 0;
        leaf.read_active(|_, _| count += 1).map_err(array_error).map(|()| count)
    }

    pub fn elements(&self) -> u128 {
        self.shape().iter().map(|&extent| extent as u128).product()
    }

    /// The live bytes of the trees that hold it, and whether they hold other fields too.
    pub fn memory(&self) -> (u64, bool) {
        let mut trees: Vec<&Arc<Tree>> = match &self.cells {
            Cells::Field(stored) => stored.leaves.iter().map(|leaf| leaf.tree()).collect(),
            Cells::Array(view, _) => return ((view.len() as u64).saturating_mul(view.ty().size() as u64), false),
        };
        fajin_vm::sorting::sort_by_key(&mut trees, |tree| Arc::as_ptr(tree));
        trees.dedup_by_key(|tree| Arc::as_ptr(tree));
        let bytes = trees.iter().filter_map(|tree| tree.usage()).map(|usage| usage.live_bytes).sum();
        (bytes, trees.iter().map(|tree| tree.leaf_count()).sum::<usize>() > self.leaves().len())
    }

    /// A field or an array for each member, if its elements are structs.
    pub fn members(&self) -> Vec<(Name, Value)> {
        members_of(&self.value).unwrap_or_default()
    }

    /// A NumPy array of its values, outside the memory cap. Its elements must not be structs.
    pub fn to_numpy(&self, interp: &mut Interp) -> Result<Value> {
        let element = if let Type::Matrix(shape, _) = &self.ty { shape.extents().to_vec() } else { Vec::new() };
        let copy = View::zeros(self.ty.leaves()[0], &[self.shape(), element].concat(), &Arc::default())?;
        interp.copy_out_of_data(self, copy.clone()).map(|()| interp.array(copy))
    }
}

impl Interp {
    /// None unless it is a field or an array. It counts as a use, which gives a field of `ti.root` its memory.
    pub fn as_data(&mut self, value: &Value) -> Result<Option<Data>> {
        value.downcast::<Field>().map(|field| field.stored(self)).transpose()?;
        Data::of(value.clone())
    }

    /// It finalises no tree, so a layout that is half written can be looked at and then finished.
    pub fn field_entries(&mut self) -> Result<Vec<FieldEntry>> {
        // A container is searched once, which must be under its lasting name.
        let last_value = self.main_global(LAST_VALUE);
        last_value.as_ref().map(|_| self.set_global(LAST_VALUE, Value::None)).transpose()?;
        let objects = self.named_objects();
        last_value.map(|value| self.set_global(LAST_VALUE, value)).transpose()?;

        let (mut entries, mut listed) = (Vec::new(), rustc_hash::FxHashSet::default());
        for (name, value) in &objects {
            let (ty, layout) = if let Some(field) = value.downcast::<Field>() {
                listed.extend(field.members.iter().map(|(_, member)| member.address()));
                (field.ty.clone(), field.layout_text().ok())
            } else if let Some(array) = value.downcast::<Ndarray>() {
                (array.kind.element_type(), Some("ndarray".into()))
            } else {
                continue;
            };
            if listed.insert(value.address()) {
                entries.push(FieldEntry {
                    name: name.clone(),
                    ty,
                    layout,
                    data: Data::of(value.clone()).ok().flatten(),
                });
            }
        }
        Ok(entries)
    }
}
