//! The `fajin` command.

mod profile;
mod report;

use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use atomic_write_file::AtomicWriteFile;
use bytesize::ByteSize;
use clap::{Args, Parser, ValueEnum};
use fajin::{Engine, Error, Host, Isa, Options, Tier};

/// Runs Taichi programs, with no CPython and no LLVM.
#[derive(Parser)]
#[command(name = "fajin", version)]
enum Command {
    /// Run a program
    Run(Program),
    /// Run a program, then print the bytecode of each kernel that it compiled
    Dis(Program),
}

#[derive(Args)]
struct Program {
    /// How kernels run
    #[arg(long, value_enum, default_value_t = TierName::Auto)]
    tier: TierName,
    /// The instruction set of native code
    #[arg(long, value_enum, default_value_t = IsaName::Auto)]
    isa: IsaName,
    /// Threads for parallel loops [default: one for each CPU]
    #[arg(long, value_name = "N", env = "TI_CPU_MAX_NUM_THREADS", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Give the same bits on every run, by keeping the order of iterations that might affect each other
    #[arg(long)]
    deterministic: bool,
    /// The most memory that fields may take, such as 512MiB or 2GB
    #[arg(long, value_name = "SIZE")]
    max_memory: Option<ByteSize>,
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

impl Program {
    fn options(&self) -> Options {
        let mut options = Options::default();
        options.tier = match self.tier {
            TierName::Auto => Tier::Auto,
            TierName::Interp => Tier::Interpreter,
            TierName::Jit => Tier::Jit,
        };
        options.isa = match self.isa {
            IsaName::Auto => Isa::Auto,
            IsaName::Avx2 => Isa::Avx2,
            IsaName::Avx512 => Isa::Avx512,
            IsaName::Neon => Isa::Neon,
        };
        options.threads = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        options.deterministic = self.deterministic;
        options.max_memory = self.max_memory.map(|size| size.as_u64());
        options.arguments = self.args.clone();
        options.import_path = std::env::var_os("PYTHONPATH").iter().flat_map(std::env::split_paths).collect();
        options.time_launches = self.stats;
        options
    }
}

/// The process's own streams and files.
struct Process;

impl Host for Process {
    fn print(&mut self, text: &str) -> io::Result<()> {
        io::stdout().write_all(text.as_bytes())
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        io::stderr().write_all(text.as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn write_file(&mut self, path: &Path, bytes: &[u8], append: bool) -> io::Result<()> {
        File::options().create(true).write(true).append(append).truncate(!append).open(path)?.write_all(bytes)
    }

    fn replace_file(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(bytes)?;
        file.commit()
    }

    fn remove_file(&mut self, path: &Path) -> io::Result<()> {
        std::fs::remove_file(path)
    }

    fn create_dir(&mut self, path: &Path) -> io::Result<()> {
        std::fs::create_dir(path)
    }

    fn read_dir(&mut self, path: &Path) -> io::Result<Vec<String>> {
        path.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn current_dir(&mut self) -> io::Result<PathBuf> {
        std::env::current_dir()
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}

fn main() -> ExitCode {
    run(&Command::parse()).unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::BrokenPipe {
            _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
        }
        ExitCode::FAILURE
    })
}

fn run(command: &Command) -> io::Result<ExitCode> {
    let (Command::Run(program) | Command::Dis(program)) = command;
    let mut engine = Engine::new(program.options(), Process);
    if program.profile || program.perf_map {
        engine.profile();
    }
    let started = Instant::now();
    let outcome = engine.run_file(&program.file);
    let elapsed = started.elapsed();
    if let Command::Dis(_) = command {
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
