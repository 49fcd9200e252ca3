//! Criterion benchmarks over the programs in `workloads/`, each of which defines `setup()` and `step()`,
//! and over `untuned/`, `bulk.py`, `numpy_programs.py`, `arrays.py` and `overhead.py`. See docs/profiling.md.

mod growth;
mod hosting;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use criterion::{BenchmarkId, Criterion};
use fajin::internals::TaskTier;
use fajin::{Engine, Tier};
use fajin_bench::{Workload, or_exit};

const TIERS: [Tier; 2] = [Tier::Interpreter, Tier::Jit];

/// Those that time the chosen workloads.
const OF_WORKLOADS: &[fn(&mut Criterion)] = &[steps, compile_time];

/// Those with programs of their own, which are left out when one file is chosen.
#[rustfmt::skip]
const OTHERS: &[fn(&mut Criterion)] = &[
    untuned,
    arrays,
    overhead,
    from_rust,
    growth::growth,
    hosting::hosting,
];

fn main() -> ExitCode {
    let (warm_up, measurement) = (Duration::from_millis(300), Duration::from_secs(1));
    let criterion = Criterion::default().sample_size(20).warm_up_time(warm_up).measurement_time(measurement);
    let others = if chosen_path().is_dir() { OTHERS } else { &[] };
    fajin_bench::run(criterion, |criterion| OF_WORKLOADS.iter().chain(others).for_each(|add| add(criterion)))
}

/// A workload, or a folder of them.
fn chosen_path() -> PathBuf {
    let ours = || Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads");
    env::var_os("FAJIN_WORKLOADS").map_or_else(ours, PathBuf::from)
}

/// With their names.
fn workloads() -> Vec<(String, Workload)> {
    let mut paths = vec![chosen_path()];
    if paths[0].is_dir() {
        paths = or_exit(fs::read_dir(&paths[0])).map(|entry| or_exit(entry).path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "py"));
        paths.sort();
    }
    let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into();
    paths.iter().map(|path| (name(path), Workload::file(path))).collect()
}

fn steps(criterion: &mut Criterion) {
    for (name, workload) in workloads() {
        workload.named(format!("step/{name}")).tiers(TIERS).bench(criterion);
    }
}

/// Each `case_` function of these sets itself up, and returns the work to time.
const CASES: [(&str, &str); 6] = [
    ("untuned", include_str!("untuned/everyday.py")),
    ("untuned", include_str!("untuned/fields_of_work.py")),
    ("untuned", include_str!("untuned/classics.py")),
    ("untuned", include_str!("untuned/exercises.py")),
    ("bulk", include_str!("bulk.py")),
    ("bulk", include_str!("numpy_programs.py")),
];

/// On the tier that users have, since promotion chooses a loop's form.
fn untuned(criterion: &mut Criterion) {
    for (group, source) in CASES {
        for name in source.lines().filter_map(|line| line.strip_prefix("def case_")?.strip_suffix("():")) {
            let workload = Workload::source(group, source).setup(&format!("work = case_{name}()")).entry("work");
            workload.named(format!("{group}/{name}")).tiers([Tier::Auto]).bench(criterion);
        }
    }
}

fn functions(criterion: &mut Criterion, group: &str, source: &str, functions: &[&str]) {
    for function in functions {
        let workload = Workload::source(group, source).entry(function);
        workload.named(format!("{group}/{function}")).tiers(TIERS).bench(criterion);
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
    let case = |name| {
        Workload::source("overhead", include_str!("overhead.py")).named(format!("from_rust/{name}")).tiers([Tier::Jit])
    };
    let empty = case("empty").driver(|engine| {
        let empty = engine.kernel("empty")?;
        Ok(move |engine: &mut Engine| engine.call(empty, ()).map(drop))
    });
    let scalars = case("scalars").driver(|engine| {
        let put = engine.kernel("put")?;
        Ok(move |engine: &mut Engine| engine.call(put, (3, 0.5)).map(drop))
    });
    let slice = case("slice").driver(|engine| {
        let (halve, mut samples) = (engine.kernel("halve")?, [0f32; 16]);
        Ok(move |engine: &mut Engine| engine.call(halve, (&mut samples,)).map(drop))
    });
    [empty, scalars, slice].iter().for_each(|workload| workload.bench(criterion));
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

/// The time of one stage, summed over so many starts.
fn compile(workload: &Workload, time: Reading, starts: u64) -> Duration {
    (0..starts).map(|_| time(or_exit(workload.start(Tier::Jit)).engine())).sum()
}

fn compile_time(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compile");
    for (name, workload) in workloads() {
        for (stage, time) in STAGES {
            group.bench_function(BenchmarkId::new(&name, stage), |bencher| {
                bencher.iter_custom(|starts| compile(&workload, time, starts));
            });
        }
    }
}
