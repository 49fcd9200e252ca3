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
    options.tuning = Tuning {
        chunk: Some(5),
        instant_promotion: true,
        rotating_forms: Some(0),
        instant_specialisation: tier == Tier::Jit,
    };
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

/// Those of this architecture.
pub const ISAS: &[Isa] = if cfg!(target_arch = "aarch64") { &[Isa::Neon] } else { &[Isa::Avx2, Isa::Avx512] };

/// Whether an engine must accept it. This asks the CPU, since an engine that refuses by mistake must fail its tests.
pub fn can_use(isa: Isa) -> bool {
    #[cfg(target_arch = "x86_64")]
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    match isa {
        Isa::Auto => true,
        _ if !cfg!(feature = "jit") => false,
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt" "f16c"),
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512 => can_use(Isa::Avx2) && has!("avx512f" "avx512vl" "avx512dq" "avx512bw" "avx512cd"),
        Isa::Neon => cfg!(target_arch = "aarch64"),
        _ => false,
    }
}

/// The options once for each instruction set that this CPU has, with a note about each that is skipped.
pub fn on_each_isa(options: Options) -> Vec<Options> {
    let (usable, missing): (Vec<Isa>, Vec<Isa>) = ISAS.iter().partition(|&&isa| can_use(isa));
    missing.iter().for_each(|isa| eprintln!("skipped: this CPU or this build lacks {isa:?}"));
    let on = |isa| {
        let mut options = options.clone();
        options.isa = isa;
        options
    };
    usable.into_iter().map(on).collect()
}

/// False, with a note that the test is skipped, on a CPU that the JIT does not serve.
pub fn has_jit() -> bool {
    !on_each_isa(Options::default()).is_empty()
}
