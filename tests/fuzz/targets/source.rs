//! Any text, through evaluation, staging and both tiers. Its error must render too.
//!
//! Bytes that are not text choose one of the programs of `blocks`, which is printed if the variable `SHOW` is set.

#![no_main]

mod blocks;
mod sandbox;

use arbitrary::Unstructured;
use fajin::Tier;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let tier = if bytes.len().is_multiple_of(2) { Tier::Interpreter } else { Tier::Jit };
    if let Ok(source) = str::from_utf8(bytes) {
        if let Err(error) = sandbox::engine(tier).run_source("program.py", source) {
            _ = (error.to_string(), error.position());
        }
    } else if let Ok(program) = blocks::program(&mut Unstructured::new(bytes)) {
        if std::env::var_os("SHOW").is_some() {
            println!("{program}");
        }
        // Its loops are short, and any error is a finding.
        let mut engine = sandbox::engine(tier);
        engine.set_deadline(None).unwrap();
        engine.run_source("program.py", &program).unwrap_or_else(|error| panic!("{error}\n{program}"));
    }
});
