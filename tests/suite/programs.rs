//! Each program under `tests/programs` must print exactly the `.out` file beside it, however its kernels run.

use fajin::{Options, Tier};

use crate::harness::{on_each_isa, options, programs_in, run, stressed};

fn check(options: Options) {
    let mut failures = Vec::new();
    for (path, source) in programs_in("tests/programs") {
        let expected = std::fs::read_to_string(path.with_extension("out")).unwrap();
        let run = run(options.clone(), &source);
        let path = path.display();
        if let Err(error) = run.result {
            failures.push(format!("{path} failed:\n{error}"));
        } else if run.output != expected {
            failures.push(format!("{path} printed:\n{}but should print:\n{expected}", run.output));
        }
    }
    assert!(failures.is_empty(), "{:?}: {}", options.isa, failures.join("\n\n"));
}

#[test]
fn by_default() {
    check(Options::default());
}

#[test]
fn interpreted() {
    check(options(Tier::Interpreter, 1));
}

#[test]
fn interpreted_in_tiny_chunks_on_several_threads() {
    check(stressed(Tier::Interpreter));
}

#[test]
fn promoted_at_once_in_tiny_chunks_on_several_threads() {
    check(stressed(Tier::Auto));
}

#[test]
fn native() {
    on_each_isa(options(Tier::Jit, 1)).into_iter().for_each(check);
}

#[test]
fn native_in_tiny_chunks_on_several_threads() {
    on_each_isa(stressed(Tier::Jit)).into_iter().for_each(check);
}
