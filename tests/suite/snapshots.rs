//! What fajin shows its users. `cargo insta review` accepts a change.

use std::fmt::Write;
use std::path::Path;

use fajin::Tier;

use crate::harness::{interpret, on_each_isa, options, programs_in, run};

fn name(folder: &str, path: &Path) -> String {
    format!("{folder}_{}", path.file_stem().unwrap().display())
}

/// A file has a prelude and then cases, each starting at a `# case:` line and run after the prelude alone.
#[test]
fn diagnostics() {
    for (path, source) in programs_in("tests/diagnostics") {
        let mut parts = source.split("# case: ");
        let prelude = parts.next().unwrap();
        let mut shown = String::new();
        for case in parts {
            let (title, code) = case.split_once('\n').unwrap();
            let error = interpret(&format!("{prelude}{}\n", code.trim_end())).result.expect_err(title);
            writeln!(shown, "## {title}\n{error}\n").unwrap();
        }
        insta::assert_snapshot!(name("diagnostics", &path), shown);
    }
}

#[test]
fn bytecode() {
    for (path, source) in programs_in("tests/bytecode") {
        let run = interpret(&source);
        run.result.unwrap();
        let kernels =
            run.engine.loaded_kernels().map(|kernel| format!("kernel {}\n{}\n", kernel.name(), kernel.bytecode()));
        insta::assert_snapshot!(name("bytecode", &path), kernels.collect::<String>());
    }
}

#[test]
fn steps_and_graphs() {
    let run = interpret(include_str!("../bytecode/calls.py"));
    run.result.unwrap();
    let show = |(name, text)| format!("kernel {name}\n{text}\n");
    insta::assert_snapshot!("steps_calls", run.engine.list_steps().map(show).collect::<String>());
    insta::assert_snapshot!("graph_calls", run.engine.list_graphs().map(show).collect::<String>());
}

#[test]
fn an_index_out_of_range_warns_once_for_each_line_on_every_tier() {
    let source = "\
import taichi as ti
ti.init()
grid = ti.field(ti.i32, shape=(3, 21))

@ti.func
def right_of(i, j):
    return grid[i, j + 1]

@ti.kernel
def stray(row: ti.i32):
    for j in range(21):
        grid[0, j] = right_of(1, j)
    grid[row, 4] = 1

for _ in range(2):
    stray(-1)
    print(grid[3, 0])
";
    let interpreted = interpret(source);
    assert_eq!(interpreted.output, "0\n0\n");
    insta::assert_snapshot!("out_of_range", interpreted.warnings);
    for options in on_each_isa(options(Tier::Jit, 1)) {
        assert_eq!(run(options, source).warnings, interpreted.warnings);
    }
}

#[test]
fn a_stray_index_into_a_variable_and_a_missing_return_warn_once_on_every_tier() {
    let source = "\
import taichi as ti
ti.init()

@ti.func
def sign(n):
    if n > 0:
        return 1
    elif n < 0:
        return -1

@ti.func
def parity(n):
    if n % 2 == 0:
        return 0
    else:
        return 1

@ti.kernel
def total() -> ti.i32:
    sum = 0
    for i in range(1000):
        weights = ti.Vector([10, 20, 30])
        sum += weights[i] + sign(i) + parity(i)
    return sum

print(total(), total())
";
    let interpreted = interpret(source);
    assert_eq!(interpreted.output, "1559 1559\n");
    insta::assert_snapshot!("defined_mistakes", interpreted.warnings);
    for options in on_each_isa(options(Tier::Jit, 1)) {
        assert_eq!(run(options, source).warnings, interpreted.warnings);
    }
}

#[test]
fn lost_precision_and_frozen_results_warn_once_and_only_where_they_may_be_mistakes() {
    let source = "\
import math, random, time
import taichi as ti
ti.init()
x, wide = ti.field(ti.f32, shape=4), ti.field(ti.f64, shape=4)
counts, pixels = ti.field(ti.i32, shape=4), ti.field(ti.u8, shape=4)

def step():
    return 0.25

def doubled(t):
    return 2 * t

def shaken(t):
    return t + random.uniform(0, 1)

@ti.kernel
def doubtful(unused: ti.template()):
    total, narrow = 0, 0.0
    for i in x:
        total += x[i]
        narrow = wide[i]
        counts[i] = 0.5
        x[i] = step()
        x[i] = shaken(x[i])
        x[i] = time.time()

@ti.kernel
def ordinary():
    total = 0.0
    for i in x:
        total += counts[i]
        counts[i], pixels[i], x[i] = 0.0, i + 1, ti.f64(0.1)
        counts[i] = ti.i64(i)
        x[i] = doubled(x[i]) + math.sqrt(2) + ti.static(step() + random.random())

doubtful(1)
doubtful(2)
ordinary()
";
    let run = interpret(source);
    run.result.unwrap();
    insta::assert_snapshot!("doubtful_staging", run.warnings);
}

#[test]
fn the_wind_tunnel_draws_a_wake() {
    let mut options = options(Tier::Auto, 2);
    options.arguments = vec!["120".into()];
    let run = run(options, include_str!("../../examples/wind_tunnel.py"));
    run.result.unwrap();
    insta::assert_snapshot!("wind_tunnel", run.warnings + &run.output);
}

#[test]
fn the_trick_shot_finds_the_cup() {
    let run = run(options(Tier::Auto, 2), include_str!("../../examples/trick_shot.py"));
    run.result.unwrap();
    insta::assert_snapshot!("trick_shot", run.warnings + &run.output);
}

#[test]
fn a_write_that_may_spoil_a_gradient_warns_once() {
    let source = "\
import taichi as ti
ti.init()
x = ti.field(ti.f32, shape=4, needs_grad=True)
y = ti.field(ti.f32, shape=4, needs_grad=True)

@ti.kernel
def clip(source: ti.template(), target: ti.template()):
    for i in source:
        target[i] = source[i] * source[i]
        if i > 9:
            source[i] = 0.0

clip.grad(x, y)
clip.grad(y, x)
";
    let run = interpret(source);
    run.result.unwrap();
    insta::assert_snapshot!("doubtful_overwrite", run.warnings);
}
