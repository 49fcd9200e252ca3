//! Between values and Rust's own numbers and texts.

use std::sync::Arc;

use fajin_vm::{Scalar, ScalarType};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use parking_lot::Mutex;

use super::{Dict, Set, Value};
use crate::python::seam::{Matrix, Place, Staged, Type};
use crate::source::Name;
use crate::{Result, error, limits};

impl Value {
    #[inline]
    pub fn as_int(&self) -> Result<i64> {
        match *self {
            Self::Int(int) => Ok(int),
            Self::Bool(flag) => Ok(flag.into()),
            Self::BigInt(_) => Err(error!(OverflowError, "this integer does not fit in 64 bits")),
            _ => self.int_in_disguise(),
        }
    }

    fn int_in_disguise(&self) -> Result<i64> {
        let cell = match self {
            Self::Typed(number) => Some(number.scalar()),
            _ => self.view().and_then(|view| view.get(&[]).ok()),
        };
        match cell.filter(|cell| !cell.ty().is_float()) {
            Some(cell) => Self::from(cell).as_int(),
            None => self.enum_int().ok_or_else(|| self.expected("an integer")),
        }
    }

    /// The integer that a member of an `IntEnum` stands for.
    pub(crate) fn enum_int(&self) -> Option<i64> {
        let Self::Instance(instance) = self else { return None };
        if let Self::Int(int) = instance.attributes.lock().get("_int_")? { Some(*int) } else { None }
    }

    pub fn as_big_int(&self) -> Result<BigInt> {
        match self {
            Self::BigInt(int) => Ok((**int).clone()),
            Self::Typed(number) if !self.is_float() => Ok(number.scalar().to_int().into()),
            _ => self.as_int().map(BigInt::from),
        }
    }

    /// A count or a size.
    pub fn as_size(&self) -> Result<usize> {
        let int = self.as_int()?;
        usize::try_from(int).map_err(|_| error!(ValueError, "expected a size, found the negative number {int}"))
    }

    #[inline]
    pub fn as_float(&self) -> Result<f64> {
        match self {
            Self::Float(float) => Ok(*float),
            Self::Int(_) | Self::Bool(_) => Ok(self.as_int()? as f64),
            Self::BigInt(int) => (int.to_f64().filter(|float| float.is_finite()))
                .ok_or_else(|| error!(OverflowError, "int too large to convert to float")),
            Self::Typed(number) => Ok(number.scalar().to_float()),
            _ if let Some(Ok(cell)) = self.view().map(|view| view.get(&[])) => Ok(cell.to_float()),
            _ => self.enum_int().map(|int| int as f64).ok_or_else(|| self.expected("a number")),
        }
    }

    pub fn as_str(&self) -> Result<&str> {
        match self {
            Self::Str(text) => Ok(text),
            _ => Err(self.expected("a string")),
        }
    }

    /// The name of a member, a field or an axis, which is copied into many other texts.
    pub fn as_name(&self) -> Result<Name> {
        limits::check_name(self.as_str()?).map(Name::from)
    }

    /// Converts a number as a kernel's cast would.
    #[inline]
    pub fn to_scalar(&self, ty: ScalarType) -> Result<Scalar> {
        Ok(match self {
            Self::Float(float) => Scalar::from_float(ty, *float),
            Self::Int(int) => Scalar::from_int(ty, (*int).into()),
            Self::Bool(flag) => Scalar::from_int(ty, (*flag).into()),
            Self::Typed(number) => number.scalar().cast(ty),
            Self::BigInt(int) if !ty.is_float() => {
                let exact = int.to_u64().ok_or_else(|| error!(OverflowError, "{int} does not fit in 64 bits"))?;
                Scalar::from_int(ty, exact.into())
            }
            _ => Scalar::from_float(ty, self.as_float()?),
        })
    }
}

macro_rules! value_from {
    ($($from:ty => |$source:ident| $value:expr,)*) => {$(
        impl From<$from> for Value {
            #[inline]
            fn from($source: $from) -> Self {
                $value
            }
        }
    )*};
}

value_from! {
    () => |_nothing| Self::None,
    bool => |flag| Self::Bool(flag),
    i64 => |int| Self::Int(int),
    usize => |size| Self::from(size as i128),
    i128 => |int| i64::try_from(int).map_or_else(|_| Self::BigInt(Arc::new(int.into())), Self::Int),
    BigInt => |int| int.to_i64().map_or_else(|| Self::BigInt(Arc::new(int)), Self::Int),
    f64 => |float| Self::Float(float),
    &str => |text| Self::Str(text.into()),
    String => |text| Self::Str(text.into()),
    Name => |name| Self::Str((*name).into()),
    Dict => |dict| Self::Dict(Arc::new(Mutex::new(dict))),
    Set => |set| Self::Set(Arc::new(Mutex::new(set))),
    ScalarType => |ty| Self::Type(Type::Scalar(ty)),
    Scalar => |scalar| if scalar.ty().is_float() { scalar.to_float().into() } else { scalar.to_int().into() },
    Matrix => |matrix| Self::Matrix(Arc::new(matrix)),
    Staged => |staged| Self::Staged(staged),
    Place => |place| Self::Place(Arc::new(place)),
}
