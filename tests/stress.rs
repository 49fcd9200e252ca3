//! Long and unfriendly lives of engines. Memory and threads are counted for the whole process, so this file has one test.
//!
//! `FAJIN_STRESS=100 cargo test --release --test stress` makes it a hundred times as long.

use std::time::{Duration, Instant};

use fajin::{Console, Engine, Options};

const GAME: &str = "
import taichi as ti
score, heat = ti.field(ti.i32, ()), ti.field(ti.f32, 4096)

def build():
    global rock, trails, blocks
    rock, trails, builder = ti.field(ti.i32), ti.field(ti.i32), ti.FieldsBuilder()
    blocks = builder.pointer(ti.i, 64)
    blocks.bitmasked(ti.i, 64).place(rock)
    blocks.dynamic(ti.j, 512, chunk_size=8).place(trails)
    builder.finalize()
build()

@ti.kernel
def step() -> ti.i32:
    score[None] += 1
    return score[None] * VERSION

class Chunk:
    def __init__(self):
        self.cells, self.array, self.itself = ti.field(ti.f32, 64), ti.ndarray(ti.f32, 64), lambda: self
chunks = []
def stream():
    chunks[:] = chunks[-3:] + [Chunk()]
    return len(chunks)

@ti.kernel
def burn():
    for i in heat:
        for j in range(100):
            heat[i] += ti.sin(heat[i] + j * VERSION)

@ti.kernel
def churn():
    for n in range(20000):
        rock[n * 37 % 4096] += 1
        trails[n * 11 % 64].append(n)
        if n % 50 == 0:
            ti.deactivate(blocks, n * 7 % 64)

@ti.kernel
def refill() -> ti.i32:
    for block in range(64):
        ti.deactivate(blocks, block)
    for n in range(4096):
        rock[n] += 1
        trails[n % 64].append(1)
    total = 0
    for n in rock:
        total += rock[n]
    for block, n in trails:
        total += trails[block, n]
    return total
";

fn engine(max_memory: Option<u64>) -> Engine {
    let mut options = Options::default();
    (options.threads, options.max_memory) = (4.try_into().ok(), max_memory);
    Engine::new(options, Console)
}

fn load(engine: &mut Engine, version: usize) -> fajin::Result<()> {
    engine.load("game.py", &GAME.replace("VERSION", &version.to_string()))
}

fn call(engine: &mut Engine, name: &str) -> fajin::Result<Option<usize>> {
    let kernel = engine.kernel(name)?;
    Ok(engine.call(kernel, ())?.get().ok())
}

/// Resident KiB, threads and mappings.
fn footprint() -> [usize; 3] {
    let read = |name| std::fs::read_to_string(format!("/proc/self/{name}")).unwrap();
    let status = read("status");
    let figure = |name| status.split_whitespace().skip_while(|word| *word != name).nth(1).unwrap().parse().unwrap();
    [figure("VmRSS:"), figure("Threads:"), read("maps").lines().count()]
}

/// The first half fills the caches, which are bounded.
#[track_caller]
fn stays_flat(rounds: usize, mut round: impl FnMut(usize)) {
    let [half, end] = [1..rounds / 2, rounds / 2..rounds].map(|numbers| {
        numbers.for_each(&mut round);
        // The kernel lists a thread for a moment after it has been joined.
        std::thread::sleep(Duration::from_millis(100));
        if cfg!(target_os = "linux") { footprint() } else { [0; 3] }
    });
    println!("{rounds} rounds: {half:?}, then {end:?}");
    assert!(end[0] < half[0] + 4096 && end[1] <= half[1] && end[2] < half[2] + 32);
}

fn reloads(rounds: usize) {
    let mut engine = engine(None);
    stays_flat(rounds, |number| {
        let version = number % 100;
        load(&mut engine, version).unwrap();
        assert_eq!(call(&mut engine, "step").unwrap(), Some(number * version));
        assert_eq!(call(&mut engine, "stream").unwrap(), Some(number.min(4)));
    });
}

/// Each version is new to the JIT, which is still at work on it when the launch is cut short.
fn engines_cut_short(rounds: usize) {
    stays_flat(rounds, |number| {
        let mut engine = engine(None);
        load(&mut engine, number).unwrap();
        let (burn, heat) = (engine.kernel("burn").unwrap(), engine.field("heat").unwrap());
        engine.set_deadline(Some(Instant::now() + Duration::from_micros(number as u64 * 997 % 3000))).unwrap();
        if let Err(error) = engine.call(burn, ()) {
            assert_eq!(error.class(), "TimeoutError");
        }
        engine.set_deadline(None).unwrap();
        match number % 3 {
            0 => engine.destroy(heat).unwrap(),
            1 => load(&mut engine, number + 1).unwrap(),
            _ => return,
        }
        assert_eq!(call(&mut engine, "refill").unwrap(), Some(2 * 4096));
    });
}

fn threads_race_on_one_tree(rounds: usize) {
    let mut engine = engine(None);
    load(&mut engine, 1).unwrap();
    for _ in 0..rounds {
        call(&mut engine, "churn").unwrap();
        assert_eq!(call(&mut engine, "refill").unwrap(), Some(2 * 4096));
    }
}

/// A cap that rises a little at a time refuses each allocation of a run in turn.
fn allocation_fails_at_each_point(step: u64) {
    let (mut cap, mut refusals) = (0, 0);
    loop {
        let mut engine = engine(Some(cap));
        match load(&mut engine, 1).and_then(|()| call(&mut engine, "step")).and_then(|_| call(&mut engine, "refill")) {
            Ok(total) => break assert_eq!((total, refusals > 5), (Some(2 * 4096), true)),
            Err(error) => assert!(error.message().contains("memory cap"), "{error}"),
        }
        engine.reload("other.py", "def answer(): return 42", fajin::Discard::Everything).unwrap();
        assert_eq!(call(&mut engine, "answer").unwrap(), Some(42));
        (cap, refusals) = (cap + step, refusals + 1);
    }
}

#[test]
fn engines_survive() {
    let scale: usize = std::env::var("FAJIN_STRESS").map_or(1, |scale| scale.parse().unwrap());
    reloads(1000 * scale);
    engines_cut_short(100 * scale);
    threads_race_on_one_tree(10 * scale);
    allocation_fails_at_each_point(4096_u64.div_ceil(scale as u64));
}
