//! `ti.linalg`: random systems against their residuals, its warnings, its deadline, and the same bits on any threads.

use std::time::{Duration, Instant};

use fajin::{Console, Engine, Options, Tier};

use crate::harness::{interpret, options, run, stressed};

pub const LARGE: &str = include_str!("large.py");

#[test]
fn random_systems_are_solved_or_refused() {
    let factor = std::env::var("FAJIN_SEED_FACTOR").map_or(1, |factor| factor.parse().unwrap());
    for seed in 0..4 * factor {
        let run = interpret(&format!("SEED = {seed}\n{}", include_str!("properties.py")));
        run.result.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn each_failure_is_warned_of_once_at_its_line() {
    let run = interpret(
        "import numpy as np, taichi as ti
from taichi.linalg import *
def pair(*values): return SparseMatrix.from_triplets((2, 2), [0, 0, 1, 1], [0, 1, 0, 1], values)
for _ in range(2):
    solver = SparseSolver()
    solver.compute(pair(1, 5, 2, 1))
    solver.solve([1, 1])
    solver.compute(pair(1, 1, 1, 1))
    solver.solve([1, 1])
    SparseCG(pair(1, 1, 1, 1), [1, -1]).solve()
    MatrixFreeCG(LinearOperator(lambda x, out: None), np.ones(2), np.zeros(2))
",
    );
    run.result.unwrap();
    insta::assert_snapshot!(run.warnings);
}

#[test]
fn a_host_without_it_says_so() {
    let mut engine = Engine::new(Options::default(), Console);
    engine
        .with_interp(|interp| {
            interp.python.libraries.retain(|library| !library.name.starts_with("taichi.linalg"));
            Ok(())
        })
        .unwrap();
    let source =
        "import taichi as ti\nfrom taichi.linalg import SparseSolver\nti.types.sparse_matrix_builder()\nSparseSolver()";
    assert_eq!(
        engine.load("program.py", source).unwrap_err().message(),
        "`linalg.SparseSolver` is not supported: fajin does not have sparse matrices without its cargo feature `linalg`"
    );
}

#[test]
fn a_deadline_ends_a_long_solve() {
    for (preparation, work) in [
        ("a = tangle(12000, 0); solver = SparseSolver(); solver.analyze_pattern(a)", "solver.factorize(a)"),
        ("a = tangle(8000, 1)", "SparseSolver(solver_type='LU').compute(a)"),
        ("a = sparse((3000, 3000), *np.indices((3000, 500)).reshape(2, -1)); b = a.transpose()", "a @ b"),
        ("a = tangle(1000, 1)", "SparseCG(a, np.random.rand(1000), max_iter=10**12, atol=0).solve()"),
    ] {
        let source = format!("{LARGE}from taichi.linalg import *\n{preparation}\ndef work():\n    while True: {work}");
        let mut run = interpret(&source);
        run.result.unwrap();
        let (function, started) = (run.engine.kernel("work").unwrap(), Instant::now());
        run.engine.set_deadline(Some(started + Duration::from_millis(200))).unwrap();
        assert_eq!(run.engine.call(function, ()).unwrap_err().message(), "the deadline has passed", "{work}");
        assert!(started.elapsed() < Duration::from_secs(3), "{work}: {:?}", started.elapsed());
    }
}

#[test]
fn a_deterministic_build_and_solve_have_the_same_bits_on_any_threads() {
    let source = "import numpy as np, taichi as ti
ti.init(deterministic=True, default_fp=ti.f64)
@ti.kernel
def fill(builder: ti.types.sparse_matrix_builder()):
    for n in range(20000):
        i, j, weight = n % 7, n % 11, ti.exp(20 * ti.sin(n))
        builder[i, j] -= weight
        builder[i, i] += 2 * weight
        builder[j, j] += weight
builder = ti.linalg.SparseMatrixBuilder(11, dtype=ti.f64)
fill(builder)
matrix, solver = builder.build(), ti.linalg.SparseSolver(ti.f64, 'LU')
solver.compute(matrix)
print(solver.info(), matrix.to_dense().tolist(), solver.solve(np.ones(11)).tolist())
";
    let printed = |options: Options| {
        let run = run(options, source);
        run.result.map(|()| run.output).unwrap()
    };
    let expected = printed(options(Tier::Interpreter, 1));
    assert!(expected.starts_with("True"));
    for options in [stressed(Tier::Interpreter), stressed(Tier::Auto), options(Tier::Auto, 4)] {
        assert_eq!(printed(options), expected);
    }
}

#[test]
fn a_solve_that_threads_share_is_right_and_has_the_same_bits() {
    let printed = |threads| {
        let run = run(options(Tier::Interpreter, threads), include_str!("grids.py"));
        run.result.map(|()| run.output).unwrap()
    };
    assert_eq!(printed(3), printed(1));
}
