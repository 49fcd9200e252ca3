//! Deadlines and interrupts.

use std::thread;
use std::time::{Duration, Instant};

use fajin::{Engine, Kernel, Tier};

use super::{loaded, loaded_with, refusal};
use crate::harness::{on_each_isa, options};

const RUNAWAYS: &str = "
import time
flag = ti.field(ti.i32, ())

@ti.kernel
def serial():
    while flag[None] == 0:
        flag[None] *= 3

@ti.kernel
def parallel():
    for i in range(1000):
        x = i + 1.0
        while x > 0:
            x = ti.sqrt(x)
        flag[None] += int(x)

@ti.kernel
def long_loop():
    for i, j in ti.ndrange(40000, 40000):
        flag[None] += int(ti.sin(i * j + ti.random()) * 0.5)

@ti.real_func
def fan_out(depth: ti.i32) -> ti.i32:
    if depth == 0:
        return 0
    return fan_out(depth - 1) + fan_out(depth - 1)

@ti.kernel
def recursive():
    flag[None] = fan_out(60)

def forever():
    while True:
        yield 0

@ti.kernel
def staging():
    flag[None] = ti.static(sum(0 for _ in range(10**15)))

def stubborn():
    while True:
        try:
            parallel()
        except BaseException:
            pass
        finally:
            flag[None] = 0

def builtin():
    sum(range(10**15))

def generator():
    max(forever())

def sleeper():
    time.sleep(1000)

@ti.kernel
def answer() -> ti.i32:
    total = 0
    for i in range(1000):
        total += i
    return total
";

const NAMES: [&str; 9] =
    ["serial", "parallel", "long_loop", "recursive", "staging", "stubborn", "builtin", "generator", "sleeper"];

/// `stop` runs the kernel and gives the time at which it should have ended. A busy machine can delay any thread, so one
/// prompt stop out of many tries is enough.
fn each_runaway_stops_within_10_ms(stop: impl Fn(&mut Engine, Kernel) -> Instant) {
    let tiers =
        [options(Tier::Interpreter, 1), options(Tier::Auto, 3)].into_iter().chain(on_each_isa(options(Tier::Jit, 2)));
    for mut engine in tiers.map(|options| loaded_with(options, RUNAWAYS)) {
        for name in NAMES {
            let [runaway, answer] = [name, "answer"].map(|name| engine.kernel(name).unwrap());
            // The first try may be stopped before the kernel has been compiled.
            let mut delays = (0..100).map(|_| stop(&mut engine, runaway).elapsed()).skip(1);
            assert!(delays.any(|delay| delay < Duration::from_millis(10)), "{name}");
            assert_eq!(engine.call(answer, ()).unwrap().get::<i32>().unwrap(), 499_500);
        }
    }
}

#[test]
fn a_deadline_stops_a_runaway() {
    each_runaway_stops_within_10_ms(|engine, runaway| {
        let deadline = Instant::now() + Duration::from_millis(15);
        engine.set_deadline(Some(deadline)).unwrap();
        assert_eq!(refusal(engine.call(runaway, ())), "TimeoutError: the deadline has passed");
        assert!(Instant::now() >= deadline);
        engine.set_deadline(None).unwrap();
        deadline
    });
}

#[test]
fn an_interrupt_from_another_thread_stops_a_runaway() {
    each_runaway_stops_within_10_ms(|engine, runaway| {
        let interrupter = engine.interrupter();
        let other = thread::spawn(move || {
            thread::sleep(Duration::from_millis(15));
            (Instant::now(), interrupter.interrupt()).0
        });
        assert_eq!(refusal(engine.call(runaway, ())), "KeyboardInterrupt: the program was interrupted");
        other.join().unwrap()
    });
}

#[test]
fn a_deadline_holds_until_it_is_moved_and_an_interrupt_stops_one_call() {
    let (mut engine, mut other) = (loaded(RUNAWAYS), loaded(RUNAWAYS));
    let answer = engine.kernel("answer").unwrap();
    let outcome = |engine: &mut Engine| engine.call(answer, ()).map(drop).map_err(|error| error.class().to_string());
    engine.set_deadline(Some(Instant::now())).unwrap();
    assert_eq!([outcome(&mut engine), outcome(&mut engine)], [Err("TimeoutError".into()), Err("TimeoutError".into())]);
    engine.set_deadline(Some(Instant::now() + Duration::from_secs(1000))).unwrap();
    engine.interrupter().interrupt();
    other.reload("other.py", "pass", fajin::Discard::Everything).unwrap();
    assert_eq!([outcome(&mut engine), outcome(&mut engine)], [Err("KeyboardInterrupt".into()), Ok(())]);
}
