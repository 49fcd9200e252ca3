//! A benchmark as an application would have it in `benches/`, with `harness = false`. Its paths start at the package.

use std::process::ExitCode;

use fajin::Engine;
use fajin_bench::Workload;
use fajin_bench::criterion::Criterion;

const ORBITS: &str = "examples/orbits.py";

fn main() -> ExitCode {
    fajin_bench::run(Criterion::default(), |criterion| {
        Workload::file(ORBITS).bench(criterion);

        let on_our_own_data = Workload::file(ORBITS).named("from_rust").driver(|engine| {
            let orbit = engine.kernel("orbit")?;
            let (mut positions, mut velocities) = (vec![[1f32, 0.0]; 1024], vec![[0f32, 1.0]; 1024]);
            Ok(move |engine: &mut Engine| engine.call(orbit, (&mut positions, &mut velocities)).map(drop))
        });
        on_our_own_data.bench(criterion);
    })
}
