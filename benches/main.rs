//! Criterion benchmarks over the programs in `workloads/`, each of which defines `setup()` and `step()`,
//! and over `untuned/`, `bulk.py`, `numpy_programs.py`, `arrays.py` and `overhead.py`. See docs/profiling.md.

mod growth;
mod hosting;

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io, process};

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use fajin::internals::TaskTier;
use fajin::{Engine, Host, Options, Tier};

/// Lets a program import its modules, and drops its output, which would bury the results.
struct Quiet;

impl Host for Quiet {
    fn print(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        io::Write::write_all(&mut io::stderr(), text.as_bytes())
    }
}

const TIERS: [(&str, Tier); 2] = [("interp", Tier::Interpreter), ("jit", Tier::Jit)];

const WORKLOADS: &str = "FAJIN_WORKLOADS";

fn is_one_file_chosen() -> bool {
    env::var_os(WORKLOADS).is_some_and(|chosen| !Path::new(&chosen).is_dir())
}

fn or_exit<T>(path: &Path, outcome: Result<T, impl Display>) -> T {
    outcome.unwrap_or_else(|error| {
        eprintln!("cannot benchmark {}: {error}", path.display());
        process::exit(1)
    })
}

/// An engine on one thread that has run the program's module scope.
fn loaded(path: &Path, source: &str, tier: Tier) -> Engine {
    let mut options = Options::default();
    (options.tier, options.threads) = (tier, Some(NonZeroUsize::MIN));
    let mut engine = Engine::new(options, Quiet);
    or_exit(path, engine.run_source(path, source));
    engine
}

struct Workload {
    name: String,
    path: PathBuf,
    source: String,
}

impl Workload {
    /// The file that `FAJIN_WORKLOADS` names, or the programs in that folder, or else in `workloads/`.
    fn all() -> Vec<Self> {
        let ours = || Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads");
        let chosen = env::var_os(WORKLOADS).map_or_else(ours, PathBuf::from);
        if !chosen.is_dir() {
            return vec![Self::read(chosen)];
        }
        let entries = or_exit(&chosen, fs::read_dir(&chosen));
        let mut paths: Vec<_> = entries.map(|entry| or_exit(&chosen, entry).path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "py"));
        paths.sort();
        paths.into_iter().map(Self::read).collect()
    }

    fn read(path: PathBuf) -> Self {
        let source = or_exit(&path, fs::read_to_string(&path));
        Self { name: path.file_stem().unwrap_or_default().to_string_lossy().into(), source, path }
    }

    fn call(&self, engine: &mut Engine, function: &str) {
        let function = or_exit(&self.path, engine.kernel(function));
        or_exit(&self.path, engine.call(function, ()));
    }

    /// An engine after the workload's first step.
    fn started(&self, tier: Tier) -> Engine {
        let mut engine = loaded(&self.path, &self.source, tier);
        self.call(&mut engine, "setup");
        self.call(&mut engine, "step");
        engine
    }
}

fn tiers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("step");
    for workload in Workload::all() {
        for (name, tier) in TIERS {
            let mut engine = None;
            group.bench_function(BenchmarkId::new(&workload.name, name), |bencher| {
                let engine = engine.get_or_insert_with(|| workload.started(tier));
                bencher.iter(|| workload.call(engine, "step"));
            });
        }
    }
}

/// Each `case_` function of these sets itself up, and returns the work to time.
const UNTUNED: [&str; 4] = [
    include_str!("untuned/everyday.py"),
    include_str!("untuned/fields_of_work.py"),
    include_str!("untuned/classics.py"),
    include_str!("untuned/exercises.py"),
];

/// On the tier that users have, since promotion chooses a loop's form.
fn untuned(criterion: &mut Criterion) {
    cases(criterion, "untuned", &UNTUNED);
    cases(criterion, "bulk", &[include_str!("bulk.py"), include_str!("numpy_programs.py")]);
}

fn cases(criterion: &mut Criterion, group: &str, sources: &[&str]) {
    let (path, mut group) = (Path::new(group), criterion.benchmark_group(group));
    for source in sources.iter().filter(|_| !is_one_file_chosen()) {
        for name in source.lines().filter_map(|line| line.strip_prefix("def case_")?.strip_suffix("():")) {
            let mut engine = None;
            group.bench_function(name, |bencher| {
                let source = format!("{source}\nwork = case_{name}()\ndef step(): work()");
                let engine = engine.get_or_insert_with(|| loaded(path, &source, Tier::Auto));
                let step = or_exit(path, engine.kernel("step"));
                bencher.iter(|| _ = or_exit(path, engine.call(step, ())));
            });
        }
    }
}

/// Times functions of one of this folder's own programs, unless the user has chosen a file.
fn functions(criterion: &mut Criterion, group: &str, source: &str, functions: &[&str]) {
    if is_one_file_chosen() {
        return;
    }
    let (path, mut group) = (Path::new(group), criterion.benchmark_group(group));
    for &function in functions {
        for (name, tier) in TIERS {
            let mut engine = None;
            group.bench_function(BenchmarkId::new(function, name), |bencher| {
                let engine = engine.get_or_insert_with(|| loaded(path, source, tier));
                let function = or_exit(path, engine.kernel(function));
                bencher.iter(|| _ = or_exit(path, engine.call(function, ())));
            });
        }
    }
}

fn arrays(criterion: &mut Criterion) {
    functions(criterion, "arrays", include_str!("arrays.py"), &["field", "ndarray", "transposed_view"]);
}

fn overhead(criterion: &mut Criterion) {
    let names = ["launch_empty", "launch_with_scalars", "launch_with_ndarray", "create_and_destroy"];
    functions(criterion, "overhead", include_str!("overhead.py"), &names);
}

/// Kernels that the host calls itself, with no module scope between.
fn from_rust(criterion: &mut Criterion) {
    if is_one_file_chosen() {
        return;
    }
    let (path, mut group) = (Path::new("overhead"), criterion.benchmark_group("from_rust"));
    let (mut engine, mut samples) = (loaded(path, include_str!("overhead.py"), Tier::Jit), [0f32; 16]);
    let [empty, put, halve] = ["empty", "put", "halve"].map(|name| or_exit(path, engine.kernel(name)));
    group.bench_function("empty", |bencher| bencher.iter(|| _ = or_exit(path, engine.call(empty, ()))));
    group.bench_function("scalars", |bencher| bencher.iter(|| _ = or_exit(path, engine.call(put, (3, 0.5)))));
    group.bench_function("slice", |bencher| bencher.iter(|| _ = or_exit(path, engine.call(halve, (&mut samples,)))));
}

fn to_native(engine: &Engine) -> Duration {
    let tasks = engine.loaded_kernels().flat_map(|kernel| kernel.stats().tasks);
    let time = |tier| if let TaskTier::Native { compile_time, .. } = tier { Some(compile_time) } else { None };
    tasks.filter_map(|task| time(task.tier)).sum()
}

type Reading = fn(&Engine) -> Duration;

/// The engine times its own compilations, which leaves out the runs that set them off.
const STAGES: [(&str, Reading); 4] = [
    ("parse", |engine| engine.front_end_times().parsing),
    ("stage", |engine| engine.front_end_times().staging),
    ("bytecode", |engine| engine.loaded_kernels().map(|kernel| kernel.stats().compile_time).sum()),
    ("native", to_native),
];

fn compile_time(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compile");
    for workload in Workload::all() {
        for (name, time) in STAGES {
            group.bench_function(BenchmarkId::new(&workload.name, name), |bencher| {
                bencher.iter_custom(|rounds| (0..rounds).map(|_| time(&workload.started(Tier::Jit))).sum());
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = tiers, untuned, arrays, overhead, from_rust, compile_time, growth::growth, hosting::hosting
}
criterion_main!(benches);
