//! Element types of which any part may be left open, such as `ti.types.vector()`, for an array's annotation.

use std::fmt;

use fajin_vm::ScalarType;

use super::element_shape;
use crate::limits::ELEMENT_AXES;
use crate::python::value::{BuiltinType, Object, Value};
use crate::taichi::data::shape::check_rank;
use crate::taichi::data::{DefaultScalar, DefaultedType, Shape, Type};
use crate::{Interp, Result};

#[derive(Clone, Copy, Default)]
pub struct ElementPattern {
    pub scalar: Option<ScalarType>,
    /// What `scalar` follows, if it was given as `float` or `int`.
    pub default: Option<DefaultScalar>,
    pub rank: Option<usize>,
    /// The rows and the columns.
    pub extents: [Option<usize>; ELEMENT_AXES],
}

impl ElementPattern {
    pub(super) fn of(interp: &Interp, dtype: &Value) -> Result<Self> {
        if let Some(&pattern) = dtype.downcast::<Self>() {
            let scalar = pattern.default.map(|default| default.under(&interp.taichi.settings)).or(pattern.scalar);
            return Ok(Self { scalar, ..pattern });
        }
        let default = match dtype.downcast() {
            Some(&DefaultedType::Shaped(_, default)) => Some(default),
            _ => DefaultScalar::named_by(dtype),
        };
        let (shape, scalar) = element_shape(&interp.to_type(dtype)?)?;
        Ok(Self { default, ..Self::shaped(Some(scalar), &shape.map(Shape::extents).unwrap_or_default()) })
    }

    pub fn shaped(scalar: Option<ScalarType>, extents: &[usize]) -> Self {
        Self {
            scalar,
            default: None,
            rank: Some(extents.len()),
            extents: std::array::from_fn(|axis| extents.get(axis).copied()),
        }
    }

    /// A type, if nothing is left open.
    pub fn into_value(self) -> Result<Value> {
        let rank = self.rank.map(check_rank).transpose()?;
        let extents = rank.and_then(|rank| self.extents[..rank].iter().copied().collect::<Option<Vec<_>>>());
        Ok(match self.scalar.zip(extents) {
            Some((_, extents)) if let Some(default) = self.default => {
                Value::object(DefaultedType::Shaped(Shape::with_extents(&extents)?, default))
            }
            Some((scalar, extents)) => Value::Type(Type::shaped(Shape::with_extents(&extents)?, scalar)),
            None => Value::object(self),
        })
    }

    pub(super) fn fits(&self, extents: &[usize]) -> bool {
        self.rank.is_none_or(|rank| rank == extents.len())
            && self.extents.iter().zip(extents).all(|(wanted, found)| wanted.is_none_or(|wanted| wanted == *found))
    }
}

impl fmt::Display for ElementPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extents = self.extents.map(|extent| extent.map_or("any".into(), |extent| extent.to_string()));
        let [rows, columns, ..] = &extents;
        let scalar = self.scalar.map_or("any", ScalarType::name);
        match self.rank {
            Some(0) => f.write_str(self.scalar.map_or("scalars", ScalarType::name)),
            Some(1) => write!(f, "vector({rows}, {scalar})"),
            Some(2) => write!(f, "matrix({rows}, {columns}, {scalar})"),
            Some(rank) => write!(f, "tensor([{}], {scalar})", extents[..rank.min(ELEMENT_AXES)].join(", ")),
            None => write!(f, "tensor({scalar})"),
        }
    }
}

impl Object for ElementPattern {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("partial type", "The type of an element, with parts left open.");
        &TYPE
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(self.to_string())
    }
}
