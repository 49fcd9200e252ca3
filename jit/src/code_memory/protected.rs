//! Code pages on Linux, Windows and most other systems: mapped writable, filled, and then made executable instead.

use std::io;

use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};

pub struct Pages(ExecutableBuffer);

impl Pages {
    pub fn holding(code: &[u8]) -> io::Result<Self> {
        let mut pages = MutableBuffer::new(code.len())?;
        pages.set_len(code.len());
        pages.copy_from_slice(code);
        let pages = pages.make_exec()?;
        flush_instruction_cache(&pages)?;
        Ok(Self(pages))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(not(windows))]
fn flush_instruction_cache(code: &[u8]) -> io::Result<()> {
    dynasmrt::cache_control::synchronize_icache(code);
    Ok(())
}

/// Windows asks for this on every CPU, and on Arm it forbids the instructions that would do it directly.
#[cfg(windows)]
fn flush_instruction_cache(code: &[u8]) -> io::Result<()> {
    use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
    use windows_sys::Win32::System::Threading::GetCurrentProcess;
    // SAFETY: the range is mapped in this process.
    match unsafe { FlushInstructionCache(GetCurrentProcess(), code.as_ptr().cast(), code.len()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
