//! A loop that gets hot moves to native code in the middle of its one launch, and no bit of its result changes.

use fajin::Tier;
use fajin::internals::{TaskStats, TaskTier, Tuning};

use crate::harness::{Run, has_jit, options, run};

/// A float reduction, whose bits would show any change in the order of its terms.
const PARALLEL: &str = "
import taichi as ti
ti.init()
@ti.kernel
def total(count: ti.i32) -> ti.f32:
    result = 0.0
    for i in range(count):
        result += ti.sin(0.37 * i) * ti.sqrt(i)
    return result
print(total(COUNT))
";

/// A chaotic map, which would magnify any difference in the state that is handed over.
const SERIAL: &str = "
import taichi as ti
ti.init()
@ti.kernel
def orbit(count: ti.i32) -> tuple[ti.f32, ti.i32]:
    x, crossings = 0.3, 0
    ti.loop_config(serialize=True)
    for i in range(count):
        x = 3.9 * x * (1.0 - x)
        crossings += i if x > 0.5 else -1
    return x, crossings
print(orbit(COUNT))
";

fn launch(source: &str, count: u32, tier: Tier, threads: usize, tuning: Tuning) -> Run {
    let mut options = options(tier, threads);
    options.tuning = tuning;
    let run = run(options, &source.replace("COUNT", &count.to_string()));
    run.result.as_ref().unwrap();
    run
}

/// The task that did the most work in the interpreter.
fn main_loop(run: &Run) -> TaskStats {
    let stats = run.engine.loaded_kernels().next().unwrap().stats();
    assert_eq!(stats.launches, 1);
    stats.tasks.into_iter().max_by_key(|task| task.interpreted_work).unwrap()
}

fn check_promoted_in_mid_launch(source: &str, is_parallel: bool) {
    let interpreted = launch(source, 200_000, Tier::Interpreter, 1, Tuning::default());
    for threads in [1, 3] {
        let promoted =
            launch(source, 200_000, Tier::Auto, threads, Tuning { instant_promotion: true, ..Tuning::default() });
        assert_eq!(promoted.output, interpreted.output);
        let task = main_loop(&promoted);
        assert!(task.parallel == is_parallel && matches!(task.tier, TaskTier::Native { .. }), "{task:?}");
        assert!((1..main_loop(&interpreted).interpreted_work).contains(&task.interpreted_work), "{task:?}");
    }
    // Left to itself it is promoted at a moment that nobody can predict.
    assert_eq!(launch(source, 200_000, Tier::Auto, 2, Tuning::default()).output, interpreted.output);
}

#[test]
fn a_parallel_loop_is_promoted_at_a_chunk_boundary() {
    if has_jit() {
        check_promoted_in_mid_launch(PARALLEL, true);
    }
}

#[test]
fn a_serial_loop_is_promoted_at_its_back_edge() {
    if has_jit() {
        check_promoted_in_mid_launch(SERIAL, false);
    }
}

#[test]
fn a_cold_kernel_is_never_compiled() {
    for source in [PARALLEL, SERIAL] {
        let run = launch(source, 20, Tier::Auto, 1, Tuning::default());
        let stats = run.engine.loaded_kernels().next().unwrap().stats();
        assert!(stats.tasks.iter().all(|task| task.tier == TaskTier::Interpreted), "{stats:?}");
    }
}
