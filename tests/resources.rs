//! What an engine takes from its process: allocations, threads and mappings.
//!
//! These are counted for the whole process, so this file has one test.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fajin::{Buffer, Console, Engine, Options, Snapshot, Tier};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

struct Counting;

// SAFETY: it hands each request to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        LIVE_BYTES.fetch_add(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const GAME: &str = "
import taichi as ti
vec3 = ti.math.vec3
heat, bins = ti.field(ti.f32, (128, 128)), ti.field(ti.i32, 64)
rock = ti.field(ti.f32)
ti.root.pointer(ti.ij, 16).dense(ti.ij, 8).place(rock)
rock[3, 3] = rock[90, 50] = 1

@ti.kernel
def fly(positions: ti.types.ndarray(vec3), wind: vec3, time: ti.f32) -> vec3:
    centre = vec3(0)
    for i in positions:
        positions[i] += ti.sin(wind * time + i)
        centre += positions[i]
        bins[i * 7 % 64] += 1
    return centre

@ti.kernel
def cool(field: ti.template()):
    for i, j in field:
        field[i, j] *= 0.5

@ti.data_oriented
class World:
    def __init__(self):
        self.itself, self.callback = self, lambda: self
        self.layers = [ti.ndarray(ti.f32, 4)]

    @ti.kernel
    def erode(self) -> ti.f32:
        total = self.layers[0][0]
        for i, j in rock:
            total += rock[i, j]
        return total

world = World()
";

fn engine(tier: Tier, threads: usize) -> Engine {
    engine_for(GAME, tier, threads)
}

fn engine_for(source: &str, tier: Tier, threads: usize) -> Engine {
    let mut options = Options::default();
    (options.tier, options.threads) = (tier, threads.try_into().ok());
    let mut engine = Engine::new(options, Console);
    engine.load("game.py", source).unwrap();
    engine
}

/// Gives the count of allocations after the warm-up.
fn play(engine: &mut Engine, frames: usize) -> usize {
    let [fly, cool, erode] = ["fly", "cool", "world.erode"].map(|name| engine.kernel(name).unwrap());
    let (heat, mut birds) = (engine.field("heat").unwrap(), vec![(0u64, [0f32; 3]); 20_000]);
    let far = Instant::now() + Duration::from_secs(1000);
    engine.set_deadline(Some(far)).unwrap();
    engine.warm_up(fly, (Buffer::member_mut(&mut birds, |bird| &mut bird.1), &[1f32; 3], 0.0)).unwrap();
    engine.warm_up(cool, (heat,)).unwrap();
    engine.warm_up(erode, ()).unwrap();
    // A new thread allocates as it starts.
    std::thread::sleep(Duration::from_millis(if frames > 1 { 200 } else { 0 }));

    let before = ALLOCATIONS.load(Relaxed);
    for frame in 0..frames {
        engine.set_deadline(Some(far + Duration::from_millis(frame as u64))).unwrap();
        let positions = Buffer::member_mut(&mut birds[frame..], |bird| &mut bird.1);
        let centre: [f32; 3] = engine.call(fly, (positions, &[1f32, 2.0, 3.0], frame as f32)).unwrap().get().unwrap();
        engine.slice_mut(heat).unwrap()[0] = centre[0];
        engine.call(cool, (heat,)).unwrap();
        assert_eq!(engine.slice::<f32>(heat).unwrap()[0], centre[0] / 2.0);
        assert_eq!(engine.call(erode, ()).unwrap().get::<f32>().unwrap(), 2.0);
    }
    ALLOCATIONS.load(Relaxed) - before
}

#[derive(fajin::Struct, Clone, Default)]
struct Raindrop {
    speed: [f32; 3],
    kind: u8,
}

const RAIN: &str = "
import taichi as ti
Raindrop = ti.types.struct(kind=ti.u8, speed=ti.math.vec3)
GRAVITY = ti.Vector([0, -9.8, 0])

@ti.data_oriented
class Weather:
    def __init__(self):
        self.winds, self.frame = [0.5, 0.25], 0

    @ti.kernel
    def fall(self, drops: ti.types.ndarray(Raindrop), wetness: ti.types.ndarray(ti.f32), like: Raindrop) -> ti.i32:
        for i in drops:
            drops[i].speed += ti.math.normalize(GRAVITY) * self.winds[1] + like.speed
            wetness[i] += drops[i].kind
        return drops.shape[0]

weather = Weather()

def rebuild():
    global puddle
    builder, puddle = ti.FieldsBuilder(), ti.field(ti.f32)
    builder.dense(ti.i, 8).place(puddle)
    builder.finalize().destroy()
    weather.frame += 1
";

/// Warmed up with `warm_length`, neither other lengths nor another tree's end may cost a call anything.
fn no_later_call_allocates(tier: Tier, warm_length: usize) {
    let mut engine = engine_for(RAIN, tier, 1);
    let [fall, rebuild] = ["weather.fall", "rebuild"].map(|name| engine.kernel(name).unwrap());
    let (mut drops, mut tiles, like) = (vec![Raindrop::default(); 5000], vec![(0f32, 0f32); 5000], Raindrop::default());
    macro_rules! arguments {
        ($length:expr) => {
            (&mut drops[..$length], Buffer::member_mut(&mut tiles[..$length], |tile| &mut tile.1), &like)
        };
    }
    engine.warm_up(fall, arguments!(warm_length)).unwrap();
    let bound = engine.bind(fall, arguments!(warm_length)).unwrap();
    bound.call(arguments!(warm_length)).unwrap();
    engine.call(rebuild, ()).unwrap();

    let before = ALLOCATIONS.load(Relaxed);
    for length in [0, 1, 2, 5000] {
        assert_eq!(engine.call(fall, arguments!(length)).unwrap().get::<usize>().unwrap(), length);
        assert_eq!(bound.call(arguments!(length)).unwrap().get::<usize>().unwrap(), length);
    }
    assert_eq!(ALLOCATIONS.load(Relaxed), before, "{tier:?}, warmed up with {warm_length}");
}

fn a_warm_frame_allocates_nothing() {
    for (tier, length) in [(Tier::Auto, 0), (Tier::Auto, 1), (Tier::Auto, 100), (Tier::Interpreter, 0)] {
        no_later_call_allocates(tier, length);
    }
    for (tier, threads) in [(Tier::Auto, 1), (Tier::Auto, 3), (Tier::Interpreter, 1), (Tier::Interpreter, 3)] {
        assert_eq!(play(&mut engine(tier, threads), 10), 0, "{tier:?} on {threads} threads");
    }
}

fn a_warm_rollback_allocates_nothing() {
    let hidden = "
import random
random.random()
def hiding():
    sparks = ti.Vector.field(2, ti.i32)
    ti.root.pointer(ti.i, 4).dynamic(ti.j, 64).place(sparks)
    sparks[1, 40] = [1, 2]
    return lambda: sparks
hidden, by_name = hiding(), {'mist': ti.field(ti.f32, 4, needs_grad=True)}
";
    let mut engine = engine(Tier::Interpreter, 1);
    engine.load("game.py", &format!("{GAME}{hidden}")).unwrap();
    let (rock, mut ring) = (engine.field("rock").unwrap(), <[Snapshot; 2]>::default());
    let mut roll = |column| {
        let (before, checksum) = (ALLOCATIONS.load(Relaxed), engine.checksum().unwrap());
        engine.save(&mut ring[0]).unwrap();
        engine.write_block(rock, &[40, column], &[2f32; 64]).unwrap();
        engine.save_trees(&[rock], &mut ring[1]).unwrap();
        ring.iter().rev().for_each(|snapshot| engine.restore(snapshot).unwrap());
        assert_eq!(engine.checksum().unwrap(), checksum);
        ALLOCATIONS.load(Relaxed) - before
    };
    assert!(roll(0) > 0);
    assert_eq!([roll(8), roll(16)], [0, 0]);
}

/// Threads, and mappings of code that has no file.
fn held_from_the_system() -> (usize, usize) {
    if !cfg!(target_os = "linux") {
        return (0, 0);
    }
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let code = maps.lines().filter(|line| line.contains(" r-xp ") && line.split_whitespace().count() == 5).count();
    let is_ours = |task: &std::fs::DirEntry| {
        std::fs::read_to_string(task.path().join("comm")).is_ok_and(|name| name.starts_with("fajin"))
    };
    (std::fs::read_dir("/proc/self/task").unwrap().flatten().filter(is_ours).count(), code)
}

fn dropping_an_engine_frees_its_threads_code_and_memory() {
    let before = (held_from_the_system(), LIVE_BYTES.load(Relaxed));
    for _ in 0..5 {
        let mut engine = engine(Tier::Auto, 3);
        play(&mut engine, 1);
        engine.load("game.py", GAME).unwrap();
        play(&mut engine, 1);
        assert!(held_from_the_system().0 >= 2 || !cfg!(target_os = "linux"));
    }
    // The kernel lists a thread for a moment after it has been joined.
    std::thread::sleep(Duration::from_millis(100));
    assert_eq!(held_from_the_system(), before.0);
    // crossbeam frees its record of an ended thread, 2 KB, only when some later thread works.
    assert!(LIVE_BYTES.load(Relaxed) - before.1 < 48 << 10);
}

#[test]
fn an_engine_is_a_good_guest() {
    a_warm_frame_allocates_nothing();
    a_warm_rollback_allocates_nothing();
    dropping_an_engine_frees_its_threads_code_and_memory();
}
