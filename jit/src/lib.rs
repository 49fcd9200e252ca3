//! Turns a task's bytecode into machine code that gives the interpreter's bits.
//!
//! ```text
//! bytecode ─ lower ─ machine IR on virtual registers ─ regalloc ─ bytes ─ code memory
//!              └ Select                                   └ Encode         (the two halves of a target)
//! ```
//!
//! `lower` and `regalloc` serve every instruction set. A back end, such as `x86`, only selects and encodes.

mod code_memory;
mod lower;
mod mir;
mod regalloc;
mod target;
mod x86;

use std::sync::Arc;

use fajin_vm::bytecode::VerifiedTask;
use fajin_vm::exec::{Jit, NativeTask};

use code_memory::Executable;
use target::{Encode, MachineCode, Select};

/// Choices that never change a result, for tests to reach rare paths with small programs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Leaves the allocator only as many registers as one instruction can need.
    pub scarce_registers: bool,
    /// Whether a batch is two vectors wide. `None` decides for each loop.
    pub paired_vectors: Option<bool>,
}

/// The compiler for this CPU, or the reason why there is none.
pub fn for_host() -> Result<Arc<dyn Jit>, String> {
    for_host_with(Options::default())
}

/// As [`for_host`], with options.
pub fn for_host_with(options: Options) -> Result<Arc<dyn Jit>, String> {
    x86::check_host()?;
    Ok(Arc::new(Avx2Jit(options)))
}

/// A task's AVX2 instructions, on any host. They are for reading: their constants are left out.
pub fn avx2_listing(task: &VerifiedTask) -> Result<Vec<u8>, String> {
    let code = translate::<x86::Avx2, x86::Assembler>(task, Options::default())?;
    Ok(code.bytes[code.instructions..].to_vec())
}

struct Avx2Jit(Options);

impl Jit for Avx2Jit {
    fn instruction_set(&self) -> &'static str {
        "avx2"
    }

    fn compile(&self, task: &VerifiedTask) -> Result<Box<dyn NativeTask>, String> {
        Ok(Box::new(Executable::new(&translate::<x86::Avx2, x86::Assembler>(task, self.0)?)?))
    }
}

fn translate<S: Select, E: Encode<Opcode = S::Opcode>>(
    task: &VerifiedTask,
    options: Options,
) -> Result<MachineCode, String> {
    regalloc::assemble::<E>(lower::lower::<S>(task, options.paired_vectors), options.scarce_registers)
}
