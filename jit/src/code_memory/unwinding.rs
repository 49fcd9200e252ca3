//! Tells Windows how to unwind a task's frames, as it must to dispatch an exception or to walk a stack.

use std::ops::Range;

#[cfg(target_arch = "aarch64")]
use windows_sys::Win32::System::Diagnostics::Debug::IMAGE_ARM64_RUNTIME_FUNCTION_ENTRY as RuntimeFunction;
#[cfg(not(target_arch = "aarch64"))]
use windows_sys::Win32::System::Diagnostics::Debug::IMAGE_RUNTIME_FUNCTION_ENTRY as RuntimeFunction;
use windows_sys::Win32::System::Diagnostics::Debug::{RtlAddFunctionTable, RtlDeleteFunctionTable};

pub struct Registration(*const RuntimeFunction);

// SAFETY: the pointer only names the table to the system, which any thread may do.
unsafe impl Send for Registration {}
// SAFETY: as above.
unsafe impl Sync for Registration {}

impl Registration {
    /// # Safety
    /// `table` must hold aligned entries whose addresses count from the start of `code`, which must outlive the result.
    pub unsafe fn new(code: &[u8], table: Range<usize>) -> Result<Self, String> {
        let (entries, count) = (code[table.clone()].as_ptr().cast(), table.len() / size_of::<RuntimeFunction>());
        // SAFETY: the caller vouches for the entries.
        match unsafe { RtlAddFunctionTable(entries, count as u32, code.as_ptr() as _) } {
            true => Ok(Self(entries)),
            false => Err("the system refused its unwind table".into()),
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: the table was added, and is still mapped.
        unsafe { RtlDeleteFunctionTable(self.0) };
    }
}
