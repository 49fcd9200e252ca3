//! `fajin run` and `fajin dis`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use fajin::{Console, Engine, Error};
use fajin_gui::{Destination, Display};
use fajin_process::Process;

use crate::ctrl_c::{self, CtrlC, Response};
use crate::dis::Stage;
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
    /// Open no window, and end the program when it has shown so many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Save the frames: as a .gif, as numbered .png, .jpg or .bmp files, or in a folder
    #[arg(long, value_name = "PATH", value_parser = PathBufValueParser::new().try_map(Destination::new))]
    out: Option<Destination>,
    /// Apply edits of the program's files while it runs, and run it again if it has ended
    #[arg(long)]
    watch: bool,
    /// The program's source
    file: PathBuf,
    /// Passed to the program in `sys.argv`
    #[arg(last = true)]
    args: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Status(u8),
    /// Nothing caught a `KeyboardInterrupt`.
    Interrupted,
}

const SUCCESS: Ending = Ending::Status(0);
const FAILURE: Ending = Ending::Status(1);

pub fn run(program: &Program, printed: Option<Stage>) -> io::Result<ExitCode> {
    match run_until_done(program, printed)? {
        Ending::Status(status) => Ok(status.into()),
        Ending::Interrupted => ctrl_c::end_process(),
    }
}

fn run_until_done(program: &Program, printed: Option<Stage>) -> io::Result<Ending> {
    let ctrl_c = CtrlC::default();
    ctrl_c.handle(Response::RaiseOrEnd)?;
    loop {
        let mut options = program.settings.options();
        (options.arguments, options.time_launches) = (program.args.clone(), program.stats);
        let (host, display) = (Process::<Console>::default(), Display::new(program.frames, program.out.clone()));
        let mut engine = Engine::new(options, host.clone());
        ctrl_c.aim_at(&engine, &host);
        let ending = run_once(program, printed, &mut engine, &display)?;
        host.flusher()();
        let was_closed = (ending == SUCCESS && display.has_shown_frames()) || ctrl_c.was_pressed();
        if !program.watch || was_closed || program.out.is_some() || !program.file.exists() {
            return Ok(ending);
        }
        writeln!(io::stderr(), "the program has ended, and will start again when it is saved")?;
        loop {
            match engine.with_interp(|interp| Ok(interp.has_edits())) {
                Ok(true) => break,
                Ok(false) => std::thread::sleep(Duration::from_millis(100)),
                Err(_) if ctrl_c.was_pressed() => return Ok(Ending::Interrupted),
                Err(error) => return Err(io::Error::other(error)),
            }
        }
    }
}

fn run_once(program: &Program, printed: Option<Stage>, engine: &mut Engine, display: &Display) -> io::Result<Ending> {
    let prepared = engine.with_interp(|interp| {
        fajin_gui::install(interp, display);
        Ok(program.watch.then(|| interp.watch()))
    });
    if program.profile || program.perf_map {
        engine.profile();
    }
    if printed.is_some() {
        engine.initialise();
    }
    let started = Instant::now();
    let outcome = prepared.and_then(|_| engine.run_file(&program.file));
    let elapsed = started.elapsed();
    ctrl_c::forget(engine);
    let saved = engine.with_interp(|interp| display.finish(interp));
    let mut has_errors = false;
    if let Some(stage) = printed {
        let findings = if outcome.is_ok() { engine.compile_uncalled_kernels() } else { Ok(Vec::new()) };
        for finding in findings.map_err(io::Error::other)? {
            writeln!(io::stderr(), "{finding}")?;
            has_errors |= finding.is_error;
        }
        stage.print(engine, &mut io::stdout())?;
    }
    io::stdout().flush()?;
    if program.stats {
        report::stats(engine, &mut io::stderr())?;
    }
    if program.profile {
        profile::report(engine.profile(), elapsed, &mut io::stderr())?;
    }
    let mut status = outcome.map_or_else(|error| fail(&error), |()| Ok(if has_errors { FAILURE } else { SUCCESS }))?;
    if let Err(error) = saved {
        status = fail(&error)?;
    }
    if let Some(reason) = display.why_nothing_was_saved().filter(|_| status == SUCCESS) {
        writeln!(io::stderr(), "error: {reason}")?;
        status = FAILURE;
    }
    if program.perf_map {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        if let Err(error) = profile::write_perf_map(engine.profile(), path.as_ref()) {
            writeln!(io::stderr(), "error: cannot write {path}: {error}")?;
            return Ok(FAILURE);
        }
    }
    Ok(status)
}

fn fail(error: &Error) -> io::Result<Ending> {
    match (error.exit_status(), error.class()) {
        (Some(status), _) => return Ok(Ending::Status(status as u8)),
        (_, "BrokenPipeError") => {}
        (_, "SystemExit") => writeln!(io::stderr(), "{}", error.message())?,
        _ => writeln!(io::stderr(), "{error}")?,
    }
    Ok(if error.class() == "KeyboardInterrupt" { Ending::Interrupted } else { FAILURE })
}
