//! What a kernel knows of an array when it is compiled: the type of its elements, and the count and names of its axes.

use std::fmt;
use std::sync::Arc;

use fajin_compiler::ArrayType;
use fajin_vm::ScalarType;
use fajin_vm::storage::View;
use smallvec::SmallVec;

use super::{MATRIX_NDARRAY, NDARRAY, Names, Record, SCALAR_NDARRAY, STRUCT_NDARRAY, VECTOR_NDARRAY, element_shape};
use crate::Result;
use crate::python::value::{BuiltinType, Value};
use crate::taichi::data::shape::wrong_index_count;
use crate::taichi::data::{Shape, Type};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ArrayKind {
    /// Of its view's cells, which for structs are words.
    pub scalar: ScalarType,
    /// None for scalars and structs.
    pub element: Option<Shape>,
    pub record: Option<Arc<Record>>,
    pub names: Names,
    /// Whether it was accepted with another scalar type than its annotation's.
    pub overrules_annotation: bool,
}

impl ArrayKind {
    pub fn new(ty: &Type, names: Names) -> Result<Self> {
        match ty {
            Type::Struct(layout) => Ok(Self::of_records(Record::natural(layout)?, names)),
            _ => element_shape(ty).map(|(element, scalar)| Self {
                scalar,
                element,
                record: None,
                names,
                overrules_annotation: false,
            }),
        }
    }

    pub fn of_records(record: Arc<Record>, names: Names) -> Self {
        Self { scalar: record.word, element: None, record: Some(record), names, overrules_annotation: false }
    }

    pub(super) fn named(&self, names: Names) -> Self {
        Self { record: self.record.clone(), names, ..*self }
    }

    /// What code is compiled for, given a view of this kind.
    #[inline]
    pub fn type_of(&self, view: &View) -> ArrayType {
        match &self.record {
            None => ArrayType::of(view, view.shape().len() - self.rank()),
            Some(record) => ArrayType::of_structs(view, &record.cells),
        }
    }

    pub fn over(view: &View, element_rank: usize) -> Result<Self> {
        let rank = view.shape().len() - element_rank;
        Ok(Self {
            overrules_annotation: false,
            scalar: view.ty(),
            element: Shape::with_extents(&view.shape()[rank..])?,
            record: None,
            names: Names::unnamed(rank),
        })
    }

    /// Without the element's axes.
    pub fn rank(&self) -> usize {
        self.names.rank()
    }

    pub fn element_type(&self) -> Type {
        match &self.record {
            None => Type::shaped(self.element, self.scalar),
            Some(record) => Type::Struct(record.layout.clone()),
        }
    }

    pub fn element_extents(&self) -> SmallVec<[usize; 2]> {
        self.element.map(Shape::extents).unwrap_or_default()
    }

    /// Splits a view of this kind into one for each leaf of the element.
    pub fn leaf_views(&self, view: &View) -> Vec<View> {
        if let Some(record) = &self.record {
            return record.leaf_views(view);
        }
        self.element_extents().into_iter().fold(vec![view.clone()], |views, extent| {
            views.iter().flat_map(|view| (0..extent).map(|index| view.picked(self.rank(), index))).collect()
        })
    }

    pub fn builtin_type(&self) -> &'static BuiltinType {
        match self.element {
            None if self.record.is_some() => &STRUCT_NDARRAY,
            None => &SCALAR_NDARRAY,
            Some(Shape::Vector(_)) => &VECTOR_NDARRAY,
            Some(Shape::Matrix(..)) => &MATRIX_NDARRAY,
            Some(Shape::Tensor(_)) => &NDARRAY,
        }
    }

    pub fn attribute(&self, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "keys" => self.record.as_ref().map(|record| record.layout.keys()),
            "dtype" if self.record.is_some() => Some(Value::Type(self.element_type())),
            "dtype" => Some(self.scalar.into()),
            "element_type" => Some(Value::Type(self.element_type())),
            "element_shape" => Some(Value::tuple(self.element_extents().into_iter().map(Value::from))),
            "names" => Some(self.names.to_value()),
            _ => self.element.and_then(|shape| shape.attribute(name)),
        })
    }

    pub fn check_index_count(&self, count: usize) -> Result<()> {
        if count == self.rank() { Ok(()) } else { Err(wrong_index_count("array", self.rank(), count)) }
    }
}

impl fmt::Display for ArrayKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {}-D array of {}", self.rank(), self.element_type())?;
        if self.names == Names::unnamed(self.rank()) { Ok(()) } else { write!(f, " with the axes {}", self.names) }
    }
}
