//! The application's own structs, as arguments and in copies.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use fajin::{Buffer, Member, StructLayout};

use crate::buffer::{FajinScalar, axes};
use crate::engine::FajinEngine;
use crate::error::{FajinStatus, Result, guard};
use crate::fields::FajinField;
use crate::foreign::{cleared, required, slice, string};
use crate::handles::Registry;

/// How a struct is laid out. It serves every engine, and lasts as long as the process.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FajinLayout {
    pub id: u64,
}

/// A member that kernels may use. They find it by its name, and its type must be the one that they declare.
#[repr(C)]
pub struct FajinLayoutMember {
    pub name: *const c_char,
    /// As `offsetof` gives it.
    pub offset: usize,
    pub scalar: MaybeUninit<FajinScalar>,
    /// 0 for a number, 1 for a vector, and 2 for a matrix that is stored row by row.
    pub rank: usize,
    pub shape: *const usize,
    /// For a member that is a struct, in place of the three above. Otherwise it is zero.
    pub inner: FajinLayout,
}

/// An array of structs, which is lent as a `FajinBuffer` is. With a rank of 0 it is one struct.
#[repr(C)]
pub struct FajinStructs {
    /// The struct whose indices are all zero.
    pub data: *mut c_void,
    pub layout: FajinLayout,
    pub rank: usize,
    pub shape: *const usize,
    /// In bytes, for each axis. NULL is a packed array with the last index fastest.
    pub strides: *const isize,
    pub read_only: bool,
}

static LAYOUTS: Registry<&'static StructLayout> = Registry::new("layout", "`fajin_define_layout` has not given it");

impl FajinLayout {
    fn get(self) -> Result<&'static StructLayout> {
        LAYOUTS.read(self.id, |layout| *layout)
    }
}

impl FajinLayoutMember {
    /// # Safety
    /// Its pointers must keep the header's promise.
    unsafe fn to_rust(&self) -> Result<Member<'_>> {
        // SAFETY: the caller vouches for the members.
        unsafe {
            let name = string(self.name, "member.name")?;
            Ok(match self.inner.id {
                0 => {
                    let (scalar, shape) =
                        (FajinScalar::read(&self.scalar)?, slice(self.shape, self.rank, "member.shape")?);
                    Member::numbers(name, self.offset, scalar, shape)
                }
                _ => Member::structure(name, self.offset, self.inner.get()?),
            })
        }
    }
}

impl FajinStructs {
    /// # Safety
    /// Its pointers must keep the header's promise, and its memory must be lent for `'a`.
    pub(crate) unsafe fn to_rust<'a>(&self) -> Result<Buffer<'a>> {
        let layout = self.layout.get()?;
        // SAFETY: the caller vouches for the members and the memory.
        unsafe {
            let (shape, strides) = axes(self.data, layout.size(), self.rank, self.shape, self.strides)?;
            Ok(Buffer::from_raw_structs(self.data.cast(), layout, shape, &strides, !self.read_only))
        }
    }
}

/// Describes a struct of `size` bytes. Kernels never touch what is left out. Equal descriptions give one handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_define_layout(
    size: usize,
    members: *const FajinLayoutMember,
    member_count: usize,
    layout: Option<&mut MaybeUninit<FajinLayout>>,
) -> FajinStatus {
    guard(|| {
        let handle = cleared(layout, "layout")?;
        // SAFETY: the header's promise.
        let members = unsafe { slice(members, member_count, "members") }?;
        // SAFETY: the header's promise.
        let members = members.iter().map(|member| unsafe { member.to_rust() }).collect::<Result<Vec<_>>>()?;
        let layout = StructLayout::new(size, &members);
        layout.check()?;
        handle.id = LAYOUTS.find(|known| **known == layout).unwrap_or_else(|| LAYOUTS.add(Box::leak(Box::new(layout))));
        Ok(())
    })
}

/// As `fajin_copy_from_field`, for a field of structs. Each member of the target is copied from the one of its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_copy_structs_from_field(
    engine: FajinEngine,
    field: FajinField,
    target: Option<&FajinStructs>,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise, and the buffer is used up before this returns.
        let target = unsafe { required(target, "target")?.to_rust() }?;
        field.enter(engine, |engine, field| engine.copy_from_field(field, target))
    })
}

/// The reverse of `fajin_copy_structs_from_field`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_copy_structs_to_field(
    engine: FajinEngine,
    field: FajinField,
    source: Option<&FajinStructs>,
) -> FajinStatus {
    guard(|| {
        // SAFETY: the header's promise, and the buffer is used up before this returns.
        let source = unsafe { required(source, "source")?.to_rust() }?;
        field.enter(engine, |engine, field| engine.copy_to_field(field, source))
    })
}
