//! Runs a program and keeps what it printed.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};

use fajin::internals::Tuning;
use fajin::{Engine, Error, Host, Isa, Options, Tier};

pub struct Run {
    pub engine: Engine,
    pub result: Result<(), Error>,
    pub output: String,
    pub warnings: String,
}

struct Recorder {
    output: Sender<String>,
    warnings: Sender<String>,
    files: HashMap<PathBuf, Vec<u8>>,
}

impl Host for Recorder {
    fn print(&mut self, text: &str) -> io::Result<()> {
        self.output.send(text.into()).map_err(io::Error::other)
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        self.warnings.send(text.into()).map_err(io::Error::other)
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

pub fn options(tier: Tier, threads: usize) -> Options {
    let mut options = Options::default();
    (options.tier, options.threads) = (tier, threads.try_into().ok());
    options
}

/// Makes even a small loop cross chunks, threads and, on the `Auto` tier, the step to native code.
pub fn stressed(tier: Tier) -> Options {
    let mut options = options(tier, 3);
    options.tuning = Tuning { chunk: Some(5), instant_promotion: true };
    options
}

/// Runs the first of the files, which are all that the program can see.
pub fn run_files(options: Options, files: &[(&str, &[u8])]) -> Run {
    let ((output, printed), (warnings, warned)) = (channel(), channel());
    let contents = files.iter().map(|&(path, bytes)| (path.into(), bytes.into())).collect();
    let mut engine = Engine::new(options, Recorder { output, warnings, files: contents });
    let result = engine.run_file(files[0].0);
    Run { engine, result, output: printed.try_iter().collect(), warnings: warned.try_iter().collect() }
}

pub fn run(options: Options, source: &str) -> Run {
    run_files(options, &[("program.py", source.as_bytes())])
}

pub fn interpret(source: &str) -> Run {
    run(options(Tier::Interpreter, 1), source)
}

/// The programs under a folder of the repository, each with its source, in order.
pub fn programs_in(folder: impl AsRef<Path>) -> Vec<(PathBuf, String)> {
    let mut programs = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap() {
        match entry.unwrap().path() {
            path if path.is_dir() => programs.extend(programs_in(path)),
            path if path.extension() == Some("py".as_ref()) => {
                programs.push((path.clone(), std::fs::read_to_string(path).unwrap()));
            }
            _ => {}
        }
    }
    assert!(!programs.is_empty());
    programs.sort();
    programs
}

/// The options once for each instruction set that this CPU has, with a note about each that is skipped.
pub fn on_each_isa(options: Options) -> Vec<Options> {
    let on = |isa| {
        let mut options = options.clone();
        options.isa = isa;
        run(options.clone(), "").result.inspect_err(|error| eprintln!("skipped: {}", error.message())).ok()?;
        Some(options)
    };
    [Isa::Avx2, Isa::Avx512, Isa::Neon].into_iter().filter_map(on).collect()
}

/// False, with a note that the test is skipped, on a CPU that the JIT does not serve.
pub fn has_jit() -> bool {
    let engine = interpret("").engine;
    engine.instruction_set().inspect_err(|reason| eprintln!("skipped: {reason}")).is_ok()
}
