//! Any text, through evaluation, staging and both tiers. Its error must render too.

#![no_main]

mod sandbox;

use fajin::Tier;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let tier = if source.len().is_multiple_of(2) { Tier::Interpreter } else { Tier::Jit };
    if let Err(error) = sandbox::engine(tier).run_source("program.py", source) {
        _ = (error.to_string(), error.position());
    }
});
