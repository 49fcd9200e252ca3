//! A game's calls from Rust, each beside what it is to be compared with.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::thread;
use std::time::Instant;

use criterion::Criterion;
use fajin::{Console, Engine, Options};

#[derive(fajin::Struct, Clone)]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    life: f32,
    bounces: u16,
    kind: u8,
}

const WIND: [f32; 3] = [3.0, 0.0, 1.0];
const STEP: f32 = 1.0 / 60.0;

/// The kernel `fly`.
fn fly(particles: &mut [Particle], wind: [f32; 3], dt: f32) {
    for particle in particles {
        let air: [f32; 3] = std::array::from_fn(|axis| wind[axis] - particle.velocity[axis]);
        let drag = air.iter().map(|part| part * part).sum::<f32>().sqrt() * if particle.kind == 0 { 0.1 } else { 0.4 };
        for (axis, gravity) in [0.0, -9.8, 0.0].into_iter().enumerate() {
            particle.velocity[axis] += (air[axis] * drag + gravity) * dt;
            particle.position[axis] += particle.velocity[axis] * dt;
        }
        if particle.position[1] < 0.0 {
            particle.position[1] = -particle.position[1];
            particle.velocity[1] *= -0.8;
            particle.bounces = particle.bounces.wrapping_add(1);
        }
        particle.life -= dt;
        if particle.life < 0.0 {
            particle.life += 2.0;
            particle.position = [0.0, 10.0, 0.0];
        }
    }
}

fn loaded(threads: Option<NonZeroUsize>) -> Engine {
    let mut options = Options::default();
    options.threads = threads;
    let mut engine = Engine::new(options, Console);
    engine.load("hosting.py", include_str!("hosting.py")).unwrap();
    engine
}

fn particles(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    let particle = |_| Particle {
        position: [(); 3].map(|()| 10.0 * random.f32()),
        velocity: [(); 3].map(|()| 20.0 * random.f32() - 10.0),
        life: 2.0 * random.f32(),
        bounces: 0,
        kind: random.u8(..2),
    };
    let (start, mut group) = (Vec::from_iter((0..100_000).map(particle)), criterion.benchmark_group("particles"));
    let mut particles = start.clone();
    group.bench_function("rust", |bencher| bencher.iter(|| fly(&mut particles, black_box(WIND), black_box(STEP))));
    for (name, threads) in [("one_thread", Some(NonZeroUsize::MIN)), ("all_threads", None)] {
        let (mut engine, mut particles) = (loaded(threads), start.clone());
        let fly = engine.kernel("fly").unwrap();
        group.bench_function(name, |bencher| {
            bencher.iter(|| _ = engine.call(fly, (&mut particles, &WIND, STEP)).unwrap())
        });
    }
}

/// An iteration is one ray, so two threads should halve its time.
fn rays(criterion: &mut Criterion) {
    let (mut engine, mut group) = (loaded(None), criterion.benchmark_group("rays"));
    let cast = engine.kernel("cast").unwrap();
    let cast = engine.bind(cast, (&[0f32; 3], &[0f32; 3])).unwrap();
    let cast_some = |count: u64| {
        for ray in 0..count {
            let origin = [(ray % 128) as f32, 60.0, (ray / 128 % 128) as f32];
            black_box(cast.call((&origin, &[0.6f32, -0.64, 0.48])).unwrap());
        }
    };
    for (name, threads) in [("one_thread", 1), ("two_threads", 2)] {
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|rays| {
                let started = Instant::now();
                thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(|| cast_some(rays.div_ceil(threads)))));
                started.elapsed()
            })
        });
    }
}

fn five_buffers(criterion: &mut Criterion) {
    let (mut engine, mut group) = (loaded(None), criterion.benchmark_group("five_buffers"));
    let (mix, mut target, [a, b, c, d]) = (engine.kernel("mix").unwrap(), [0f32; 16], &[[1f32; 16]; 4]);
    engine.warm_up(mix, (&mut target, a, b, c, d)).unwrap();
    group.bench_function("call", |bencher| bencher.iter(|| _ = engine.call(mix, (&mut target, a, b, c, d)).unwrap()));
    let mix = engine.bind(mix, (&mut target, a, b, c, d)).unwrap();
    group.bench_function("bound", |bencher| bencher.iter(|| _ = mix.call((&mut target, a, b, c, d)).unwrap()));
}

pub fn hosting(criterion: &mut Criterion) {
    particles(criterion);
    rays(criterion);
    five_buffers(criterion);
}
