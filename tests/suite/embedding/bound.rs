//! Calls that are bound once, and made from any thread.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use fajin::{BoundCall, Buffer, Engine, Host, JobSystem, Tier};
use insta::assert_snapshot;

use super::{loaded, loaded_with, on_each_tier, refusal, source};
use crate::harness::options;

const WORLD: &str = "
def own_tree(make):
    builder, field = ti.FieldsBuilder(), ti.field(ti.i32)
    make(builder).place(field)
    return field, builder.finalize()

height, _ = own_tree(lambda root: root.dense(ti.i, 4000))
rock, rock_tree = own_tree(lambda root: root.pointer(ti.i, 64).dense(ti.i, 8))
spare = ti.ndarray(ti.i32, 4)
STEP = 1

@ti.kernel
def pile():
    for i in height:
        height[i] += STEP

@ti.kernel
def unevenness() -> ti.i32:
    total = 0
    for i in height:
        total += abs(height[i] - height[0])
    return total

@ti.kernel
def move_rock(to: ti.i32):
    for block in range(64):
        ti.deactivate(rock.parent(2), block)
    for i in range(8):
        rock[8 * to + i] = 1

@ti.kernel
def weigh() -> ti.i32:
    total = 0
    for i in rock:
        total += rock[i]
    return total

@ti.kernel
def blend(target: ti.types.ndarray(ti.math.vec2), given: ti.types.ndarray(ti.math.vec2), by: ti.math.vec2,
          twice: ti.template(), extra: ti.f32 = 100) -> ti.f32:
    for i in target:
        target[i] += given[i] * by * (2 if ti.static(twice) else 1)
    return extra + spare[0]

@ti.kernel
def first(cells: ti.types.ndarray()) -> ti.i32:
    return cells[0]

@ti.kernel
def spin(until: ti.i32) -> ti.i32:
    print('spinning')
    count = 0
    while count != until:
        count += 2
    return count

@ti.kernel
def divide(by: ti.i32) -> ti.i32:
    total = 0
    for i in range(50000):
        total += i // by
    return total

def swap():
    global spare
    spare = ti.ndarray(ti.i32, 4)
    spare.fill(5)

def quarry():
    rock_tree.destroy()
";

fn bind(engine: &mut Engine, name: &str, arguments: impl fajin::Arguments) -> BoundCall {
    let kernel = engine.kernel(name).unwrap();
    engine.bind(kernel, arguments).unwrap()
}

/// Does something whenever a kernel prints.
struct OnPrint<F>(F);

impl<F: FnMut() + Send> Host for OnPrint<F> {
    fn print(&mut self, _: &str) -> io::Result<()> {
        self.0();
        Ok(())
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        panic!("{text}")
    }
}

fn printing(on_print: impl FnMut() + Send + 'static) -> Engine {
    let mut engine = Engine::new(options(Tier::Auto, 2), OnPrint(on_print));
    engine.load("game.py", &source(WORLD)).unwrap();
    engine
}

#[test]
fn no_reader_sees_half_of_a_write_and_no_write_is_lost() {
    for mut engine in on_each_tier(WORLD) {
        let [pile, unevenness, weigh] = ["pile", "unevenness", "weigh"].map(|name| bind(&mut engine, name, ()));
        let move_rock = bind(&mut engine, "move_rock", (0,));
        let (height, rock) = (engine.field("height").unwrap(), engine.field("rock").unwrap());
        move_rock.call((0,)).unwrap();
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    for round in 0..40 {
                        pile.call(()).unwrap();
                        assert_eq!(unevenness.call(()).unwrap().get::<i32>().unwrap(), 0);
                        move_rock.call((round,)).unwrap();
                        assert_eq!(weigh.call(()).unwrap().get::<i32>().unwrap(), 8);
                    }
                });
            }
            let pile = engine.kernel("pile").unwrap();
            for round in 0..10 {
                engine.call(pile, ()).unwrap();
                assert!(
                    engine.with_slice(height, |cells: &mut [i32]| cells.iter().all(|&cell| cell == cells[0])).unwrap()
                );
                let mut blocks = 0;
                engine.for_each_block::<i32>(rock, |block| blocks += block.cells.iter().sum::<i32>()).unwrap();
                assert_eq!(blocks, 8);
                if round % 5 == 0 {
                    engine.load("game.py", &source(WORLD)).unwrap();
                }
            }
        });
        assert_eq!(engine.with_slice(height, |cells: &mut [i32]| cells[3999]).unwrap(), 130);
    }
}

#[test]
fn readers_and_writers_of_other_trees_run_while_a_reader_does() {
    let body = WORLD.replace("    while count != until:", "    while count + height[count % 4] != until:");
    let (started, has_started) = mpsc::channel();
    let mut engine = Engine::new(options(Tier::Auto, 2), OnPrint(move || started.send(()).unwrap()));
    engine.load("game.py", &source(&body)).unwrap();
    let [pile, unevenness] = ["pile", "unevenness"].map(|name| bind(&mut engine, name, ()));
    let [spin, move_rock] = ["spin", "move_rock"].map(|name| bind(&mut engine, name, (0,)));
    let has_piled = AtomicBool::new(false);
    thread::scope(|scope| {
        let spinning = scope.spawn(|| refusal(spin.call((1,))));
        has_started.recv().unwrap();
        assert_eq!(unevenness.call(()).unwrap().get::<i32>().unwrap(), 0);
        move_rock.call((3,)).unwrap();
        // It may share the spinner's interrupt.
        scope.spawn(|| has_piled.store(pile.call(()).or_else(|_| pile.call(())).is_ok(), Relaxed));
        thread::sleep(Duration::from_millis(20));
        assert!(!has_piled.load(Relaxed), "a writer must wait for a reader");
        engine.interrupter().interrupt();
        assert_eq!(spinning.join().unwrap(), "KeyboardInterrupt: the program was interrupted");
    });
    assert!(has_piled.into_inner());
    assert_eq!(spin.call((5,)).unwrap().get::<i32>().unwrap(), 4);
}

#[test]
fn a_fault_stops_only_its_own_call_and_a_deadline_all() {
    let mut engine = printing(|| ());
    let [divide, spin] = ["divide", "spin"].map(|name| bind(&mut engine, name, (2,)));
    let start = Barrier::new(2);
    thread::scope(|scope| {
        for by in [0, 50000] {
            let (divide, start) = (&divide, &start);
            scope.spawn(move || {
                start.wait();
                (0..200).for_each(|_| assert_eq!(divide.call((by,)).is_ok(), by != 0));
            });
        }
    });
    engine.set_deadline(Some(Instant::now() + Duration::from_millis(5))).unwrap();
    assert_eq!(refusal(spin.call((1,))), "TimeoutError: the deadline has passed");
    engine.set_deadline(None).unwrap();
    assert_eq!(spin.call((4,)).unwrap().get::<i32>().unwrap(), 4);
}

#[test]
fn a_call_follows_the_program_as_it_changes() {
    for mut engine in on_each_tier(WORLD) {
        let (none, by) = (&[[0f32; 2]; 0], &[1f32, 10.0]);
        let blend = bind(&mut engine, "blend", (&mut [[0f32; 2]], none, by, true));
        let [pile, weigh] = ["pile", "weigh"].map(|name| bind(&mut engine, name, ()));
        let mut target = [[1f32, 1.0]; 3];
        let mut blended = || blend.call((&mut target, &[[2f32, 3.0]; 3], by, true)).unwrap().get::<f32>().unwrap();
        assert_eq!(blended(), 100.0);
        let [swap, quarry] = ["swap", "quarry"].map(|name| engine.kernel(name).unwrap());
        engine.call(swap, ()).unwrap();
        assert_eq!(blended(), 105.0);
        assert_eq!(target, [[9.0, 121.0]; 3]);

        pile.call(()).unwrap();
        engine.load("game.py", &source(&WORLD.replace("STEP = 1", "STEP = 10"))).unwrap();
        pile.call(()).unwrap();
        let height = engine.field("height").unwrap();
        assert_eq!(engine.with_slice(height, |cells: &mut [i32]| cells[0]).unwrap(), 11);

        weigh.call(()).unwrap();
        engine.call(quarry, ()).unwrap();
        assert!(refusal(weigh.call(())).contains("destroyed"));
        pile.call(()).unwrap();
        drop(engine);
        assert_eq!(refusal(pile.call(())), "RuntimeError: the engine of this bound call has been dropped");
    }
}

#[test]
fn wrong_calls_are_refused() {
    let mut engine = loaded(WORLD);
    let (mut target, given, by) = ([[0f32; 2]; 2], &[[0f32; 2]; 2], &[1f32, 1.0]);
    let [height, spare] = ["height", "spare"].map(|name| engine.field(name).unwrap());
    let blend = bind(&mut engine, "blend", (&mut target, given, by, false));
    let (first, pile) = (bind(&mut engine, "first", (spare,)), bind(&mut engine, "pile", ()));
    let [swap, gradient] = ["swap", "pile.grad"].map(|name| engine.kernel(name).unwrap());
    let mut pairs = [([0f32; 2], 0u32); 2];
    // SAFETY: both lie in `target`, and one call's buffers may overlap.
    let [whole, again] = [target.as_mut_ptr(); 2]
        .map(|first| unsafe { Buffer::from_raw_parts(first.cast(), fajin::ScalarType::F32, &[2, 2], &[8, 4], true) });
    let refusals = [
        refusal(blend.call((whole, again, by, false))),
        refusal(blend.call((&mut target, given, by))),
        refusal(blend.call((&mut target, given, by, true))),
        refusal(blend.call((&target, given, by, false))),
        refusal(blend.call((&mut [[0f64; 2]; 2], given, by, false))),
        refusal(blend.call((&mut [[0f32; 3]; 2], given, by, false))),
        refusal(blend.call((Buffer::member_mut(&mut pairs, |pair| &mut pair.0), given, by, false))),
        refusal(blend.call((&mut target, given, &[1f32; 3], false))),
        refusal(blend.call((&mut target, given, 1.0, false))),
        refusal(blend.call((&mut target, given, height, false))),
        refusal(first.call((height,))),
        refusal(engine.bind(swap, ())),
        refusal(engine.bind(gradient, ())),
        refusal(engine.slice::<i32>(height)),
        refusal(engine.slice_mut::<i32>(spare)),
    ];
    assert_snapshot!(refusals.join("\n"), @"
    ValueError: the kernel writes to memory that two of its arrays or fields share
    TypeError: the call was bound with 4 arguments, not 3
    TypeError: the argument `twice` must be the value that it was bound with, which is compiled in
    ValueError: the kernel writes to the argument `target`, which is a read-only or broadcast view
    TypeError: the argument `target` must be a buffer of the type, rank and element that it was bound with
    TypeError: the argument `target` must be a buffer of the type, rank and element that it was bound with
    ValueError: a buffer is not laid out as the one that was bound
    TaichiRuntimeTypeError: the argument `by` must be vector(2, f32): found an array of shape (3,)
    TaichiRuntimeTypeError: the argument `by` must be vector(2, f32): found a scalar
    TypeError: the argument `by` must be its numbers, not a field
    TypeError: the argument `cells` must be the field `spare`, which it was bound with
    TypeError: only a kernel can be bound
    TypeError: a gradient cannot be bound: call it through the engine
    RuntimeError: `height` cannot be borrowed, since a bound call may write its tree at any time
    RuntimeError: `spare` cannot be borrowed, since a bound call may read its tree at any time
    ");
    assert_eq!(engine.slice::<i32>(spare).unwrap(), [0; 4]);
    drop(pile);
    assert_eq!(engine.slice_mut::<i32>(height).unwrap().len(), 4000);
}

#[test]
fn a_callback_cannot_make_a_call() {
    let (call, refusals) = (Arc::new(OnceLock::<BoundCall>::new()), Arc::new(Mutex::new(Vec::new())));
    let (inner, seen) = (call.clone(), refusals.clone());
    let mut engine = printing(move || seen.lock().unwrap().push(refusal(inner.get().unwrap().call((0,)))));
    call.get_or_init(|| bind(&mut engine, "spin", (0,))).call((0,)).unwrap();
    let spin = engine.kernel("spin").unwrap();
    engine.call(spin, (0,)).unwrap();
    assert_eq!(
        *refusals.lock().unwrap(),
        ["RuntimeError: a bound call cannot be made from a callback of its own engine"; 2]
    );
}

#[test]
fn a_thread_of_a_job_system_does_not_wait_for_the_engine() {
    /// Its one other thread is busy with a bound call whenever the engine wants it.
    #[derive(Default)]
    struct Busy(OnceLock<BoundCall>, Mutex<Vec<String>>);

    impl JobSystem for Busy {
        fn run(&self, _: usize, job: &(dyn Fn() + Sync)) {
            thread::scope(|scope| {
                _ = scope.spawn(|| self.1.lock().unwrap().push(refusal(self.0.get().unwrap().call(()))))
            });
            job();
        }

        fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
            job();
        }
    }

    let (jobs, mut options) = (Arc::<Busy>::default(), crate::harness::stressed(Tier::Auto));
    options.jobs = Some(jobs.clone());
    let mut engine = loaded_with(options, WORLD);
    jobs.0.get_or_init(|| bind(&mut engine, "pile", ())).call(()).unwrap();
    let pile = engine.kernel("pile").unwrap();
    engine.call(pile, ()).unwrap();
    assert_eq!(
        *jobs.1.lock().unwrap(),
        ["RuntimeError: the engine is at work, and may need this thread of the job system"]
    );
}

#[test]
fn a_call_that_a_deadline_left_uncompiled_works_once_that_is_lifted() {
    let mut engine = loaded(&format!(
        "{WORLD}
def next_level():
    global height
    rock_tree.destroy()
    height, _ = own_tree(lambda root: root.dense(ti.i, 8))
    while True: pass
"
    ));
    let (kernel, next_level) = (engine.kernel("unevenness").unwrap(), engine.kernel("next_level").unwrap());
    let call = engine.bind(kernel, ()).unwrap();
    engine.set_deadline(Some(Instant::now() + Duration::from_millis(100))).unwrap();
    assert!(refusal(engine.call(next_level, ())).starts_with("TimeoutError"));
    engine.set_deadline(None).unwrap();
    assert_eq!(call.call(()).unwrap().get::<i32>().unwrap(), 0);
}
