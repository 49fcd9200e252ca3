//! Kernels of several shapes at two lengths. Each stage should take about ten times as long on the longer one.

use criterion::{BenchmarkId, Criterion};
use fajin_bench::Workload;

use crate::{STAGES, compile};

/// The statements that are repeated, with `K` for the number of the repetition.
const SHAPES: [(&str, &[&str]); 5] = [
    ("straight", &["v = v * v + K"]),
    ("branches", &["if v > K: v = 0.5 * v + x[(i + K) % 64]"]),
    ("loops", &["for j in range(i): v = 0.5 * v + K"]),
    ("fields", &["v += fields[K][i]", "fields[K][i] = v"]),
    ("exits", &["v = v * v + K", "if v > 100 + K: continue"]),
];

fn program(statements: &[&str], length: usize) -> String {
    let repetition = |number: usize| {
        statements.iter().map(move |statement| format!("        {}\n", statement.replace('K', &number.to_string())))
    };
    let body: String = (0..length).flat_map(repetition).collect();
    format!(
        "import taichi as ti
ti.init()
x = ti.field(ti.f32, 64)
fields = [ti.field(ti.f32, 64) for _ in range({length})]
@ti.kernel
def long():
    for i in x:
        v = x[i]
{body}        x[i] = v
long()
"
    )
}

pub fn growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("growth");
    for (shape, statements) in SHAPES {
        for (stage, time) in STAGES {
            for length in [100, 1000] {
                let workload = Workload::source(shape, program(statements, length)).whole();
                group.bench_function(BenchmarkId::new(format!("{shape}/{stage}"), length), |bencher| {
                    bencher.iter_custom(|starts| compile(&workload, time, starts));
                });
            }
        }
    }
}
