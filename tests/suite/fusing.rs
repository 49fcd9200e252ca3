//! Neighbouring loops become one where that cannot show, and pays.

use fajin::Tier;

use crate::harness::{options, run, stressed};

#[test]
fn loops_are_fused_only_where_they_may_be() {
    for options in [options(Tier::Interpreter, 1), stressed(Tier::Auto)] {
        let run = run(options, include_str!("fusing.py"));
        run.result.unwrap();
        for kernel in run.engine.loaded_kernels() {
            let loops = kernel.bytecode().tasks().iter().filter(|task| task.parallel().is_some()).count();
            assert!(kernel.name().starts_with(["", "one_", "two_", "three_"][loops]), "{} has {loops}", kernel.name());
        }
        assert_eq!(run.engine.loaded_kernels().count(), 11);
    }
}
