//! Describes a program's kernels and fields, with their types.
//!
//! Descriptions reach C only behind pointers, one at a time, so they can gain members.

use std::ffi::{c_char, c_void};

use bumpalo::Bump;
use fajin::{FieldInfo, KernelInfo, Type};

use self::FajinTypeKind::*;
use crate::buffer::FajinScalar;
use crate::engine::FajinEngine;
use crate::error::{FajinStatus, guard};
use crate::fields::FajinField;
use crate::foreign::{c_string, required};

#[repr(C)]
pub enum FajinTypeKind {
    FAJIN_TYPE_SCALAR = 0,
    /// A vector or a matrix. Its numbers go row by row.
    FAJIN_TYPE_MATRIX,
    FAJIN_TYPE_STRUCT,
    /// A `ti.types.ndarray` parameter, which takes a buffer or a dense field.
    FAJIN_TYPE_ARRAY,
    /// A `ti.template()` parameter, which takes anything. The kernel is compiled for each value.
    FAJIN_TYPE_TEMPLATE,
}

/// A parameter, a result or a struct's member. A result's name is empty.
#[repr(C)]
pub struct FajinMember {
    pub name: *const c_char,
    pub r#type: *const FajinType,
}

/// A type of the kernel language. Members that do not apply to its kind are zero.
#[repr(C)]
pub struct FajinType {
    pub kind: FajinTypeKind,
    /// For a person to read, as in "f32[3]" or "ndarray(f32[3], ndim=1)".
    pub text: *const c_char,
    /// Of a scalar or a matrix.
    pub scalar: FajinScalar,
    /// Of a matrix, or of an array without its element's axes. -1 if an array may have any.
    pub rank: i32,
    /// Of a matrix.
    pub shape: *const usize,
    /// Of an array. NULL if the kernel leaves any part of it open.
    pub element: *const FajinType,
    /// Of a struct.
    pub members: *const FajinMember,
    pub member_count: usize,
}

#[repr(C)]
pub struct FajinKernelInfo {
    /// As `fajin_find_kernel` takes it.
    pub name: *const c_char,
    /// Without a method's `self`.
    pub parameters: *const FajinMember,
    pub parameter_count: usize,
    /// One for each member if it returns a tuple.
    pub results: *const FajinMember,
    pub result_count: usize,
}

#[repr(C)]
pub struct FajinFieldInfo {
    /// As `fajin_find_field` takes it.
    pub name: *const c_char,
    pub element: *const FajinType,
    /// Without the element's axes.
    pub rank: usize,
    pub shape: *const usize,
    /// The first element's index.
    pub offset: *const i32,
    /// Whether cells can be inactive.
    pub is_sparse: bool,
}

/// The description lasts until it returns. It may use the engine.
pub type FajinKernelInfoFn = Option<unsafe extern "C" fn(user_data: *mut c_void, info: *const FajinKernelInfo)>;

/// The description lasts until it returns. It may use the engine.
pub type FajinFieldInfoFn = Option<unsafe extern "C" fn(user_data: *mut c_void, info: *const FajinFieldInfo)>;

/// The description points into both of its arguments.
fn describe_type(ty: &Type, arena: &Bump) -> *const FajinType {
    let plain = FajinType {
        kind: FAJIN_TYPE_TEMPLATE,
        text: c_string(arena, &ty.to_string()),
        scalar: FajinScalar::FAJIN_U1,
        rank: 0,
        shape: std::ptr::null(),
        element: std::ptr::null(),
        members: std::ptr::null(),
        member_count: 0,
    };
    arena.alloc(match ty {
        Type::Scalar(scalar) => FajinType { kind: FAJIN_TYPE_SCALAR, scalar: FajinScalar::of(*scalar), ..plain },
        Type::Matrix(scalar, shape) => {
            let (scalar, rank, shape) = (FajinScalar::of(*scalar), shape.len() as i32, shape.as_ptr());
            FajinType { kind: FAJIN_TYPE_MATRIX, scalar, rank, shape, ..plain }
        }
        Type::Struct(members) => {
            let (member_count, members) = (members.len(), describe_members(named(members), arena));
            FajinType { kind: FAJIN_TYPE_STRUCT, members, member_count, ..plain }
        }
        Type::Array { element, rank } => {
            let element = element.as_ref().map_or(std::ptr::null(), |element| describe_type(element, arena));
            FajinType { kind: FAJIN_TYPE_ARRAY, element, rank: rank.map_or(-1, |rank| rank as i32), ..plain }
        }
        Type::Template => plain,
        other => unreachable!("{other} has no `FajinTypeKind`"),
    })
}

fn named(members: &[(String, Type)]) -> impl ExactSizeIterator<Item = (&str, &Type)> {
    members.iter().map(|(name, ty)| (name.as_str(), ty))
}

fn describe_members<'a>(
    members: impl ExactSizeIterator<Item = (&'a str, &'a Type)>,
    arena: &Bump,
) -> *const FajinMember {
    let describe = |(name, ty)| FajinMember { name: c_string(arena, name), r#type: describe_type(ty, arena) };
    arena.alloc_slice_fill_iter(members.map(describe)).as_ptr()
}

fn describe_kernel(kernel: &KernelInfo, arena: &Bump) -> FajinKernelInfo {
    FajinKernelInfo {
        name: c_string(arena, &kernel.name),
        parameters: describe_members(named(&kernel.parameters), arena),
        parameter_count: kernel.parameters.len(),
        results: describe_members(kernel.results.iter().map(|ty| ("", ty)), arena),
        result_count: kernel.results.len(),
    }
}

fn describe_field(field: &FieldInfo, arena: &Bump) -> FajinFieldInfo {
    FajinFieldInfo {
        name: c_string(arena, &field.name),
        element: describe_type(&field.element, arena),
        rank: field.shape.len(),
        shape: field.shape.as_ptr(),
        offset: field.offset.as_ptr(),
        is_sparse: field.is_sparse,
    }
}

/// Visits the kernels that have a name, the methods of objects among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_list_kernels(
    engine: FajinEngine,
    visit: FajinKernelInfoFn,
    user_data: *mut c_void,
) -> FajinStatus {
    guard(|| {
        let (visit, arena) = (required(visit, "visit")?, Bump::new());
        for kernel in engine.enter(|state| Ok(state.engine.kernels()?))? {
            // SAFETY: the header's promise, and all that the description points into outlasts the call.
            unsafe { visit(user_data, &describe_kernel(&kernel, &arena)) };
        }
        Ok(())
    })
}

/// Visits the fields and arrays that have a name and memory, with the members of structs and the gradients.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_list_fields(
    engine: FajinEngine,
    visit: FajinFieldInfoFn,
    user_data: *mut c_void,
) -> FajinStatus {
    guard(|| {
        let (visit, arena) = (required(visit, "visit")?, Bump::new());
        for field in engine.enter(|state| Ok(state.engine.fields()?))? {
            // SAFETY: the header's promise, and all that the description points into outlasts the call.
            unsafe { visit(user_data, &describe_field(&field, &arena)) };
        }
        Ok(())
    })
}

/// Visits one field, as it is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fajin_describe_field(
    engine: FajinEngine,
    field: FajinField,
    visit: FajinFieldInfoFn,
    user_data: *mut c_void,
) -> FajinStatus {
    guard(|| {
        let (visit, arena) = (required(visit, "visit")?, Bump::new());
        let field = field.enter(engine, |engine, field| engine.field_info(field))?;
        // SAFETY: the header's promise, and all that the description points into outlasts the call.
        unsafe { visit(user_data, &describe_field(&field, &arena)) };
        Ok(())
    })
}
