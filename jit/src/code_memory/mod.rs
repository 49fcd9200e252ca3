//! Pages that hold a task's machine code. They are written, then sealed: never writable and executable at once.

#[cfg_attr(all(target_os = "macos", target_arch = "aarch64"), path = "apple.rs")]
#[cfg_attr(not(all(target_os = "macos", target_arch = "aarch64")), path = "protected.rs")]
mod pages;
#[cfg(windows)]
mod unwinding;

use std::ops::Range;

use fajin_vm::exec::{Context, Exit, NativeTask};

use crate::target::{MachineCode, PAGE};
use pages::Pages;

/// More than any target pushes above and below a frame.
const SAVED_REGISTER_BYTES: usize = 4 << 10;

/// System V's convention serves on Windows too. There Rust saves `rsi`, `rdi` and `xmm6` to `xmm15` round the call.
#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(&mut Context<'_>, *mut u64, u32) -> Exit;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(&mut Context<'_>, *mut u64, u32) -> Exit;

pub struct Executable {
    /// It is dropped before the pages that it lies in.
    #[cfg(windows)]
    _unwinding: unwinding::Registration,
    pages: Pages,
    instructions: Range<usize>,
    entry: usize,
    frame_bytes: u32,
}

impl Executable {
    /// `code` must be for the CPU that this runs on.
    pub fn new(code: &MachineCode) -> Result<Self, String> {
        let refused = |error| format!("the system refused executable memory: {error}");
        let pages = Pages::holding(&code.bytes).map_err(refused)?;
        Ok(Self {
            #[cfg(windows)]
            // SAFETY: the back end wrote the table for these bytes, and the pages outlive the registration.
            _unwinding: unsafe { unwinding::Registration::new(pages.bytes(), code.function_table.clone()) }?,
            pages,
            instructions: code.instructions.clone(),
            entry: code.entry,
            frame_bytes: code.frame_bytes,
        })
    }
}

impl NativeTask for Executable {
    unsafe fn run(&self, context: &mut Context<'_>) -> Exit {
        // On AArch64 this thread may have fetched instructions from here before another wrote the code.
        dynasmrt::cache_control::prepare_for_execution(self.pages.bytes());
        let (entry, words, depth) = (self.pages.bytes()[self.entry..].as_ptr(), context.frame, context.call_depth);
        // SAFETY: `entry` is the start of a function with this signature, in sealed pages that `&self` keeps
        // mapped. The caller vouches that the context was made for the task that it was compiled from.
        unsafe { std::mem::transmute::<*const u8, Entry>(entry)(context, words, depth) }
    }

    fn direct_entry(&self) -> *const u8 {
        let start = if self.frame_bytes < PAGE / 2 { self.instructions.start } else { self.entry };
        self.pages.bytes()[start..].as_ptr()
    }

    fn stack_bytes(&self) -> usize {
        self.frame_bytes as usize + SAVED_REGISTER_BYTES
    }

    fn code(&self) -> &[u8] {
        &self.pages.bytes()[self.instructions.clone()]
    }
}
