//! The engine inside an application: calls on its buffers, its access to fields, reloads, and stopping.

mod bound;
mod calls;
mod checking;
mod fields;
mod hosts;
mod keeping;
mod matching;
mod random;
mod reload;
mod snapshots;
mod stopping;
mod structs;

use fajin::{Console, Engine, Options, Tier};

use crate::harness::{on_each_isa, options, stressed};

fn source(body: &str) -> String {
    format!("import taichi as ti{body}")
}

fn loaded_with(options: Options, body: &str) -> Engine {
    let mut engine = Engine::new(options, Console);
    engine.load("game.py", &source(body)).unwrap();
    engine
}

fn loaded(body: &str) -> Engine {
    loaded_with(options(Tier::Interpreter, 1), body)
}

fn on_each_tier(body: &str) -> impl Iterator<Item = Engine> {
    let all =
        [options(Tier::Interpreter, 1), stressed(Tier::Auto)].into_iter().chain(on_each_isa(options(Tier::Jit, 2)));
    all.map(move |options| loaded_with(options, body))
}

#[track_caller]
fn refusal<T>(outcome: fajin::Result<T>) -> String {
    let error = outcome.err().expect("it should fail");
    format!("{}: {}", error.class(), error.message())
}
