//! The instruction sets, and the back end that serves each.

use std::sync::Arc;

use fajin_vm::bytecode::VerifiedTask;
use fajin_vm::exec::{Jit, NativeTask, NoCode};

use crate::code_memory::Executable;
use crate::mir::Function;
use crate::patience::Patience;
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

    pub fn named(name: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|isa| isa.name() == name)
            .ok_or_else(|| format!("no instruction set is called {name}"))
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
        let request = Request { task, options: Options::default(), patience: Patience::new(&|| false) };
        let code = match self {
            Self::Avx2 | Self::Avx512 => request.for_x86(self, Some(&mut layout)),
            Self::Neon => request.for_neon(Some(&mut layout)),
        };
        let code = code.map_err(|error| error.to_string())?;
        Ok(Listing { instructions: code.bytes[code.instructions].to_vec(), layout })
    }

    /// A task's machine IR as the register allocator gets it, on any host.
    pub fn machine_ir(self, task: &VerifiedTask) -> Result<String, String> {
        let request = Request { task, options: Options::default(), patience: Patience::new(&|| false) };
        let text = match self {
            Self::Neon => request.select::<aarch64::Neon>(false).map(|function| function.to_string()),
            _ if request.takes_avx512(self) => {
                request.select::<x86::Avx512>(false).map(|function| function.to_string())
            }
            _ => request.select::<x86::Avx2>(false).map(|function| function.to_string()),
        };
        text.map_err(|error| error.to_string())
    }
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

    fn compile(&self, task: &VerifiedTask, should_give_up: &dyn Fn() -> bool) -> Result<Box<dyn NativeTask>, NoCode> {
        let request = Request { task, options: self.options, patience: Patience::new(should_give_up) };
        // Deciding at compile time keeps the other architecture's back end out of a program that lists no code.
        let code = if cfg!(target_arch = "aarch64") { request.for_neon(None) } else { request.for_x86(self.isa, None) };
        Ok(Box::new(Executable::new(&code?).map_err(NoCode::Refused)?))
    }
}

/// One task to translate.
struct Request<'a> {
    task: &'a VerifiedTask,
    options: Options,
    patience: Patience<'a>,
}

impl Request<'_> {
    fn takes_avx512(&self, isa: Isa) -> bool {
        isa == Isa::Avx512 && (self.options.paired_vectors.is_some() || lower::gains_from_sixteen_lanes(self.task))
    }

    fn for_x86(&self, isa: Isa, layout: Option<&mut Layout>) -> Result<MachineCode, NoCode> {
        if self.takes_avx512(isa) {
            self.translate::<x86::Avx512, x86::Assembler<16>>(layout)
        } else {
            self.translate::<x86::Avx2, x86::Assembler<8>>(layout)
        }
    }

    fn for_neon(&self, layout: Option<&mut Layout>) -> Result<MachineCode, NoCode> {
        self.translate::<aarch64::Neon, aarch64::Assembler>(layout)
    }

    fn select<S: Select + Default>(&self, keeps_origins: bool) -> Result<Function<S::Opcode>, NoCode> {
        let isa = &mut S::default();
        // In the small C library, AVX2 and AVX-512 share one copy of the lowering.
        #[cfg(fajin_small)]
        let isa: &mut dyn Select<Opcode = S::Opcode> = isa;
        let mut function = lower::lower(isa, self.task, self.options.paired_vectors, keeps_origins, &self.patience)?;
        function.simplify(&self.patience)?;
        Ok(function)
    }

    fn translate<S: Select + Default, E: Encode<Opcode = S::Opcode>>(
        &self,
        layout: Option<&mut Layout>,
    ) -> Result<MachineCode, NoCode> {
        let function = self.select::<S>(layout.is_some())?;
        regalloc::assemble::<E>(function, self.options.scarce_registers, layout, &self.patience)
    }
}
