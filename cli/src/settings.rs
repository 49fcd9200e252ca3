//! The flags that set an engine up.

use std::num::NonZeroUsize;

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use fajin::{Isa, Options, Tier};

#[derive(Args)]
pub struct Settings {
    /// How kernels run [default: auto]
    #[arg(long, value_enum)]
    tier: Option<TierName>,
    /// The instruction set of native code
    #[arg(long, value_enum, default_value_t = IsaName::Auto)]
    isa: IsaName,
    /// Threads for parallel loops [default: one for each CPU]
    #[arg(long, value_name = "N", env = "TI_CPU_MAX_NUM_THREADS", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Give the same bits on every run, by keeping the order of iterations that might affect each other
    #[arg(long)]
    deterministic: bool,
    /// The most memory that the program may take, such as 512MiB or 2GB
    #[arg(long, value_name = "SIZE")]
    max_memory: Option<ByteSize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum TierName {
    /// Interpret, and compile the loops that get hot
    Auto,
    /// Only interpret
    Interp,
    /// Compile everything before running it
    Jit,
}

#[derive(Clone, Copy, ValueEnum)]
enum IsaName {
    /// The best that this CPU has
    Auto,
    /// x86-64 with AVX2 and FMA
    Avx2,
    /// x86-64 with AVX-512 F, VL, DQ, BW and CD
    Avx512,
    /// AArch64
    Neon,
}

impl Settings {
    /// None if no tier was named.
    pub fn tier(&self) -> Option<Tier> {
        self.tier.map(|tier| match tier {
            TierName::Auto => Tier::Auto,
            TierName::Interp => Tier::Interpreter,
            TierName::Jit => Tier::Jit,
        })
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.tier = self.tier().unwrap_or_default();
        options.isa = match self.isa {
            IsaName::Auto => Isa::Auto,
            IsaName::Avx2 => Isa::Avx2,
            IsaName::Avx512 => Isa::Avx512,
            IsaName::Neon => Isa::Neon,
        };
        options.threads = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        options.deterministic = self.deterministic;
        options.max_memory = self.max_memory.map(|size| size.as_u64());
        options.import_path = std::env::var_os("PYTHONPATH").iter().flat_map(std::env::split_paths).collect();
        options
    }
}
