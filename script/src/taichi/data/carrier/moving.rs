//! Makes a new version's values for the fields, arrays, nodes and elements that a program made while it ran.

use std::sync::Arc;

use fajin_vm::storage::{ScalarField, View};

use super::strand::Cells;
use super::{Carrier, address_of};
use crate::python::value::{Args, Object, Value};
use crate::taichi::data::element::Element;
use crate::taichi::data::node::shape_tuple;
use crate::taichi::data::{ArrayKind, Derivative, Field, Matrix, Ndarray, Node, Struct, TreeHandle, Type};
use crate::{Error, Interp, Result, bail, error};

fn relaid() -> Error {
    error!(RuntimeError, "it refers to memory that the new version lays out in another way")
}

impl Carrier {
    /// The type of a struct, or of the elements of a field or an ndarray.
    pub fn type_in(value: &Value) -> Option<Type> {
        let of_field = value.downcast::<Field>().map(|field| field.ty.clone());
        let of_array = || value.downcast::<Ndarray>().map(|array| array.kind.element_type());
        of_field.or_else(of_array).or_else(|| value.downcast::<Struct>().map(|it| Type::Struct(it.layout.clone())))
    }

    /// Whether it is a node that the program has built on while it ran, so that its twin stands for another tree.
    pub fn has_outgrown(old: &Value, new: &Value) -> bool {
        let is_finalised = |value: &Value| value.downcast::<Node>().map(|node| node.layout.allocated().is_ok());
        (is_finalised(old), is_finalised(new)) == (Some(true), Some(false))
    }

    /// `ty` is the new version's for [`Self::type_in`]. None if the value has nothing to do with a tree.
    pub fn moved(&mut self, interp: &mut Interp, old: &Value, ty: Option<&Type>) -> Result<Option<Value>> {
        Ok(Some(match (old, ty) {
            (_, Some(ty)) if let Some(field) = old.downcast() => self.moved_field(interp, old, field, ty)?,
            (_, Some(ty)) if let Some(array) = old.downcast() => self.moved_array(interp, old, array, ty)?,
            (_, Some(Type::Struct(layout))) if let Some(given) = old.downcast::<Struct>() => {
                let Some(element) = given.contents.element() else { return Ok(None) };
                let element = self.moved_element(element).ok().filter(|_| given.layout == *layout);
                Struct::viewing(layout, element.ok_or_else(relaid)?)
            }
            (Value::Matrix(matrix), _) => Value::from(match matrix.contents.element() {
                Some(element) => Matrix::viewing(matrix.shape, self.moved_element(element)?),
                None => Matrix::of_one_type(matrix.shape, matrix.entries()),
            }),
            _ if let Some(node) = old.downcast::<Node>() => match node.layout.allocated() {
                Ok(tree) if !self.adopt(tree) => {
                    let layout = self.layouts.get(&address_of(&node.layout));
                    let layout = layout.filter(|it| it.allocated().is_ok_and(|new| new.has_the_layout_of(tree)));
                    Value::Object(node.in_layout(layout.ok_or_else(relaid)?))
                }
                _ => old.clone(),
            },
            _ if let Some(TreeHandle(tree)) = old.downcast() => {
                self.adopt(tree);
                Value::object(TreeHandle(self.successors.get(&address_of(tree)).unwrap_or(tree).clone()))
            }
            _ if let Some(view) = old.view().filter(|view| !self.adopt(view.tree())) => {
                interp.array(self.moved_view(view).ok_or_else(relaid)?)
            }
            _ => return Ok(None),
        }))
    }

    fn moved_view(&self, view: &View) -> Option<View> {
        self.successors.get(&address_of(view.tree())).map_or(Some(view.clone()), |tree| view.in_tree(tree))
    }

    fn moved_element(&mut self, element: &Element) -> Result<Element> {
        let mut trees = Vec::new();
        let mut moved_leaf = |leaf: &ScalarField| match self.pairs.get(&Cells::Leaf(leaf.clone()).identity()) {
            Some(pair) => {
                if let Cells::Leaf(new) = &pair.new {
                    Some(new.clone())
                } else {
                    None
                }
            }
            None => {
                trees.push(leaf.tree().clone());
                Some(leaf.clone())
            }
        };
        let moved = element.moved(&mut moved_leaf, &|view| self.moved_view(view));
        moved.filter(|_| trees.iter().all(|tree| self.adopt(tree))).ok_or_else(relaid)
    }

    fn moved_field(&mut self, interp: &mut Interp, old: &Value, field: &Field, ty: &Type) -> Result<Value> {
        let twins: Option<Box<[_]>> =
            field.components.iter().map(|it| self.components.get(&address_of(it)).cloned()).collect();
        let components = match twins {
            Some(twins) if *ty == field.ty && twins.iter().map(|it| it.ty).eq(ty.leaves()) => twins,
            Some(_) => return Err(relaid()),
            None if *ty != field.ty => return self.remade_field(interp, old, field, ty),
            None => {
                for primal in &field.components {
                    if ![primal]
                        .into_iter()
                        .chain(primal.derivatives.iter().flatten())
                        .all(|it| self.adopt_component(it))
                    {
                        bail!(RuntimeError, "the new version has only some of the fields of its tree");
                    }
                }
                field.components.clone()
            }
        };
        let new: Arc<dyn Object> =
            Arc::new(Field::new(ty.clone(), field.name.clone(), components, field.names.clone()));
        self.fields.extend(old.address().map(|address| (address, Arc::downgrade(&new))));
        Ok(Value::Object(new))
    }

    /// For structs whose members have changed. A tree with more in it could only be built again by the program.
    fn remade_field(&mut self, interp: &mut Interp, old: &Value, field: &Field, ty: &Type) -> Result<Value> {
        let leaves = &field.allocated()?.leaves;
        if !field.node()?.layout.is_implicit
            || leaves.iter().any(|it| it.is_sparse() || it.tree().leaf_count() != leaves.len())
        {
            bail!(RuntimeError, "its structs have changed, and it was laid out while the program ran");
        }
        let offset = Value::tuple(leaves[0].origin().iter().map(|&first| Value::Int(first.into())));
        let [grad, dual] = Derivative::ALL.map(|kind| field.placed_derivative(kind).is_some().into());
        let keywords = [
            ("shape".into(), shape_tuple(leaves[0].shape())),
            ("offset".into(), offset),
            ("name".into(), field.name.clone().into()),
            ("names".into(), field.names()?.to_value()),
            ("needs_grad".into(), grad),
            ("needs_dual".into(), dual),
        ];
        let new = Field::create(interp, ty.clone(), Args { keywords: &keywords, ..Args::new(&[]) })?;
        self.pair(interp, old, &new).map(|()| new)
    }

    fn moved_array(&mut self, interp: &mut Interp, old: &Value, array: &Ndarray, ty: &Type) -> Result<Value> {
        let mut kind = array.kind.clone();
        if *ty != kind.element_type() {
            if array.is_view {
                return Err(relaid());
            }
            let kind = ArrayKind::new(ty, kind.names)?;
            let mut new = Ndarray::zeros(interp, kind.clone(), array.shape())?;
            for (derivative, _) in new.derivatives.iter_mut().zip(&array.derivatives).filter(|(_, old)| old.is_some()) {
                *derivative = Some(Ndarray::zeros(interp, kind.clone(), array.shape())?.view);
            }
            let new = Value::object(new);
            return self.pair(interp, old, &new).map(|()| new);
        } else if let (Some(record), Type::Struct(layout)) = (&array.kind.record, ty) {
            kind.record = Some(record.part(layout, 0..record.cells.len()));
        }
        let mut moved = |view: &Arc<View>| {
            self.adopt(view.tree());
            self.moved_view(view).map(Arc::new).ok_or_else(relaid)
        };
        let mut new = Ndarray::plain(moved(&array.view)?, kind);
        for (new, old) in new.derivatives.iter_mut().zip(&array.derivatives) {
            *new = old.as_ref().map(&mut moved).transpose()?;
        }
        new.is_view = array.is_view;
        Ok(Value::object(new))
    }
}
