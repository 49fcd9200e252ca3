//! What `fajin dis` prints.

use std::io::{self, Write};

use clap::{Args, ValueEnum};
use fajin::Engine;

use crate::run::Program;

#[derive(Args)]
pub struct Dis {
    /// The form in which kernels are printed
    #[arg(long, value_enum, default_value_t = Stage::Bytecode)]
    pub stage: Stage,
    #[command(flatten)]
    pub program: Program,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Stage {
    /// The steps that staging recorded
    Steps,
    /// The SSA graph
    Graph,
    /// What both tiers run
    Bytecode,
    /// The JIT's machine IR, before registers are allocated
    #[cfg(feature = "jit")]
    Mir,
}

impl Stage {
    pub fn print(self, engine: &Engine, out: &mut impl Write) -> io::Result<()> {
        let mut print = |(name, text): (&str, String)| writeln!(out, "kernel {name}\n{text}");
        match self {
            Self::Steps => engine.list_steps().try_for_each(print),
            Self::Graph => engine.list_graphs().try_for_each(print),
            Self::Bytecode => {
                engine.loaded_kernels().try_for_each(|kernel| print((kernel.name(), kernel.bytecode().to_string())))
            }
            #[cfg(feature = "jit")]
            Self::Mir => engine
                .loaded_kernels()
                .try_for_each(|kernel| print((kernel.name(), machine_ir(kernel.bytecode(), engine.instruction_set())))),
        }
    }
}

#[cfg(feature = "jit")]
fn machine_ir(kernel: &fajin_vm::bytecode::Verified, instruction_set: Result<&str, &str>) -> String {
    let isa = instruction_set.map_err(String::from).and_then(fajin_jit::Isa::named);
    let bodies = [("task", kernel.tasks()), ("function", kernel.functions())].into_iter();
    let bodies = bodies.flat_map(|(kind, bodies)| bodies.iter().enumerate().map(move |body| (kind, body)));
    let texts = bodies.map(|(kind, (number, body))| {
        let text = isa.clone().and_then(|isa| isa.machine_ir(body));
        let text = text.unwrap_or_else(|reason| format!("  there is no machine code: {reason}\n"));
        format!("{kind} {number}: {}\n{text}", body.describe_schedule())
    });
    texts.collect()
}
