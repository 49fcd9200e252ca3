//! How far a program may go before it gets an error, so that none can crash its host.

use crate::{Result, bail};

/// Levels of nested expressions and blocks. Each operator of a chain such as `a + b + c` is one.
pub const NESTING: u32 = 1000;
/// Nested calls at module scope, of which a special method counts two, and levels of containers that are compared or printed.
pub const RECURSION: u32 = 3000;
/// Levels of tuples in a key or a template argument.
pub const KEY_NESTING: u32 = 64;
/// Nested `@ti.func` calls, all of which are inlined.
pub const INLINING: usize = 256;
/// Statements staged for one kernel, after inlining and unrolling.
pub const STAGED_STATEMENTS: u32 = 1_000_000;
/// Entries of one vector or matrix.
pub const MATRIX_ENTRIES: usize = 4096;
/// Axes of an array's element.
pub const ELEMENT_AXES: usize = 6;
/// Items of a list or bytes of a string that one operation makes.
pub const LENGTH: usize = 1 << 28;
/// Bits of an integer.
pub const INT_BITS: u64 = 1 << 24;

pub fn check_length(length: usize) -> Result<usize> {
    if length > LENGTH {
        bail!(MemoryError, "a length of {length} is above the limit of {LENGTH}");
    }
    Ok(length)
}

pub(crate) use fajin_vm::with_stack;

/// How deep the nodes of a layout nest.
pub const LAYOUT_NESTING: u32 = 64;
