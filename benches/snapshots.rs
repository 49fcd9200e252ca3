//! Snapshots in memory against a `memcpy` of the live bytes, and the checksum. See docs/snapshots.md.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fajin::{Console, Engine, Options, Snapshot};

const DENSE: &str = "
import taichi as ti
position, velocity = ti.Vector.field(3, ti.f32, 100_000), ti.Vector.field(3, ti.f32, 100_000)
heat = ti.field(ti.f32, (1024, 1024))
position.fill(1), velocity.fill(2), heat.fill(3)
";

/// A slab of terrain, of 8,192 blocks. `stream` moves it on by one row of them.
const SPARSE: &str = "
import taichi as ti
voxels, start = ti.field(ti.VOXEL), ti.field(ti.i32, ())
blocks = ti.root.pointer(ti.ijk, (128, 16, 64))
blocks.dense(ti.ijk, 8).place(voxels)

@ti.kernel
def stream():
    for j, k in ti.ndrange(16, 64):
        ti.deactivate(blocks, [start[None], j, k])
    start[None] += 1
    for i, j, k in ti.ndrange((8 * start[None], 8 * start[None] + 512), 16, 512):
        voxels[i, j + 8 * (k // 64), k] = 1 + (i + k) % 7

stream()
";

fn saved(engine: &mut Engine) -> Snapshot {
    let mut snapshot = Snapshot::default();
    engine.save(&mut snapshot).unwrap();
    snapshot
}

fn snapshots(criterion: &mut Criterion) {
    let sparse = |voxel| SPARSE.replace("VOXEL", voxel);
    for (name, source) in [("dense", DENSE.into()), ("sparse_f32", sparse("f32")), ("sparse_u8", sparse("u8"))] {
        let mut engine = Engine::new(Options::default(), Console);
        engine.load("state.py", &source).unwrap();
        let mut snapshot = saved(&mut engine);
        let live: u64 = engine.trees().map(|(_, usage)| usage.live_bytes).sum();
        let (from, mut to) = (vec![1u8; live as usize], vec![2u8; live as usize]);

        let mut group = criterion.benchmark_group(format!("snapshots/{name}"));
        group.throughput(Throughput::Bytes(live));
        group.bench_function("memcpy", |bencher| bencher.iter(|| black_box(&mut to).copy_from_slice(black_box(&from))));
        group.bench_function("save", |bencher| bencher.iter(|| engine.save(&mut snapshot).unwrap()));
        group.bench_function("restore", |bencher| bencher.iter(|| engine.restore(&snapshot).unwrap()));
        group.bench_function("checksum", |bencher| bencher.iter(|| engine.checksum().unwrap()));
        if let Ok(stream) = engine.kernel("stream") {
            engine.call(stream, ()).unwrap();
            let both = [snapshot, saved(&mut engine)];
            let mut in_turn = both.iter().cycle();
            group.bench_function("restore_streamed", |bencher| {
                bencher.iter(|| engine.restore(in_turn.next().unwrap()).unwrap());
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = snapshots
}
criterion_main!(benches);
