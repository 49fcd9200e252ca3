//! Reads, writes and updates one cell of any type, through atomics, so that a race gives only a wrong number.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering};

use crate::bytecode::AtomicOp;
use crate::{Scalar, ScalarType};

/// Evaluates `$body` with `$cell` bound to the atomic integer of the right size at `$address`.
macro_rules! with_atomic_cell {
    ($address:expr, $ty:expr, |$cell:ident| $body:expr) => {
        match $ty.size() {
            1 => with_atomic_cell!(AtomicU8, $address, $cell, $body),
            2 => with_atomic_cell!(AtomicU16, $address, $cell, $body),
            4 => with_atomic_cell!(AtomicU32, $address, $cell, $body),
            _ => with_atomic_cell!(AtomicU64, $address, $cell, $body),
        }
    };
    ($atomic:ty, $address:expr, $cell:ident, $body:expr) => {{
        // SAFETY: each function below requires an aligned cell of this type.
        let $cell = unsafe { <$atomic>::from_ptr($address.cast()) };
        $body
    }};
}

/// # Safety
/// `address` must be that of an aligned cell of type `ty`.
#[inline]
pub(crate) unsafe fn read_cell(address: *mut u8, ty: ScalarType) -> Scalar {
    with_atomic_cell!(address, ty, |cell| Scalar::from_memory(ty, cell.load(Ordering::Relaxed) as _))
}

/// # Safety
/// `address` must be that of an aligned cell of the value's type.
#[inline]
pub(crate) unsafe fn write_cell(address: *mut u8, value: Scalar) {
    with_atomic_cell!(address, value.ty(), |cell| cell.store(value.memory_bits() as _, Ordering::Relaxed));
}

/// Returns the old value.
///
/// # Safety
/// `address` must be that of an aligned cell of the value's type.
pub(crate) unsafe fn update_cell(
    address: *mut u8,
    op: AtomicOp,
    [value, guard]: [Scalar; 2],
    concurrent: bool,
) -> Scalar {
    let ty = value.ty();
    with_atomic_cell!(address, ty, |cell| {
        let mut bits = cell.load(Ordering::Relaxed);
        loop {
            let old = Scalar::from_memory(ty, bits as _);
            let new = op.update(old, value, guard).memory_bits() as _;
            if !concurrent {
                cell.store(new, Ordering::Relaxed);
                break old;
            }
            match cell.compare_exchange_weak(bits, new, Ordering::SeqCst, Ordering::Relaxed) {
                Ok(_) => break old,
                Err(current) => bits = current,
            }
        }
    })
}
