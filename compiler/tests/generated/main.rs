//! Seeded random cases for one feature at a time, each against a model of its own. `tests/differential/` mixes them all.

mod arithmetic;
mod packed;
mod slicing;
mod sparse;
mod stopping;
mod tape;
mod views;

use fajin_jit::Isa;
use fajin_vm::storage::{NodeId, ScalarField, TreePlan};
use fajin_vm::{Config, Observer, OutOfRange, Runtime, ScalarType, Tier, Tuning};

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
fn for_seeds(count: u64, mut check: impl FnMut(u64, &mut Runtime)) {
    let factor: u64 = std::env::var("FAJIN_SEED_FACTOR").map_or(1, |factor| factor.parse().unwrap());
    let mut runtimes = runtimes();
    let turns = runtimes.len();
    (0..count * factor).for_each(|seed| check(seed, &mut runtimes[seed as usize % turns]));
}
