//! Numbers that keep a machine type, as a library's arrays give them. The library says how they behave.

use std::borrow::Cow;

use fajin_vm::{Scalar, ScalarType};

use super::{BuiltinType, Object, Value};
use crate::{Interp, Operator, Result};

pub struct NumberKind {
    /// Its `scalar` is the type of these numbers.
    pub class: BuiltinType,
    /// As [`Object::operate`], with the left operand first.
    pub operate: fn(&mut Interp, Operator, [&Value; 2]) -> Result<Option<Value>>,
    pub attribute: fn(&mut Interp, Scalar, &str) -> Result<Option<Value>>,
}

#[derive(Clone, Copy)]
pub struct TypedNumber {
    kind: &'static NumberKind,
    word: u64,
}

impl TypedNumber {
    /// The scalar must be of the kind's type.
    #[inline]
    pub fn new(kind: &'static NumberKind, scalar: Scalar) -> Self {
        debug_assert_eq!(kind.class.scalar, Some(scalar.ty()));
        Self { kind, word: scalar.word() }
    }

    #[inline]
    pub fn scalar(self) -> Scalar {
        Scalar::from_word(self.kind.class.scalar.unwrap_or(ScalarType::U64), self.word)
    }
}

impl Object for TypedNumber {
    fn builtin_type(&self) -> &'static BuiltinType {
        &self.kind.class
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        interp.call_method(&Value::Typed(*self), "__repr__", &[])?.as_str().map(String::from)
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        (self.kind.attribute)(interp, self.scalar(), name)
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        interp.call_method(&Value::Typed(*self), "__getitem__", std::slice::from_ref(index))
    }

    #[inline]
    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        let this = &Value::Typed(*self);
        (self.kind.operate)(interp, op, if reflected { [other, this] } else { [this, other] })
    }
}

impl Value {
    /// Python's own `bool`, `int` or `float`.
    #[inline]
    pub fn of_cell(cell: Scalar) -> Self {
        if cell.ty() == ScalarType::U1 { Self::Bool(cell.word() != 0) } else { cell.into() }
    }

    /// A typed number as one of Python's own. Anything else is itself.
    #[inline]
    pub fn untyped(&self) -> Cow<'_, Self> {
        if let Self::Typed(number) = self { Cow::Owned(Self::of_cell(number.scalar())) } else { Cow::Borrowed(self) }
    }

    #[inline]
    pub fn is_float(&self) -> bool {
        match self {
            Self::Typed(number) => number.scalar().ty().is_float(),
            _ => matches!(self, Self::Float(_)),
        }
    }
}
