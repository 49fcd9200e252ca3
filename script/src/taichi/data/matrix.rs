//! Vectors and matrices: small containers of scalars, which are all numbers or all staged.

use parking_lot::Mutex;

use super::print::print;
use super::{Element, Part, Shape};
use crate::python::eval::{Values, truncate};
use crate::python::value::{BuiltinType, Iter, Object, Value};
use crate::source::Name;
use crate::taichi::views::few_cells;
use crate::{ErrorKind, Interp, Result, bail};

pub struct Matrix {
    pub shape: Shape,
    pub(super) contents: Contents,
}

/// The entries of a matrix or the members of a struct.
pub(super) enum Contents {
    Own(Mutex<Values>),
    /// At module scope, an element of a field is a view of it.
    Element(Element),
}

impl Contents {
    pub(super) fn element(&self) -> Option<&Element> {
        if let Self::Element(element) = self { Some(element) } else { None }
    }

    /// Empty for an element of a field, whose values are the field's.
    pub(super) fn own_values(&self) -> Vec<Value> {
        if let Self::Own(values) = self { values.lock().to_vec() } else { Vec::new() }
    }

    /// An element cannot be read once its field has been destroyed.
    pub(super) fn check_alive(&self) -> Result<()> {
        if let Self::Element(element) = self { element.check_alive() } else { Ok(()) }
    }
}

impl Matrix {
    /// Brings the entries to one type.
    pub fn new(interp: &mut Interp, shape: Shape, mut entries: Values) -> Result<Self> {
        if entries.iter().any(|entry| matches!(entry, Value::Staged(_))) {
            entries = interp.stage_together(&entries)?;
        } else if let Some(other) = entries.iter().find(|entry| !entry.is_number()) {
            return Err(other.expected("a number"));
        } else if entries.iter().any(Value::is_float) {
            entries.iter_mut().try_for_each(|entry| entry.as_float().map(|float| *entry = float.into()))?;
        } else {
            entries
                .iter_mut()
                .filter(|entry| matches!(entry, Value::Typed(_)))
                .for_each(|it| *it = it.untyped().into_owned());
        }
        Ok(Self::of_one_type(shape, entries))
    }

    pub fn from_fn(
        interp: &mut Interp,
        shape: Shape,
        mut entry: impl FnMut(&mut Interp, usize, usize) -> Result<Value>,
    ) -> Result<Value> {
        let entries = (0..shape.count()).map(|at| entry(interp, at / shape.columns(), at % shape.columns()));
        let entries = entries.collect::<Result<_>>()?;
        Ok(Self::new(interp, shape, entries)?.into())
    }

    pub(crate) fn of_one_type(shape: Shape, entries: Values) -> Self {
        Self { shape, contents: Contents::Own(Mutex::new(entries)) }
    }

    pub(super) fn viewing(shape: Shape, element: Element) -> Self {
        Self { shape, contents: Contents::Element(element) }
    }

    /// The shape and entries of a matrix, an array, a list of scalars or a list of rows. None for anything else.
    pub fn parts_of(value: &Value) -> Result<Option<(Shape, Values)>> {
        if let Some(view) = value.cells() {
            let Some(shape) = Shape::with_extents(view.shape())? else { return Ok(None) };
            return Ok(Some((shape, few_cells(view)?.into_iter().map(Value::of_cell).collect())));
        }
        if let Value::Matrix(matrix) = value {
            return matrix.check_alive().map(|()| Some((matrix.shape, matrix.entries())));
        }
        let Some(items) = value.as_sequence() else { return Ok(None) };
        let (mut shape, mut entries) = (None, Values::new());
        for item in items.iter() {
            let Some(row) = Self::row_of(item)? else {
                return Ok(Some((Shape::new(items.len(), None)?, items.iter().cloned().collect())));
            };
            if shape.is_some_and(|shape: Shape| shape.columns() != row.len()) {
                bail!(ValueError, "the rows of a matrix must all have the same length");
            }
            shape = Some(Shape::new(items.len(), Some(row.len()))?);
            entries.extend(row);
        }
        Ok(Some((shape.map_or_else(|| Shape::new(0, None), Ok)?, entries)))
    }

    fn row_of(value: &Value) -> Result<Option<Values>> {
        Ok(match (value, value.cells()) {
            (_, Some(view)) if view.shape().len() == 1 => Self::parts_of(value)?.map(|(_, row)| row),
            (Value::Matrix(matrix), _) => Some(matrix.entries()),
            _ => value.as_sequence().map(|items| items.iter().cloned().collect()),
        })
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        self.contents.check_alive()
    }

    pub(crate) fn is_an_element(&self) -> bool {
        matches!(self.contents, Contents::Element(_))
    }

    pub fn entries(&self) -> Values {
        match &self.contents {
            Contents::Own(entries) => entries.lock().clone(),
            Contents::Element(element) => element.leaves(),
        }
    }

    /// None unless its entries are floats that are known now.
    pub(super) fn copy_floats(&self, floats: &mut [f64]) -> Option<()> {
        let mut copy = |entries: &[Value]| {
            floats.iter_mut().zip(entries).try_for_each(|(float, entry)| {
                let Value::Float(own) = entry else { return None };
                *float = *own;
                Some(())
            })
        };
        match &self.contents {
            Contents::Own(entries) => copy(&entries.lock()),
            Contents::Element(element) => element.check_alive().ok().and_then(|()| copy(&element.leaves())),
        }
    }

    /// What iterating gives: a vector's entries, or a list for each row of a matrix.
    pub fn rows(&self) -> Vec<Value> {
        let nest =
            |items: Vec<Value>, &extent: &usize| items.chunks(extent).map(|row| Value::list(row.to_vec())).collect();
        self.shape.extents()[1..].iter().rev().fold(self.entries().into_vec(), nest)
    }

    fn part(&self, part: &Part) -> Value {
        match (part.shape, &self.contents) {
            (None, Contents::Own(entries)) => entries.lock()[part.positions[0]].clone(),
            (None, Contents::Element(element)) => element.leaf(part.positions[0]),
            (Some(shape), _) => {
                let entries = self.entries();
                Self::of_one_type(shape, part.positions.iter().map(|&at| entries[at].clone()).collect()).into()
            }
        }
    }

    pub(crate) fn set_part(&self, interp: &mut Interp, part: &Part, value: &Value) -> Result<()> {
        interp.check_host_write()?;
        if let (None, Value::Int(_) | Value::Float(_), Contents::Element(element)) = (part.shape, value, &self.contents)
        {
            return element.set_leaf(part.positions[0], value);
        }
        let new = super::Type::shaped(part.shape, interp.taichi.settings.default_float).flatten(interp, value)?;
        for (&position, entry) in part.positions.iter().zip(new) {
            match &self.contents {
                Contents::Element(element) => element.set_leaf(position, &entry)?,
                // The entries keep their kind, as those of a NumPy array do.
                Contents::Own(entries) => match (&mut entries.lock()[position], entry) {
                    (Value::Float(old), entry) => *old = entry.as_float()?,
                    (old, float) if float.is_float() => *old = truncate(float.as_float()?)?,
                    (old, entry) => *old = entry.as_big_int()?.into(),
                },
            }
        }
        Ok(())
    }
}

impl Object for Matrix {
    fn builtin_type(&self) -> &'static BuiltinType {
        self.shape.builtin_type()
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        self.check_alive()?;
        if let Value::Staged(_) = self.entries()[0] { interp.repr(&Value::list(self.rows())) } else { print(self) }
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        self.check_alive()?;
        Ok(self.shape.attribute(name).or(self.shape.swizzle(name)?.map(|part| self.part(&part))))
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        match self.shape.swizzle_to_set(name)? {
            Some(part) => self.set_part(interp, &part, &value).map_err(|error| match error.kind() {
                ErrorKind::TypeError => error.with_kind(ErrorKind::TaichiRuntimeTypeError),
                _ => error,
            }),
            None => bail!(AttributeError, "cannot set '{name}' of a '{}' object", self.type_name()),
        }
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        self.check_alive()?;
        if interp.is_run_time(index) {
            let copy = interp.declare(&Self::of_one_type(self.shape, self.entries()).into())?;
            return interp.item(&copy, index).and_then(|entry| interp.load(entry));
        }
        Ok(self.part(&self.shape.part_from_either_end(index)?))
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        self.set_part(interp, &self.shape.part_from_either_end(index)?, &value)
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        self.check_alive().map(|()| Iter::forwards(self.rows()))
    }

    fn own_names(&self) -> Vec<Name> {
        let count = if self.shape.columns() == 1 { self.shape.rows() } else { 0 };
        ["x", "y", "z", "w"].into_iter().take(count).map(Name::from).collect()
    }

    fn length(&self) -> Option<usize> {
        Some(self.shape.rows())
    }

    fn parts(&self) -> Vec<Value> {
        self.contents.own_values()
    }
}
