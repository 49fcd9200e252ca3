//! `fajin run` and `fajin dis`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Args;
use fajin::{Engine, Error, Host};

use crate::process::Process;
use crate::settings::Settings;
use crate::{profile, report};

#[derive(Args)]
pub struct Program {
    #[command(flatten)]
    settings: Settings,
    /// Show each kernel's launches, time, size and tier, and each tree's memory, on standard error
    #[arg(long)]
    stats: bool,
    /// Show the time of each kernel and loop, and the lines that slow the main loops, on standard error
    #[arg(long)]
    profile: bool,
    /// Write /tmp/perf-PID.map when the program ends, from which Linux's `perf` names native code
    #[arg(long)]
    perf_map: bool,
    /// The program's source
    file: PathBuf,
    /// Passed to the program in `sys.argv`
    #[arg(last = true)]
    args: Vec<String>,
}

pub fn run(program: &Program, shows_bytecode: bool) -> io::Result<ExitCode> {
    let mut options = program.settings.options();
    (options.arguments, options.time_launches) = (program.args.clone(), program.stats);
    let mut engine = Engine::new(options, Process);
    if program.profile || program.perf_map {
        engine.profile();
    }
    let started = Instant::now();
    let outcome = engine.run_file(&program.file);
    let elapsed = started.elapsed();
    if shows_bytecode {
        report::disassembly(&engine, &mut io::stdout())?;
    }
    Process.flush()?;
    if program.stats {
        report::stats(&engine, &mut io::stderr())?;
    }
    if program.profile {
        profile::report(engine.profile(), elapsed, &mut io::stderr())?;
    }
    let status = outcome.map_or_else(|error| fail(&error), |()| Ok(ExitCode::SUCCESS))?;
    if program.perf_map {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        // Replacing the file follows no link that another user has left in the shared folder.
        if let Err(error) = Process.replace_file(path.as_ref(), profile::perf_map(engine.profile()).as_bytes()) {
            writeln!(io::stderr(), "error: cannot write {path}: {error}")?;
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(status)
}

fn fail(error: &Error) -> io::Result<ExitCode> {
    match (error.exit_status(), error.class()) {
        (Some(status), _) => return Ok(ExitCode::from(status as u8)),
        (_, "BrokenPipeError") => {}
        (_, "SystemExit") => writeln!(io::stderr(), "{}", error.message())?,
        _ => writeln!(io::stderr(), "{error}")?,
    }
    Ok(ExitCode::FAILURE)
}
