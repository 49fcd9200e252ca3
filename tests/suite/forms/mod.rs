//! Which loops get the lanes, and which other forms promotion may choose from.

use fajin::Tier;
use fajin_vm::bytecode::{Form, VerifiedTask};

use crate::harness::{interpret, options, run};

#[test]
fn each_loop_starts_in_the_form_that_suits_it() {
    let run = interpret(include_str!("loops.py"));
    run.result.unwrap();
    let describe = |task: &std::sync::Arc<VerifiedTask>| {
        let others = task
            .parallel()
            .iter()
            .flat_map(|it| &it.forms.all)
            .filter(|&&form| form != task.form())
            .map(|form| form.name())
            .collect::<Vec<_>>();
        let threads = if task.parallel().is_some() { "parallel" } else { "serial" };
        format!(
            "{threads}, {}{}{}",
            task.form().name(),
            if others.is_empty() { "" } else { "; or " },
            others.join(", ")
        )
    };
    let lines = run.engine.loaded_kernels().map(|kernel| {
        let longest = kernel.bytecode().tasks().iter().max_by_key(|task| task.insts().len()).unwrap();
        format!("{}: {}\n", kernel.name(), describe(longest))
    });
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn a_loop_whose_lanes_idle_is_promoted_without_them() {
    let source = "
import taichi as ti
ti.init()
@ti.kernel
def one_long_row_in_each_batch() -> int:
    total = 0
    for i in range(64):
        x = i
        for _ in range(4000 if i % 16 == 0 else 1):
            x = x * 5 % 1001
        total += x
    return total
";
    let mut run = run(options(Tier::Auto, 1), source);
    let kernel = run.engine.kernel("one_long_row_in_each_batch").unwrap();
    run.engine.call(kernel, ()).unwrap();
    let loaded = run.engine.loaded_kernels().next().unwrap();
    assert!(loaded.stats().tasks[1].active_lanes.is_some_and(|share| (0.06..0.07).contains(&share)));
    while fajin_jit::for_host().is_ok() && loaded.machine_code().nth(1).unwrap().is_none() {
        std::thread::yield_now();
    }
    assert!(loaded.running_task(1).form() == Form::Scalar || fajin_jit::for_host().is_err());
}

#[test]
fn an_argument_that_stays_the_same_is_compiled_in_until_it_changes() {
    let source = "
import taichi as ti
ti.init()
@ti.kernel
def remainders(divisor: int, frame: int) -> int:
    total = 0
    for i in range(100_000):
        total += (i + frame) % divisor
    return total
";
    let mut run = run(options(Tier::Auto, 1), source);
    let kernel = run.engine.kernel("remainders").unwrap();
    let mut frames = 0..;
    let mut is_specialised_after = |divisor: i32| {
        let frame = frames.next().unwrap();
        let total: i32 = run.engine.call(kernel, (divisor, frame)).unwrap().get().unwrap();
        assert_eq!(total, (0..100_000).map(|i| (i + frame) % divisor).sum::<i32>());
        run.engine.loaded_kernels().next().unwrap().is_specialised()
    };
    for divisor in [7, 12].into_iter().filter(|_| fajin_jit::for_host().is_ok()) {
        assert!(!is_specialised_after(divisor));
        while !is_specialised_after(divisor) {}
        assert!((0..3).all(|_| is_specialised_after(divisor)));
    }
}
