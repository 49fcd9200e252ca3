//! The `fajin` command.

mod process;
mod profile;
mod report;
mod run;
mod settings;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::run::Program;

/// Runs Taichi programs, with no CPython and no LLVM.
#[derive(Parser)]
#[command(name = "fajin", version)]
enum Command {
    /// Run a program
    Run(Program),
    /// Run a program, then print the bytecode of each kernel that it compiled
    Dis(Program),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(program) => run::run(&program, false),
        Command::Dis(program) => run::run(&program, true),
    };
    outcome.unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::BrokenPipe {
            _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
        }
        ExitCode::FAILURE
    })
}
