//! The `fajin` command, which the Python package has too. Its process must use [`fajin::MeteredAllocator`].

mod bench;
mod check;
mod ctrl_c;
mod dis;
mod profile;
mod repl;
mod report;
mod run;
mod settings;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::bench::Bench;
use crate::check::Check;
use crate::dis::Dis;
use crate::repl::Repl;
use crate::run::Program;
use crate::settings::Settings;

/// Runs Taichi programs, with no CPython and no LLVM.
#[derive(Parser)]
#[command(name = "fajin", version, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    /// With no command, the REPL starts.
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Try kernels at a prompt, which is also what no command does
    Repl(Repl),
    /// Run a program
    Run(Program),
    /// Time a program on each tier, or compare it with a baseline or another file
    Bench(Bench),
    /// Run a program, then print the code of each kernel that it compiled, or of all those in a file of kernels
    Dis(Dis),
    /// Report the errors and warnings of a file's kernels, and launch none
    Check(Check),
}

/// `arguments` start with the command's own name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let CommandLine { command, settings } = CommandLine::parse_from(arguments);
    let outcome = match command.unwrap_or(Command::Repl(Repl { settings, file: None })) {
        Command::Repl(repl) => repl::run(&repl),
        Command::Bench(bench) => Ok(bench::run(bench)),
        Command::Check(check) => check::run(&check),
        Command::Run(program) => run::run(&program, None),
        Command::Dis(Dis { stage, program }) => run::run(&program, Some(stage)),
    };
    outcome.unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::BrokenPipe {
            _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
        }
        ExitCode::FAILURE
    })
}
