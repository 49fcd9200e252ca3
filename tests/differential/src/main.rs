use std::process::ExitCode;

use clap::Parser;
use fajin_differential::Fuzzer;

/// Compares the interpreter and each instruction set of this CPU with the reference semantics, on generated kernels.
#[derive(Parser)]
struct Command {
    /// The first kernel's seed. The others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// Leave the allocator as few registers as possible in every run, not only in a third
    #[arg(long)]
    scarce_registers: bool,
    /// List every seed that fails, instead of shrinking the first
    #[arg(long)]
    keep_going: bool,
    /// Print each seed before it runs, to find one that crashes
    #[arg(long)]
    trace: bool,
    /// Only print the first kernel and its bytecode
    #[arg(long)]
    show: bool,
}

fn main() -> ExitCode {
    let command = Command::parse();
    if command.show {
        println!("{}", fajin_differential::show(command.seed));
        return ExitCode::SUCCESS;
    }
    let (mut fuzzer, mut failures) = (Fuzzer::new(command.scarce_registers), 0);
    for seed in (command.seed..).take(command.count as usize) {
        if command.trace {
            println!("seed {seed}");
        }
        let Err(difference) = fuzzer.check(seed) else { continue };
        println!("seed {seed}: {difference}");
        failures += 1;
        if !command.keep_going {
            // A panic has been reported once, which is enough.
            std::panic::set_hook(Box::new(|_| {}));
            println!("\n{}", fuzzer.shrink(seed));
            return ExitCode::FAILURE;
        }
    }
    println!("{}\n{failures} failed, on the interpreter and {:?}", fuzzer.census, fuzzer.isas());
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
