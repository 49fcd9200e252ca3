//! Each program under `tests/programs` must print exactly the `.out` file beside it, however its kernels run.
//!
//! A program is one test for each way of running it, such as `programs::core/casts::native_avx2`.

#[expect(dead_code, reason = "the suite uses the rest")]
#[path = "suite/harness.rs"]
mod harness;

use std::path::Path;

use fajin::{Options, Tier};
use libtest_mimic::{Arguments, Failed, Trial};

use crate::harness::{ISAS, can_use, options, programs_in, run, stressed};

/// Each with its name. The stressed ones run in tiny chunks on several threads.
fn ways() -> Vec<(String, Options)> {
    let mut ways = vec![
        ("default".into(), Options::default()),
        ("interpreted".into(), options(Tier::Interpreter, 1)),
        ("stressed_interpreted".into(), stressed(Tier::Interpreter)),
        ("stressed_promoted".into(), stressed(Tier::Auto)),
    ];
    for &isa in ISAS {
        for (name, mut options) in [("native", options(Tier::Jit, 1)), ("stressed_native", stressed(Tier::Jit))] {
            options.isa = isa;
            ways.push((format!("{name}_{isa:?}").to_lowercase(), options));
        }
    }
    ways
}

fn check(path: &Path, source: &str, options: Options) -> Result<(), Failed> {
    let expected = std::fs::read_to_string(path.with_extension("out"))?;
    let run = run(options, source);
    run.result?;
    if run.output != expected {
        return Err(format!("it printed:\n{}but should print:\n{expected}", run.output).into());
    }
    Ok(())
}

fn main() {
    let (folder, mut trials) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs"), Vec::new());
    for (path, source) in programs_in(&folder) {
        let name = path.strip_prefix(&folder).unwrap().with_extension("");
        for (way, options) in ways() {
            let (path, source, is_possible) = (path.clone(), source.clone(), can_use(options.isa));
            let trial =
                Trial::test(format!("programs::{}::{way}", name.display()), move || check(&path, &source, options));
            trials.push(trial.with_ignored_flag(!is_possible));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
