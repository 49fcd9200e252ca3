//! Pages that hold a task's machine code. They are written, then sealed: never writable and executable at once.

use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};
use fajin_vm::exec::{Context, Exit, NativeTask};

use crate::target::MachineCode;

#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(&mut Context<'_>) -> Exit;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(&mut Context<'_>) -> Exit;

pub struct Executable {
    pages: ExecutableBuffer,
    instructions: usize,
    entry: usize,
}

impl Executable {
    /// `code` must be for the CPU that this runs on.
    pub fn new(code: &MachineCode) -> Result<Self, String> {
        let refused = |error| format!("the system refused executable memory: {error}");
        let mut pages = MutableBuffer::new(code.bytes.len()).map_err(refused)?;
        pages.set_len(code.bytes.len());
        pages.copy_from_slice(&code.bytes);
        Ok(Self { pages: pages.make_exec().map_err(refused)?, instructions: code.instructions, entry: code.entry })
    }
}

impl NativeTask for Executable {
    unsafe fn run(&self, context: &mut Context<'_>) -> Exit {
        // SAFETY: `entry` is the start of a function with this signature, in sealed pages that `&self` keeps
        // mapped. The caller vouches that the context was made for the task that it was compiled from.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.pages[self.entry..].as_ptr())(context) }
    }

    fn code(&self) -> &[u8] {
        &self.pages[self.instructions..]
    }
}
