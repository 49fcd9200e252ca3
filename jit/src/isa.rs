//! The instruction sets, and the back end that serves each.

use std::sync::Arc;

use fajin_vm::bytecode::VerifiedTask;
use fajin_vm::exec::{Jit, NativeTask};

use crate::code_memory::Executable;
use crate::target::{Encode, MachineCode, Select};
use crate::{Layout, Listing, Options, aarch64, lower, regalloc, x86};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    Avx2,
    Avx512,
    Neon,
}

impl Isa {
    /// Of two that one CPU has, the later is preferred.
    pub const ALL: [Self; 3] = [Self::Avx2, Self::Avx512, Self::Neon];

    pub fn name(self) -> &'static str {
        match self {
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }

    /// The best one that this CPU has, or why it has none.
    pub fn of_host() -> Result<Self, String> {
        let least = if cfg!(target_arch = "aarch64") { Self::Neon } else { Self::Avx2 };
        least.check_host().map(|()| Self::ALL.into_iter().rfind(|isa| isa.check_host().is_ok()).unwrap_or(least))
    }

    /// Gives the reason if this CPU cannot run the code.
    pub fn check_host(self) -> Result<(), String> {
        match self {
            Self::Avx2 => x86::check_host(false),
            Self::Avx512 => x86::check_host(true),
            Self::Neon => aarch64::check_host(),
        }
    }

    /// The compiler, or the reason why this CPU cannot run its code.
    pub fn jit(self, options: Options) -> Result<Arc<dyn Jit>, String> {
        self.check_host()?;
        Ok(Arc::new(Compiler { isa: self, options }))
    }

    /// A task's instructions, on any host. They are the very ones that would run.
    pub fn listing(self, task: &VerifiedTask) -> Result<Listing, String> {
        let mut layout = Layout::default();
        let code = match self {
            Self::Avx2 | Self::Avx512 => self.translate_for_x86(task, Options::default(), Some(&mut layout)),
            Self::Neon => translate_for_neon(task, Options::default(), Some(&mut layout)),
        }?;
        Ok(Listing { instructions: code.bytes[code.instructions..].to_vec(), layout })
    }

    fn translate_for_x86(
        self,
        task: &VerifiedTask,
        options: Options,
        layout: Option<&mut Layout>,
    ) -> Result<MachineCode, String> {
        if self == Self::Avx512 && (options.paired_vectors.is_some() || lower::gains_from_sixteen_lanes(task)) {
            translate::<x86::Avx512, x86::Assembler<16>>(task, options, layout)
        } else {
            translate::<x86::Avx2, x86::Assembler<8>>(task, options, layout)
        }
    }
}

fn translate_for_neon(
    task: &VerifiedTask,
    options: Options,
    layout: Option<&mut Layout>,
) -> Result<MachineCode, String> {
    translate::<aarch64::Neon, aarch64::Assembler>(task, options, layout)
}

/// Exists only for an instruction set that the CPU has.
struct Compiler {
    isa: Isa,
    options: Options,
}

impl Jit for Compiler {
    fn instruction_set(&self) -> &'static str {
        self.isa.name()
    }

    fn compile(&self, task: &VerifiedTask) -> Result<Box<dyn NativeTask>, String> {
        // Deciding at compile time keeps the other architecture's back end out of a program that lists no code.
        let code = if cfg!(target_arch = "aarch64") {
            translate_for_neon(task, self.options, None)
        } else {
            self.isa.translate_for_x86(task, self.options, None)
        };
        Ok(Box::new(Executable::new(&code?)?))
    }
}

fn translate<S: Select, E: Encode<Opcode = S::Opcode>>(
    task: &VerifiedTask,
    options: Options,
    layout: Option<&mut Layout>,
) -> Result<MachineCode, String> {
    let function = lower::lower::<S>(task, options.paired_vectors, layout.is_some());
    regalloc::assemble::<E>(function, options.scarce_registers, layout)
}
