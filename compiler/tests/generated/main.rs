//! Seeded random kernels with divergent control flow, compiled, run, and compared with a direct evaluation.

mod arithmetic;
mod model;
mod sparse;
mod stage;
mod tape;
mod tree;
mod views;

use fajin_jit::Isa;
use fajin_vm::storage::{NodeId, ScalarField, TreePlan};
use fajin_vm::{Arguments, Config, Observer, OutOfRange, Runtime, Scalar, ScalarType, Tier, Tuning};
use tree::{COLUMNS, Kernel};

#[derive(Default)]
struct Printed(Vec<i32>);

impl Observer for Printed {
    fn print(&mut self, _: u32, words: &[u64]) {
        self.0.push(words[0] as i32);
    }

    fn out_of_range(&mut self, _: &OutOfRange) {}
}

fn field(nodes: &[&[(usize, i64)]]) -> ScalarField {
    let mut plan = TreePlan::default();
    let node = nodes.iter().fold(NodeId::ROOT, |node, axes| plan.dense(node, axes).unwrap());
    let leaf = plan.place(node, ScalarType::I32, &[]).unwrap();
    plan.allocate().unwrap().field(leaf)
}

fn cells(field: &ScalarField) -> Vec<i32> {
    let (rows, columns) = (i64::from(field.shape()[0]), i64::from(field.shape()[1]));
    (0..rows * columns).map(|n| field.get(&[n / columns, n % columns]).unwrap().to_int() as i32).collect()
}

fn check(seed: u64, runtime: &mut Runtime) {
    let kernel = Kernel::generate(seed);
    let (rows, columns) = (i64::from(kernel.rows), i64::from(kernel.columns));
    let output = field(&[&[(0, rows), (1, columns)]]);
    let bins = field(&[&[(0, 1), (1, COLUMNS.into())]]);
    let table = if seed % 7 < 4 {
        field(&[&[(0, 12), (1, COLUMNS.into())]])
    } else {
        field(&[&[(0, 4), (1, 5)], &[(0, 3), (1, 8)]])
    };
    for (row, column) in (0..12).flat_map(|row| (0..COLUMNS).map(move |column| (row, column))) {
        table
            .set(&[row.into(), column.into()], Scalar::from_int(ScalarType::I32, model::table(row, column).into()))
            .unwrap();
    }

    let staged = stage::stage(&kernel, &stage::Targets { output: &output, bins: &bins, table: &table });
    let bytecode =
        fajin_compiler::compile(&staged.program).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{kernel:#?}"));
    let loaded = fajin_vm::LoadedKernel::new("generated", bytecode, Default::default());
    let mut printed = Printed::default();
    let arguments = [kernel.argument, kernel.rows].map(|value| Scalar::from_int(ScalarType::I32, value.into()));
    runtime.launch(&loaded, Arguments { scalars: &arguments, trees: &staged.trees, views: &[] }, &mut printed).unwrap();

    let total = runtime.results(&loaded).next().unwrap().to_int() as i32;
    let seen = model::Outcome { output: cells(&output), bins: cells(&bins), total, printed: printed.0 };
    assert!(
        seen == model::run(&kernel),
        "seed {seed}: {kernel:?}\n{}\n{seen:?}\n{:?}",
        loaded.bytecode(),
        model::run(&kernel)
    );
}

/// The interpreter and each instruction set that the CPU has, alone and with small chunks on several threads.
fn runtimes() -> Vec<Runtime> {
    let is_here = |isa: &Isa| isa.check_host().inspect_err(|why| eprintln!("skipped {}: {why}", isa.name())).is_ok();
    let native = Isa::ALL.into_iter().filter(is_here).map(|isa| (Tier::Jit, isa.jit(Default::default())));
    let tiers = [(Tier::Interpreter, fajin_jit::for_host())].into_iter().chain(native);
    let runtimes = tiers.flat_map(|(tier, jit)| {
        [(1, None), (1, Some(37)), (3, Some(5))].map(|(threads, chunk)| {
            let config = Config { tier, threads, timed: false, tuning: Tuning { chunk, ..Tuning::default() } };
            Runtime::new(config, jit.clone())
        })
    });
    runtimes.collect()
}

/// Runs `count` cases, or `FAJIN_SEED_FACTOR` times as many, on the runtimes in turn.
fn for_seeds(count: u64, check: fn(u64, &mut Runtime)) {
    let factor: u64 = std::env::var("FAJIN_SEED_FACTOR").map_or(1, |factor| factor.parse().unwrap());
    let mut runtimes = runtimes();
    let turns = runtimes.len();
    (0..count * factor).for_each(|seed| check(seed, &mut runtimes[seed as usize % turns]));
}

#[test]
fn random_kernels_agree_with_the_model() {
    for_seeds(1500, check);
}
