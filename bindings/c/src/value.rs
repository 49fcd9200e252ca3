//! Arguments, results and constants.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use bumpalo::Bump;
use fajin::{Argument, Field, Value};

use self::FajinKind::*;
use crate::buffer::FajinBuffer;
use crate::error::{Failure, Result};
use crate::fields::FajinField;
use crate::foreign::{c_string, choose, required, slice, string};
use crate::handles::Names;
use crate::structs::FajinStructs;

/// Which member of a value's `as` is in use.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FajinKind {
    /// Python's `None`, with no member.
    FAJIN_NONE = 0,
    FAJIN_BOOL,
    FAJIN_INT,
    /// fajin gives it only for an integer that is too large for `FAJIN_INT`.
    FAJIN_UINT,
    FAJIN_FLOAT,
    FAJIN_TEXT,
    /// A program gets it as a tuple, and can give a tuple, a list or a vector.
    FAJIN_LIST,
    /// Only as an argument: an array, a vector or a matrix, or the numbers of a struct's members in order.
    FAJIN_BUFFER,
    /// Only as an argument.
    FAJIN_FIELD,
    /// Only as an argument: an array of structs, or one struct.
    FAJIN_STRUCTS,
}

const KINDS: [FajinKind; 10] = [
    FAJIN_NONE,
    FAJIN_BOOL,
    FAJIN_INT,
    FAJIN_UINT,
    FAJIN_FLOAT,
    FAJIN_TEXT,
    FAJIN_LIST,
    FAJIN_BUFFER,
    FAJIN_FIELD,
    FAJIN_STRUCTS,
];

/// Lists are converted by recursion, which must not overflow the stack, even if one holds itself.
const DEEPEST_LIST: usize = 64;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct FajinList {
    pub items: *const FajinValue,
    pub count: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union FajinPayload {
    pub boolean: bool,
    pub integer: i64,
    pub unsigned_integer: u64,
    pub real: f64,
    pub text: *const c_char,
    pub list: FajinList,
    pub buffer: *const FajinBuffer,
    pub field: FajinField,
    pub structs: *const FajinStructs,
}

/// An argument, a result or a constant. It owns nothing. Zeros are `None`; `fajin_int` and its like make the rest.
#[repr(C)]
pub struct FajinValue {
    pub kind: MaybeUninit<FajinKind>,
    pub r#as: FajinPayload,
}

/// Refuses a program's values if they are too deep for [`FajinList::of`].
pub(crate) fn check_nesting(values: &[Value]) -> std::result::Result<(), String> {
    fn fits(values: &[Value], levels: usize) -> bool {
        values
            .iter()
            .all(|value| if let Value::List(items) = value { levels > 0 && fits(items, levels - 1) } else { true })
    }
    if fits(values, DEEPEST_LIST) { Ok(()) } else { Err(too_deep()) }
}

fn too_deep() -> String {
    format!("lists are nested more than {DEEPEST_LIST} deep")
}

impl FajinList {
    pub(crate) fn of(values: &[Value], arena: &Bump) -> Self {
        let items = arena.alloc_slice_fill_iter(values.iter().map(|value| FajinValue::of(value, arena)));
        Self { items: items.as_ptr(), count: items.len() }
    }
}

impl FajinValue {
    fn new(kind: FajinKind, payload: FajinPayload) -> Self {
        Self { kind: MaybeUninit::new(kind), r#as: payload }
    }

    /// Only text and lists use the arena.
    pub(crate) fn of(value: &Value, arena: &Bump) -> Self {
        match value {
            Value::None => Self::new(FAJIN_NONE, FajinPayload { integer: 0 }),
            Value::Bool(flag) => fajin_bool(*flag),
            Value::Int(int) => i64::try_from(*int).map_or(fajin_uint(*int as u64), |int| fajin_int(int)),
            Value::Float(float) => fajin_float(*float),
            Value::Text(text) => fajin_text(c_string(arena, text)),
            Value::List(items) => Self::new(FAJIN_LIST, FajinPayload { list: FajinList::of(items, arena) }),
            other => unreachable!("{other:?} has no `FajinKind`"),
        }
    }

    /// # Safety
    /// Its kind must name the member that is set, and its pointers must keep the header's promise.
    pub(crate) unsafe fn to_rust(&self) -> Result<Value> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.nested_in(0) }
    }

    /// # Safety
    /// As for `to_rust`.
    unsafe fn nested_in(&self, lists: usize) -> Result<Value> {
        // SAFETY: each arm reads the member that the kind names, and the caller vouches for its pointers.
        unsafe {
            Ok(match choose(&self.kind, &KINDS, "FajinKind")? {
                FAJIN_NONE => Value::None,
                // Other languages fill the union with bytes, and some Fortran compilers' `.true.` is not 1.
                FAJIN_BOOL => ((&raw const self.r#as.boolean).cast::<u8>().read() != 0).into(),
                FAJIN_INT => self.r#as.integer.into(),
                FAJIN_UINT => self.r#as.unsigned_integer.into(),
                FAJIN_FLOAT => self.r#as.real.into(),
                FAJIN_TEXT => string(self.r#as.text, "text")?.into(),
                FAJIN_LIST if lists == DEEPEST_LIST => return Err(Failure::bad_argument(too_deep())),
                FAJIN_LIST => {
                    let items = slice(self.r#as.list.items, self.r#as.list.count, "list.items")?;
                    Value::List(items.iter().map(|item| item.nested_in(lists + 1)).collect::<Result<_>>()?)
                }
                FAJIN_BUFFER | FAJIN_FIELD | FAJIN_STRUCTS => {
                    return Err(Failure::bad_argument("a buffer or a field can only be a whole argument of a call"));
                }
            })
        }
    }

    /// # Safety
    /// As for `to_rust`, and a buffer must be lent for `'a`.
    pub(crate) unsafe fn to_argument<'a>(&self, fields: &Names<Field>) -> Result<Argument<'a>> {
        // SAFETY: each arm reads the member that the kind names, and the caller vouches for its pointers.
        unsafe {
            Ok(match choose(&self.kind, &KINDS, "FajinKind")? {
                FAJIN_BUFFER => required(self.r#as.buffer.as_ref(), "buffer")?.to_rust()?.into(),
                FAJIN_STRUCTS => required(self.r#as.structs.as_ref(), "structs")?.to_rust()?.into(),
                FAJIN_FIELD => fields.get(self.r#as.field.id)?.into(),
                _ => self.to_rust()?.into(),
            })
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_bool(boolean: bool) -> FajinValue {
    FajinValue::new(FAJIN_BOOL, FajinPayload { boolean })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_int(integer: i64) -> FajinValue {
    FajinValue::new(FAJIN_INT, FajinPayload { integer })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_uint(unsigned_integer: u64) -> FajinValue {
    FajinValue::new(FAJIN_UINT, FajinPayload { unsigned_integer })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_float(real: f64) -> FajinValue {
    FajinValue::new(FAJIN_FLOAT, FajinPayload { real })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_text(text: *const c_char) -> FajinValue {
    FajinValue::new(FAJIN_TEXT, FajinPayload { text })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_list(items: *const FajinValue, count: usize) -> FajinValue {
    FajinValue::new(FAJIN_LIST, FajinPayload { list: FajinList { items, count } })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_buffer(buffer: *const FajinBuffer) -> FajinValue {
    FajinValue::new(FAJIN_BUFFER, FajinPayload { buffer })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_field(field: FajinField) -> FajinValue {
    FajinValue::new(FAJIN_FIELD, FajinPayload { field })
}

#[unsafe(no_mangle)]
pub extern "C" fn fajin_structs(structs: *const FajinStructs) -> FajinValue {
    FajinValue::new(FAJIN_STRUCTS, FajinPayload { structs })
}
