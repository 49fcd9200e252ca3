//! A differential fuzzer. It generates kernels, and compares the reference semantics of the staged program with the
//! interpreter and with each back end, bit for bit.

#![forbid(unsafe_code)]

mod census;
mod choices;
mod generate;
mod run;
mod shrink;
mod watchdog;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use census::Census;
use choices::Choices;
use fajin_compiler::{compile, never_stop};
use fajin_jit::Isa;
use generate::generate;
use run::Runner;

pub struct Fuzzer {
    runner: Runner,
    pub census: Census,
}

impl Fuzzer {
    /// For every instruction set that the CPU has. A third of the runs have scarce registers, or else all.
    pub fn new(always_scarce: bool) -> Self {
        let isas = Isa::ALL.into_iter().filter(|isa| isa.check_host().is_ok()).collect();
        Self {
            runner: Runner { isas, always_scarce, watchdog: watchdog::Watchdog::start() },
            census: Census::default(),
        }
    }

    pub fn isas(&self) -> &[Isa] {
        &self.runner.isas
    }

    /// An error describes the first difference.
    pub fn check(&mut self, seed: u64) -> Result<(), String> {
        check(&self.runner, &mut Choices::random(seed), seed, &mut self.census)
    }

    /// The smallest failing kernel that can be found from a seed that fails, with its difference.
    pub fn shrink(&self, seed: u64) -> String {
        let check = |choices: &mut Choices| check(&self.runner, choices, seed, &mut Census::default());
        let mut first = Choices::random(seed);
        generate(&mut first);
        let smallest = shrink::shrink(first, |choices| check(choices).is_err()).made;
        let difference = check(&mut Choices::given(smallest.clone())).err();
        let source = generate(&mut Choices::given(smallest)).source;
        format!("{source}\n\nseed {seed}: {}", difference.as_deref().unwrap_or("it does not fail every time"))
    }
}

/// The kernel of a seed and its bytecode, without running it.
pub fn show(seed: u64) -> String {
    let case = generate(&mut Choices::random(seed));
    let bytecode = compile(&case.staged.program, never_stop);
    format!("{}\n\n{}", case.source, bytecode.map_or_else(|error| error.to_string(), |bytecode| bytecode.to_string()))
}

fn check(runner: &Runner, choices: &mut Choices, seed: u64, census: &mut Census) -> Result<(), String> {
    let case = generate(choices);
    catch_unwind(AssertUnwindSafe(|| runner.check(&case, seed, census))).unwrap_or_else(|_| Err("it panicked".into()))
}
