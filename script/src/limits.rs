//! How far a program may go before it gets an error that names the limit. docs/safety.md lists them.

pub(crate) use fajin_vm::with_stack;

use crate::source::Source;
use crate::{Error, Result, bail, error};

/// Bytes of one file.
pub const SOURCE_BYTES: usize = 1 << 24;
/// Levels of nested expressions and blocks. Each operator of a chain such as `a + b + c` is one.
pub const NESTING: u32 = 1000;
/// Parameters of one function.
pub const PARAMETERS: usize = 4096;
/// Bytes in the name of a field, a member or an axis.
pub const NAME_BYTES: usize = 1024;
/// Nested calls at module scope, and levels of containers that are compared or printed.
pub const RECURSION: u32 = 3000;
/// Levels of tuples in a key or a template argument.
pub const KEY_NESTING: u32 = 64;
/// Items of all those tuples together.
pub const KEY_ITEMS: usize = 1 << 16;
/// Classes that one class derives from, directly or not.
pub const ANCESTORS: usize = 256;
/// Nested `@ti.func` calls, all of which are inlined.
pub const INLINING: usize = 256;
/// Statements staged for one kernel, after inlining and unrolling.
pub const STAGED_STATEMENTS: u32 = 1_000_000;
/// Scalar operands of all the operations in those statements.
pub const STAGED_OPERANDS: u32 = 2_000_000;
/// Entries of one vector or matrix, and scalars of one struct.
pub const MATRIX_ENTRIES: usize = 4096;
/// Levels of structs, and of the nodes of a layout.
pub const LAYOUT_NESTING: u32 = 64;
/// Members of a struct and of all the structs in it.
pub const STRUCT_MEMBERS: usize = 1 << 14;
/// Axes of a view. The array that it is a view of has fewer, as a field does.
pub const ARRAY_AXES: usize = 32;
/// Axes of an array's element.
pub const ELEMENT_AXES: usize = 6;
/// Items of a list or bytes of a string that one operation makes.
pub const LENGTH: usize = 1 << 28;
/// Bits of an integer. No operation on one can be interrupted, and division is quadratic.
pub const INT_BITS: u64 = 1 << 18;
/// Bits of the exponent and of the modulus of `pow`, which is cubic.
pub const MODULAR_BITS: u64 = 4096;

/// Whether a recursion should go on through [`with_stack`].
#[inline]
pub(crate) fn is_stack_low() -> bool {
    stacker::remaining_stack().is_none_or(|left| left < 128 << 10)
}

pub fn check_source(source: &Source) -> Result<usize> {
    if source.text.len() > SOURCE_BYTES {
        bail!(SyntaxError, "{} is larger than the limit of {SOURCE_BYTES} bytes", source.path);
    }
    Ok(source.text.len())
}

pub fn check_name(name: &str) -> Result<&str> {
    if name.len() > NAME_BYTES {
        bail!(ValueError, "a name has at most {NAME_BYTES} bytes");
    }
    Ok(name)
}

pub fn check_axes(count: usize) -> Result<()> {
    if count > ARRAY_AXES {
        bail!(ValueError, "an array has at most {ARRAY_AXES} axes, not {count}");
    }
    Ok(())
}

pub fn check_bits(bits: u64) -> Result<()> {
    if bits > INT_BITS {
        bail!(OverflowError, "the result would have more than {INT_BITS} bits");
    }
    Ok(())
}

/// Reading an integer takes quadratic time, so its size is judged from its digits.
pub fn check_digits(digits: &str, radix: u32) -> Result<()> {
    let count = digits.bytes().filter(u8::is_ascii_alphanumeric).count();
    check_bits((count.saturating_sub(1) as f64 * f64::from(radix).log2()) as u64)
}

#[inline]
pub fn check_length(length: usize) -> Result<usize> {
    if length > LENGTH { Err(too_long(length)) } else { Ok(length) }
}

#[cold]
fn too_long(length: usize) -> Error {
    error!(MemoryError, "a length of {length} is above the limit of {LENGTH}")
}
