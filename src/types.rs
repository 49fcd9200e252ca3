//! The types of fields, parameters and results.

use std::fmt;

use fajin_script::session::Parameter;
use fajin_script::taichi::data;

macro_rules! scalar_types {
    ($($(#[$doc:meta])* $name:ident)*) => {
        /// The type of one number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum ScalarType {
            $($(#[$doc])* $name,)*
        }

        impl ScalarType {
            pub(crate) fn of(inner: fajin_vm::ScalarType) -> Self {
                match inner {
                    $(fajin_vm::ScalarType::$name => Self::$name,)*
                }
            }

            #[inline]
            pub(crate) fn inner(self) -> fajin_vm::ScalarType {
                match self {
                    $(Self::$name => fajin_vm::ScalarType::$name,)*
                }
            }
        }
    };
}

scalar_types! {
    /// A byte that is zero or not.
    U1
    I8 I16 I32 I64 U8 U16 U32 U64 F16 F32 F64
}

impl ScalarType {
    /// Its bytes in memory, which is also its alignment.
    pub fn size(self) -> usize {
        self.inner().size()
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner().fmt(f)
    }
}

/// A type of the kernel language. `Display` gives it briefly, as in `f32[3]` or `ndarray(f32[3], ndim=1)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// A number.
    Scalar(ScalarType),
    /// A vector or a matrix, with its extents. Its numbers go row by row.
    Matrix(ScalarType, Vec<usize>),
    /// The names and types of its members.
    Struct(Vec<(String, Type)>),
    /// A `ti.types.ndarray` parameter, which takes a [`Buffer`](crate::Buffer) or a dense [`Field`](crate::Field).
    Array {
        /// None if the kernel leaves any part of it open.
        element: Option<Box<Type>>,
        /// The count of axes, without the element's.
        rank: Option<usize>,
    },
    /// A `ti.template()` parameter, which takes anything. The kernel is compiled for each value.
    Template,
}

impl Type {
    pub(crate) fn of(inner: &data::Type) -> Self {
        match inner {
            data::Type::Scalar(scalar) => Self::Scalar(ScalarType::of(*scalar)),
            data::Type::Matrix(shape, scalar) => Self::Matrix(ScalarType::of(*scalar), shape.extents().to_vec()),
            data::Type::Struct(layout) => {
                Self::Struct(layout.members.iter().map(|(name, ty)| (name.to_string(), Self::of(ty))).collect())
            }
        }
    }

    pub(crate) fn of_parameter(parameter: &Parameter) -> Self {
        match parameter {
            Parameter::Copy(ty) => Self::of(ty),
            Parameter::Array { element, rank } => {
                Self::Array { element: element.as_ref().map(Self::of).map(Box::new), rank: *rank }
            }
            Parameter::Template => Self::Template,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Matrix(scalar, extents) => write!(f, "{scalar}{extents:?}"),
            Self::Struct(members) => {
                write!(
                    f,
                    "struct({})",
                    Vec::from_iter(members.iter().map(|(name, ty)| format!("{name}={ty}"))).join(", ")
                )
            }
            Self::Array { element, rank } => {
                let known = element.iter().map(ToString::to_string).chain(rank.map(|rank| format!("ndim={rank}")));
                write!(f, "ndarray({})", Vec::from_iter(known).join(", "))
            }
            Self::Template => f.write_str("template"),
        }
    }
}
