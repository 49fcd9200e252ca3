//! Plain values that cross between a host and its program.

use fajin_script::python::value::Value as Inner;
use fajin_script::session::Leaf;
use fajin_script::{Interp, bail, error};
use smallvec::SmallVec;

use crate::sealed::Sealed;
use crate::{Error, Result};

/// A constant, a result, or what a host's function takes and gives.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Python's `None`.
    #[default]
    None,
    /// A `bool`, or a `u1`.
    Bool(bool),
    /// An integer of any type. The range is that of `i64` and `u64` together.
    Int(i128),
    /// A float of any type.
    Float(f64),
    /// A string.
    Text(String),
    /// A program gets it as a tuple, and can give a tuple, a list or a vector.
    List(Vec<Value>),
}

macro_rules! values_from {
    ($($variant:ident: $($from:ty)*;)*) => {$($(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

values_from! {
    Bool: bool;
    Int: i8 i16 i32 i64 u8 u16 u32 u64;
    Float: f32 f64;
    Text: &str String;
    List: Vec<Value>;
}

impl From<usize> for Value {
    fn from(size: usize) -> Self {
        Self::Int(size as i128)
    }
}

impl Value {
    /// Converts it as [`Output::get`] does.
    pub fn get<T: FromValues>(&self) -> Result<T> {
        Output(if let Self::List(items) = self { items } else { std::slice::from_ref(self) }).get()
    }

    #[inline]
    pub(crate) fn inner(&self) -> Inner {
        match self {
            Self::None => Inner::None,
            Self::Bool(flag) => (*flag).into(),
            Self::Int(int) => (*int).into(),
            Self::Float(float) => (*float).into(),
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => Inner::tuple(items.iter().map(Self::inner)),
        }
    }

    pub(crate) fn of(interp: &mut Interp, inner: &Inner) -> fajin_script::Result<Self> {
        if !matches!(inner, Inner::Tuple(_) | Inner::List(_) | Inner::Matrix(_)) {
            return Self::of_leaf(Leaf::Value(inner));
        }
        let items = interp.collect(inner)?;
        interp.deeper(|interp| items.iter().map(|item| Self::of(interp, item)).collect()).map(Self::List)
    }

    #[inline]
    pub(crate) fn of_leaf(leaf: Leaf) -> fajin_script::Result<Self> {
        Ok(match leaf {
            Leaf::Value(Inner::Typed(number)) => return Self::of_leaf(Leaf::Scalar(number.scalar())),
            Leaf::Scalar(scalar) if scalar.ty().is_float() => Self::Float(scalar.to_float()),
            Leaf::Scalar(scalar) if scalar.ty().bits() == 1 => Self::Bool(scalar.to_int() != 0),
            Leaf::Scalar(scalar) => Self::Int(scalar.to_int()),
            Leaf::Value(Inner::None) => Self::None,
            Leaf::Value(Inner::Bool(flag)) => Self::Bool(*flag),
            Leaf::Value(Inner::Float(float)) => Self::Float(*float),
            Leaf::Value(Inner::Str(text)) => Self::Text(text.to_string()),
            Leaf::Value(Inner::BigInt(int)) => match u64::try_from(&**int) {
                Ok(int) => int.into(),
                Err(_) => bail!(OverflowError, "an integer for the host must fit in 64 bits"),
            },
            Leaf::Value(other) => {
                other.as_int().map_err(|_| other.expected("a number or a string for the host"))?.into()
            }
        })
    }
}

/// What a call returned: the numbers of all its vectors, matrices, structs and tuples, in order.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a>(pub(crate) &'a [Value]);

impl<'a> Output<'a> {
    /// Empty if the call returned nothing.
    pub fn values(self) -> &'a [Value] {
        self.0
    }

    /// Converts them all, for example to `f32`, `[f32; 3]` or `(i32, [f64; 2])`.
    ///
    /// It is an error if their count differs, if a float would become an integer, or if an integer does not fit.
    pub fn get<T: FromValues>(self) -> Result<T> {
        if self.0.len() != T::COUNT {
            return Err(Error(error!(TypeError, "expected {} values, found {}", T::COUNT, self.0.len())));
        }
        T::from_values(self.0)
    }
}

/// What a [`BoundCall`](crate::BoundCall) returned. It owns its numbers, and up to 16 of them take no allocation.
#[derive(Clone, Debug, Default)]
pub struct Results(pub(crate) SmallVec<[Value; 16]>);

impl Results {
    /// As [`Output::values`].
    pub fn values(&self) -> &[Value] {
        &self.0
    }

    /// As [`Output::get`].
    #[inline]
    pub fn get<T: FromValues>(&self) -> Result<T> {
        Output(&self.0).get()
    }
}

/// Numbers, `bool` and `String`, and arrays and tuples of them.
pub trait FromValues: Sized + Sealed {
    #[doc(hidden)]
    const COUNT: usize;

    /// Uses the first `COUNT`.
    #[doc(hidden)]
    fn from_values(values: &[Value]) -> Result<Self>;
}

macro_rules! from_one_value {
    ($($($ty:ident)*, $value:ident => $converted:expr;)*) => {$($(
        impl Sealed for $ty {}

        impl FromValues for $ty {
            const COUNT: usize = 1;

            #[inline]
            fn from_values(values: &[Value]) -> Result<Self> {
                let $value = &values[0];
                $converted.ok_or_else(|| Error(error!(TypeError, "{:?} is not a valid `{}`", $value, stringify!($ty))))
            }
        }
    )*)*};
}

from_one_value! {
    i8 i16 i32 i64 u8 u16 u32 u64 usize, value => integer(value).and_then(|int| int.try_into().ok());
    f32 f64, value => if let Value::Float(float) = value { Some(*float as _) } else { integer(value).map(|int| int as _) };
    bool, value => integer(value).map(|int| int != 0);
    String, value => if let Value::Text(text) = value { Some(text.clone()) } else { None };
}

fn integer(value: &Value) -> Option<i128> {
    match *value {
        Value::Int(int) => Some(int),
        Value::Bool(flag) => Some(flag.into()),
        _ => None,
    }
}

impl<T: Sealed, const N: usize> Sealed for [T; N] {}

impl<T: FromValues, const N: usize> FromValues for [T; N] {
    const COUNT: usize = N * T::COUNT;

    fn from_values(values: &[Value]) -> Result<Self> {
        let mut failure = None;
        let items: [_; N] =
            std::array::from_fn(|at| T::from_values(&values[at * T::COUNT..]).map_err(|error| failure = Some(error)));
        failure.map_or_else(|| Ok(items.map(|item| item.expect("none has failed"))), Err)
    }
}

macro_rules! from_several_values {
    ($(($($item:ident)*))*) => {$(
        impl<$($item: FromValues),*> FromValues for ($($item,)*) {
            const COUNT: usize = 0 $(+ $item::COUNT)*;

            fn from_values(mut values: &[Value]) -> Result<Self> {
                Ok(($($item::from_values(values.split_off(..$item::COUNT).unwrap_or_default())?,)*))
            }
        }
    )*};
}

from_several_values! { (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) }
