//! The arguments of a call.

use crate::sealed::Sealed;
use crate::{Buffer, Field, Value};

/// One argument. It converts from all that a [`Value`] or a [`Buffer`] does, and from a [`Field`].
///
/// A vector or a matrix is a buffer of its shape, such as `&[0.0f32, -9.8, 0.0]`. A struct is a buffer of all its
/// members' numbers in order.
#[derive(Debug)]
pub struct Argument<'a>(pub(crate) Given<'a>);

#[derive(Debug)]
pub(crate) enum Given<'a> {
    Value(Value),
    Buffer(Buffer<'a>),
    Field(Field),
}

impl<'a, B: Into<Buffer<'a>>> From<B> for Argument<'a> {
    #[inline]
    fn from(buffer: B) -> Self {
        Self(Given::Buffer(buffer.into()))
    }
}

impl From<Field> for Argument<'_> {
    fn from(field: Field) -> Self {
        Self(Given::Field(field))
    }
}

macro_rules! arguments_from {
    ($($from:ty)*) => {$(
        impl From<$from> for Argument<'_> {
            #[inline]
            fn from(value: $from) -> Self {
                Self(Given::Value(value.into()))
            }
        }
    )*};
}

arguments_from!(Value bool i8 i16 i32 i64 u8 u16 u32 u64 usize f32 f64 &str String);

/// A tuple of up to twelve things that convert to an [`Argument`], or a slice of any number of arguments.
pub trait Arguments: Sealed {
    #[doc(hidden)]
    fn with<T>(self, work: impl FnOnce(&[Argument<'_>]) -> T) -> T;
}

impl Sealed for &[Argument<'_>] {}

impl Arguments for &[Argument<'_>] {
    fn with<T>(self, work: impl FnOnce(&[Argument<'_>]) -> T) -> T {
        work(self)
    }
}

macro_rules! tuples {
    ($($item:ident)*) => {
        impl<$($item),*> Sealed for ($($item,)*) {}

        impl<'a, $($item: Into<Argument<'a>>),*> Arguments for ($($item,)*) {
            #[inline]
            #[allow(non_snake_case)]
            fn with<T>(self, work: impl FnOnce(&[Argument<'_>]) -> T) -> T {
                let ($($item,)*) = self;
                work(&[$($item.into()),*])
            }
        }

        tuples!(@shorter $($item)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L);
