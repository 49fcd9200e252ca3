//! Lanes cannot be observed: a loop gives the result of running in order, and keeps its lanes wherever that allows.

mod generated;

use fajin::Tier;

use crate::harness::{interpret, options, run, stressed};

#[test]
fn each_loop_is_kept_in_order_no_more_than_it_must_be() {
    let run = interpret(include_str!("loops.py"));
    run.result.unwrap();
    let mut wrong = Vec::new();
    for kernel in run.engine.loaded_kernels() {
        let loops = kernel.bytecode().tasks().iter().filter(|task| task.parallel().is_some());
        let describe =
            |text: String| (text.contains("= lanes"), text.contains("in stretches"), text.contains("in order"));
        let form = match loops.map(|task| describe(task.to_string())).collect::<Vec<_>>()[..] {
            [(true, false, false)] => "lanes_",
            [(true, false, false), (false, true, false)] => "test_",
            [(true, true, false)] => "stretches_",
            [(false, true, false)] => "scalar_",
            [(false, false, true)] => "serial_",
            _ => "something else",
        };
        wrong.extend((!kernel.name().starts_with(form)).then(|| format!("{} runs as {form}", kernel.name())));
    }
    assert!(wrong.is_empty() && run.engine.loaded_kernels().count() > 30, "{wrong:#?}");
}

#[test]
fn each_thread_takes_one_long_stretch() {
    let source = "
import taichi as ti
ti.init()
run = ti.field(int, 5001)
@ti.kernel
def count_up(n: int):
    for i in range(n):
        run[i + 1] = run[i] + 1
for n in 512, 1000, 5000:
    run.fill(0)
    count_up(n)
    starts = [i for i in range(n) if run[i + 1] != run[i] + 1 or i == 0]
    assert len(starts) <= 3 and all(b - a >= 512 for a, b in zip(starts, starts[1:])), starts
";
    for options in [stressed(Tier::Interpreter), stressed(Tier::Auto), options(Tier::Auto, 3)] {
        run(options, source).result.unwrap();
    }
}
