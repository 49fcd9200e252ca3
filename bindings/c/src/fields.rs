//! Finding fields, copying them, and walking their blocks.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use fajin::{Block, Element, Engine, Field, ScalarType, Type};

use crate::buffer::{FajinBuffer, FajinScalar};
use crate::engine::FajinEngine;
use crate::error::{Failure, FajinStatus, Result, guard};
use crate::foreign::{cleared, required, slice, string};

/// A field, an ndarray or a NumPy array of one engine's program, by name. It stays valid across `fajin_load`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FajinField {
    pub id: u64,
}

/// A box of active cells.
#[repr(C)]
pub struct FajinBlock {
    /// Without the element's axes.
    pub rank: usize,
    /// The index of its first element.
    pub origin: *const i32,
    pub shape: *const usize,
    pub scalar: FajinScalar,
    /// Packed, with the last index fastest and each element's numbers together.
    pub numbers: *const c_void,
    pub number_count: usize,
}

/// The block lasts until it returns. The engine is at work meanwhile.
pub type FajinBlockFn = Option<unsafe extern "C" fn(user_data: *mut c_void, block: *const FajinBlock)>;

/// A generic function, for the Rust type that has the bits of a scalar type.
macro_rules! for_numbers_of {
    ($scalar:expr, $function:ident) => {
        match $scalar {
            ScalarType::I8 => $function::<i8>,
            ScalarType::I16 => $function::<i16>,
            ScalarType::I32 => $function::<i32>,
            ScalarType::I64 => $function::<i64>,
            ScalarType::U16 | ScalarType::F16 => $function::<u16>,
            ScalarType::U32 => $function::<u32>,
            ScalarType::U64 => $function::<u64>,
            ScalarType::F32 => $function::<f32>,
            ScalarType::F64 => $function::<f64>,
            _ => $function::<u8>,
        }
    };
}

impl FajinField {
    pub(crate) fn enter<T>(
        self,
        engine: FajinEngine,
        work: impl FnOnce(&mut Engine, Field) -> fajin::Result<T>,
    ) -> Result<T> {
        engine.enter(|state| Ok(work(&mut state.engine, state.fields.get(self.id)?)?))
    }
}

/// Looks up a field or an array by a name such as "x", "x.grad", "cloth.x", "levels[0]" or "particles.mass".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_find_field(
    engine: FajinEngine,
    name: *const c_char,
    field: Option<&mut MaybeUninit<FajinField>>,
) -> FajinStatus {
    guard(|| {
        let handle = cleared(field, "field")?;
        // SAFETY: the header's promise.
        let name = unsafe { string(name, "name") }?;
        handle.id = engine.enter(|state| Ok(state.fields.add(state.engine.field(name)?)))?;
        Ok(())
    })
}

/// Copies a field of any layout into a buffer, and casts its numbers. An inactive cell gives zero.
///
/// The buffer has the field's shape and then its element's, or is packed and has fewer axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_copy_from_field(
    engine: FajinEngine,
    field: FajinField,
    target: Option<&FajinBuffer>,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise, and the buffer is used up before this returns.
        let target = unsafe { required(target, "target")?.to_rust() }?;
        field.enter(engine, |engine, field| engine.copy_from_field(field, target))
    })
}

/// The reverse of `fajin_copy_from_field`. In a sparse field, all but zeros activate their cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_copy_to_field(
    engine: FajinEngine,
    field: FajinField,
    source: Option<&FajinBuffer>,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise, and the buffer is used up before this returns.
        let source = unsafe { required(source, "source")?.to_rust() }?;
        field.enter(engine, |engine, field| engine.copy_to_field(field, source))
    })
}

/// Visits the active part of a field, in boxes: each is what lies under one cell of its innermost sparse node, or a
/// stretch of a list. A dense field is one box.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_for_each_block(
    engine: FajinEngine,
    field: FajinField,
    visit: FajinBlockFn,
    user_data: *mut c_void,
) -> FajinStatus {
    guard(|| {
        let visit = required(visit, "visit")?;
        // SAFETY: the header's promise, and the block outlasts the call.
        let visit = |block: &FajinBlock| unsafe { visit(user_data, block) };
        field.enter(engine, |engine, field| {
            let scalar = match engine.field_info(field)?.element {
                Type::Scalar(scalar) | Type::Matrix(scalar, _) => scalar,
                // The walk refuses structs, whatever is asked for, and says why.
                _ => ScalarType::U8,
            };
            for_numbers_of!(scalar, walk)(engine, field, FajinScalar::of(scalar), &visit)
        })
    })
}

fn walk<E: Element>(
    engine: &Engine,
    field: Field,
    scalar: FajinScalar,
    visit: &dyn Fn(&FajinBlock),
) -> fajin::Result<()> {
    engine.for_each_block::<E>(field, |Block { origin, shape, cells, .. }| {
        let (rank, origin, shape) = (shape.len(), origin.as_ptr(), shape.as_ptr());
        visit(&FajinBlock { rank, origin, shape, scalar, numbers: cells.as_ptr().cast(), number_count: cells.len() });
    })
}

/// Activates one block and sets its cells. The arguments are as the members of a `FajinBlock`.
///
/// Of a list, a block may be cut short. The list grows to the block's end, and never shrinks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_write_block(
    engine: FajinEngine,
    field: FajinField,
    rank: usize,
    origin: *const i32,
    scalar: MaybeUninit<FajinScalar>,
    numbers: *const c_void,
    number_count: usize,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise, for all three.
        unsafe {
            let (scalar, origin) = (FajinScalar::read(&scalar)?, slice(origin, rank, "origin")?);
            if !numbers.addr().is_multiple_of(scalar.size()) {
                return Err(Failure::bad_argument(format!("`numbers` is not aligned to {} bytes", scalar.size())));
            }
            for_numbers_of!(scalar, write)(engine, field, origin, numbers, number_count)
        }
    })
}

/// # Safety
/// `first` must be null, or lead to `count` numbers.
unsafe fn write<E: Element>(
    engine: FajinEngine,
    field: FajinField,
    origin: &[i32],
    first: *const c_void,
    count: usize,
) -> Result<()> {
    // SAFETY: the caller vouches for them.
    let numbers = unsafe { slice(first.cast::<E>(), count, "numbers") }?;
    let write: &dyn Fn(&mut Engine, Field) -> fajin::Result<()> =
        &|engine, field| engine.write_block(field, origin, numbers);
    field.enter(engine, write)
}

/// Frees the tree that holds a field, with all its other fields. Any later use of those is an error.
#[unsafe(no_mangle)]
pub extern "C" fn fajin_destroy_field(engine: FajinEngine, field: FajinField) -> FajinStatus {
    guard(|| field.enter(engine, Engine::destroy))
}
