//! Arrays in memory, and the types of their numbers.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use fajin::{Buffer, ScalarType};
use smallvec::SmallVec;

use self::FajinScalar::*;
use crate::error::{Failure, Result};
use crate::foreign::{choose, non_null, slice};

/// The type of one number.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FajinScalar {
    /// A byte that is zero or not.
    FAJIN_U1 = 0,
    FAJIN_I8,
    FAJIN_I16,
    FAJIN_I32,
    FAJIN_I64,
    FAJIN_U8,
    FAJIN_U16,
    FAJIN_U32,
    FAJIN_U64,
    FAJIN_F16,
    FAJIN_F32,
    FAJIN_F64,
}

/// In the order of the enumerators.
const SCALARS: [(FajinScalar, ScalarType); 12] = [
    (FAJIN_U1, ScalarType::U1),
    (FAJIN_I8, ScalarType::I8),
    (FAJIN_I16, ScalarType::I16),
    (FAJIN_I32, ScalarType::I32),
    (FAJIN_I64, ScalarType::I64),
    (FAJIN_U8, ScalarType::U8),
    (FAJIN_U16, ScalarType::U16),
    (FAJIN_U32, ScalarType::U32),
    (FAJIN_U64, ScalarType::U64),
    (FAJIN_F16, ScalarType::F16),
    (FAJIN_F32, ScalarType::F32),
    (FAJIN_F64, ScalarType::F64),
];

impl FajinScalar {
    /// # Safety
    /// Its bytes must be initialised.
    pub(crate) unsafe fn read(given: &MaybeUninit<Self>) -> Result<ScalarType> {
        // SAFETY: the caller's promise is the same.
        unsafe { choose(given, &SCALARS, "FajinScalar") }.map(|(_, scalar)| scalar)
    }

    pub(crate) fn of(scalar: ScalarType) -> Self {
        SCALARS.iter().find(|(_, known)| *known == scalar).expect("each type has an enumerator").0
    }
}

/// An array, which is lent to one call and never copied. The axes of an element come last: n `vec3` have shape (n, 3).
///
/// Nothing else may write it during that call, nor read it unless it is read-only. Buffers of one call may overlap.
#[repr(C)]
pub struct FajinBuffer {
    /// The number whose indices are all zero, aligned to its size.
    pub data: *mut c_void,
    pub scalar: MaybeUninit<FajinScalar>,
    pub rank: usize,
    /// The extent of each axis.
    pub shape: *const usize,
    /// In bytes, for each axis. They may be negative. NULL is a packed array with the last index fastest.
    pub strides: *const isize,
    /// A kernel that would write it is then an error.
    pub read_only: bool,
}

impl FajinBuffer {
    /// # Safety
    /// Its pointers must keep the header's promise, and its memory must be lent for `'a` as its comment says.
    pub(crate) unsafe fn to_rust<'a>(&self) -> Result<Buffer<'a>> {
        // SAFETY: the caller vouches for the members and the memory.
        unsafe {
            let scalar = FajinScalar::read(&self.scalar)?;
            let (shape, strides) = axes(self.data, scalar.size(), self.rank, self.shape, self.strides)?;
            Ok(Buffer::from_raw_parts(self.data.cast(), scalar, shape, &strides, !self.read_only))
        }
    }
}

type Strides = SmallVec<[isize; 8]>;

/// The shape and the strides of an array whose items have `size` bytes.
///
/// # Safety
/// The pointers must keep the header's promise for `'a`.
#[inline]
pub(crate) unsafe fn axes<'a>(
    data: *mut c_void,
    size: usize,
    rank: usize,
    shape: *const usize,
    strides: *const isize,
) -> Result<(&'a [usize], Strides)> {
    // SAFETY: the caller vouches for it.
    let shape = unsafe { slice(shape, rank, "buffer.shape") }?;
    if !shape.contains(&0) {
        non_null(data, "buffer.data")?;
    }
    if strides.is_null() {
        return Ok((shape, packed_strides(size, shape)?));
    }
    // SAFETY: the caller vouches for it.
    Ok((shape, unsafe { slice(strides, rank, "buffer.strides") }?.into()))
}

fn packed_strides(size: usize, shape: &[usize]) -> Result<Strides> {
    let (mut strides, mut size) = (Strides::from_elem(0, shape.len()), size as isize);
    for (stride, &extent) in strides.iter_mut().zip(shape).rev() {
        *stride = size;
        let outer = isize::try_from(extent.max(1)).ok().and_then(|extent| size.checked_mul(extent));
        size = outer.ok_or_else(|| Failure::bad_argument(format!("no memory has the shape {shape:?}")))?;
    }
    Ok(strides)
}
