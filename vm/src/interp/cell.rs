//! The cell types, as Rust types for the memory handlers to be instantiated with.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use half::f16;

use crate::bytecode::AtomicOp;
use crate::bytecode::ops::{Lane, Mask};

/// A cell as it lies in memory.
pub(super) trait Cell: Copy + Default + 'static {
    type Lane: Lane;
    /// Whether it is 32 bits that a lane holds unchanged.
    const IS_WORD: bool = size_of::<Self>() == 4;
    fn widen(self) -> Self::Lane;
    fn narrow(lane: Self::Lane) -> Self;
}

#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(super) struct Flag(u8);

macro_rules! cells {
    ($($cell:ty: $lane:ty, |$stored:ident| $widen:expr, |$value:ident| $narrow:expr;)*) => {$(
        impl Cell for $cell {
            type Lane = $lane;
            #[inline(always)]
            fn widen(self) -> $lane { let $stored = self; $widen }
            #[inline(always)]
            fn narrow($value: $lane) -> Self { $narrow }
        }
    )*};
}

cells! {
    Flag: Mask, |flag| Mask::of(flag.0 != 0), |mask| Flag(mask.is_set().into());
    i8: i32, |cell| cell.into(), |lane| lane as i8;
    u8: u32, |cell| cell.into(), |lane| lane as u8;
    i16: i32, |cell| cell.into(), |lane| lane as i16;
    u16: u32, |cell| cell.into(), |lane| lane as u16;
    f16: f32, |cell| cell.to_f32(), |lane| f16::from_f32(lane);
    u32: u32, |cell| cell, |lane| lane;
    u64: u64, |cell| cell, |lane| lane;
}

/// A type of 32 or 64 bits, on which atomics and reductions have fast paths.
pub(super) trait Number: Lane + 'static {
    /// [`AtomicOp::apply`] for this type.
    fn combine(self, op: AtomicOp, value: Self) -> Self;

    /// [`AtomicOp::update`] for this type.
    fn update(self, op: AtomicOp, value: Self, guard: Self) -> Self;

    /// Updates indivisibly, and returns the old value.
    ///
    /// # Safety
    /// `cell` must be valid and aligned.
    unsafe fn update_locked(cell: *mut Self, op: AtomicOp, value: Self, guard: Self) -> Self;
}

macro_rules! numbers {
    ($($number:ty: $atomic:ty, $kind:ident;)*) => {$(
        impl Number for $number {
            #[inline(always)]
            fn combine(self, op: AtomicOp, value: Self) -> Self {
                let is_nan = self.partial_cmp(&self).is_none();
                match op {
                    AtomicOp::Min => if (value < self) | is_nan { value } else { self },
                    AtomicOp::Max => if (value > self) | is_nan { value } else { self },
                    _ => numbers!(@$kind self, op, value),
                }
            }

            #[inline(always)]
            fn update(self, op: AtomicOp, value: Self, guard: Self) -> Self {
                let under_guard = |new: u64| Self::from_word(self.word() & !guard.word() | new & guard.word());
                match op {
                    AtomicOp::Exchange => value,
                    AtomicOp::CompareExchange => if self == guard { value } else { self },
                    AtomicOp::SetBits => under_guard(value.word()),
                    AtomicOp::AddBits => under_guard(self.word().wrapping_add(value.word())),
                    _ => self.combine(op, value),
                }
            }

            #[inline(always)]
            unsafe fn update_locked(cell: *mut Self, op: AtomicOp, value: Self, guard: Self) -> Self {
                // SAFETY: the caller vouches for the cell.
                let cell = unsafe { <$atomic>::from_ptr(cell.cast()) };
                let new = |old| Self::from_word(old as _).update(op, value, guard).word() as _;
                Self::from_word(cell.update(Ordering::SeqCst, Ordering::Relaxed, new) as _)
            }
        }
    )*};
    (@float $old:ident, $op:ident, $value:ident) => {
        if $op == AtomicOp::Add { $old + $value } else { $old * $value }
    };
    (@int $old:ident, $op:ident, $value:ident) => {
        match $op {
            AtomicOp::Add => $old.wrapping_add($value),
            AtomicOp::And => $old & $value,
            AtomicOp::Or => $old | $value,
            AtomicOp::Xor => $old ^ $value,
            _ => $old.wrapping_mul($value),
        }
    };
}

numbers! {
    i32: AtomicU32, int;
    u32: AtomicU32, int;
    f32: AtomicU32, float;
    i64: AtomicU64, int;
    u64: AtomicU64, int;
    f64: AtomicU64, float;
}

/// `Some($body)` with `$T` as the [`Number`] for a scalar type, or `None` for a narrow type.
macro_rules! with_number {
    ($ty:expr, |$T:ident| $body:expr) => {
        with_number!($ty, $T, $body; I32 i32, U32 u32, F32 f32, I64 i64, U64 u64, F64 f64)
    };
    ($ty:expr, $T:ident, $body:expr; $($name:ident $number:ty),*) => {
        match $ty {
            $(crate::ScalarType::$name => { type $T = $number; Some($body) })*
            _ => None,
        }
    };
}

/// `$body` with `$C` as the [`Cell`] for a scalar type.
macro_rules! with_cell {
    ($ty:expr, |$C:ident| $body:expr) => {
        with_cell!($ty, $C, $body; U1 => super::cell::Flag, I8 => i8, U8 => u8, I16 => i16, U16 => u16, F16 => half::f16,
            I32 | U32 | F32 => u32, I64 | U64 | F64 => u64)
    };
    ($ty:expr, $C:ident, $body:expr; $($($name:ident)|* => $cell:ty),*) => {
        match $ty {
            $($(crate::ScalarType::$name)|* => { type $C = $cell; $body })*
        }
    };
}

pub(super) use {with_cell, with_number};
