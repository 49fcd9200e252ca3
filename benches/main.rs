//! Criterion benchmarks over the programs in `workloads/`, each of which defines `setup()` and `step()`,
//! and over `arrays.py`.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use fajin::internals::TaskTier;
use fajin::{Engine, Host, Options, Tier};

struct Console;

impl Host for Console {
    fn print(&mut self, text: &str) -> io::Result<()> {
        self.print_error(text)
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        io::Write::write_all(&mut io::stderr(), text.as_bytes())
    }
}

const TIERS: [(&str, Tier); 2] = [("interp", Tier::Interpreter), ("jit", Tier::Jit)];

/// An engine on one thread that has run the program's module scope.
fn loaded(name: &str, source: &str, tier: Tier) -> Engine {
    let mut options = Options::default();
    (options.tier, options.threads) = (tier, Some(NonZeroUsize::MIN));
    let mut engine = Engine::new(options, Console);
    engine.run_source(name, source).unwrap();
    engine
}

struct Workload {
    name: String,
    source: String,
}

impl Workload {
    fn all() -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads");
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        let read = |path: &Path| Self {
            name: path.file_stem().unwrap().to_string_lossy().into(),
            source: fs::read_to_string(path).unwrap(),
        };
        paths.iter().map(|path| read(path)).collect()
    }

    /// An engine after the workload's first step.
    fn started(&self, tier: Tier) -> Engine {
        let mut engine = loaded(&self.name, &self.source, tier);
        engine.call("setup").unwrap();
        engine.call("step").unwrap();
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
                bencher.iter(|| engine.call("step").unwrap());
            });
        }
    }
}

fn arrays(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("arrays");
    for (name, tier) in TIERS {
        let mut engine = loaded("arrays.py", include_str!("arrays.py"), tier);
        for holder in ["field", "ndarray", "transposed_view"] {
            group.bench_function(BenchmarkId::new(holder, name), |bencher| {
                bencher.iter(|| engine.call(holder).unwrap())
            });
        }
    }
}

/// The engine times its own compilations, which leaves out the runs that set them off.
fn compile_time(criterion: &mut Criterion) {
    let to_bytecode: fn(&Engine) -> Duration =
        |engine| engine.kernels().map(|kernel| kernel.stats().compile_time).sum();
    let to_native: fn(&Engine) -> Duration = |engine| {
        let tasks = engine.kernels().flat_map(|kernel| kernel.stats().tasks);
        tasks
            .filter_map(
                |task| if let TaskTier::Native { compile_time, .. } = task.tier { Some(compile_time) } else { None },
            )
            .sum()
    };
    let mut group = criterion.benchmark_group("compile");
    for workload in Workload::all() {
        for (name, time) in [("bytecode", to_bytecode), ("native", to_native)] {
            group.bench_function(BenchmarkId::new(&workload.name, name), |bencher| {
                bencher.iter_custom(|rounds| (0..rounds).map(|_| time(&workload.started(Tier::Jit))).sum());
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = tiers, arrays, compile_time
}
criterion_main!(benches);
