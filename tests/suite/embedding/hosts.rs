//! What a host gives its program: names, threads, printing and files.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::{io, thread};

use fajin::internals::TaskTier;
use fajin::{Console, Engine, Host, JobSystem, Options, Tier, Value};
use insta::assert_snapshot;
use parking_lot::Mutex;

use super::{loaded, loaded_with, refusal, source};
use crate::harness::{has_jit, options};

#[test]
fn constants_and_functions_reach_module_scope_and_kernels() {
    let mut engine = Engine::new(Options::default(), Console);
    let (log, logged) = channel();
    engine.define_constant("GRAVITY", vec![Value::from(0.0), (-10.0).into()]);
    engine.define_function("log", move |arguments| Ok(log.send(arguments.to_vec()).map(|()| Value::None)?));
    engine.define_function("refuse", |_| Err("not now".into()));
    let body = "
log('loaded', [1, 2.5], None)
@ti.kernel
def fall(time: ti.f32) -> ti.f32:
    return GRAVITY[1] * time
def ask():
    refuse()
";
    engine.load("game.py", &source(body)).unwrap();
    assert_eq!(logged.try_recv().unwrap(), ["loaded".into(), vec![Value::from(1), 2.5.into()].into(), Value::None]);
    let [fall, ask] = ["fall", "ask"].map(|name| engine.kernel(name).unwrap());
    assert_eq!(engine.call(fall, (2,)).unwrap().get::<f32>().unwrap(), -20.0);
    engine.define_constant("GRAVITY", vec![Value::from(0.0), (-1.5).into()]);
    assert_eq!(engine.call(fall, (2,)).unwrap().get::<f32>().unwrap(), -3.0);
    let error = engine.call(ask, ()).unwrap_err();
    assert_eq!((error.message(), error.position()), ("refuse() failed: not now", Some(("game.py", 7))));
}

const BUSY: &str = "
@ti.kernel
def count(cells: ti.types.ndarray()):
    for i in cells:
        x = 0.0
        for j in range(20):
            x += ti.sin(i + j)
        cells[i] += 1 + int(x / 100)
";

fn count_twice(engine: &mut Engine) {
    let (count, mut cells) = (engine.kernel("count").unwrap(), vec![0; 20_000]);
    for _ in 0..2 {
        engine.call(count, (&mut cells,)).unwrap();
    }
    assert!(cells.iter().all(|&cell| cell == 2));
}

fn is_native(engine: &Engine) -> bool {
    engine
        .loaded_kernels()
        .flat_map(|kernel| kernel.stats().tasks)
        .any(|task| matches!(task.tier, TaskTier::Native { .. }))
}

/// Starts `calls` threads for a loop, whatever it is asked for, and keeps background jobs until a test runs them.
#[derive(Default)]
struct Jobs {
    calls: usize,
    loops: AtomicUsize,
    waiting: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

impl JobSystem for Jobs {
    fn run(&self, _: usize, job: &(dyn Fn() + Sync)) {
        self.loops.fetch_add(1, Ordering::Relaxed);
        thread::scope(|scope| (0..self.calls).for_each(|_| _ = scope.spawn(job)));
    }

    fn spawn(&self, job: Box<dyn FnOnce() + Send>) {
        self.waiting.lock().push(job);
    }
}

fn with_jobs(calls: usize) -> (Engine, Arc<Jobs>) {
    let (mut options, jobs) = (options(Tier::Auto, 3), Arc::new(Jobs { calls, ..Jobs::default() }));
    options.jobs = Some(jobs.clone());
    (loaded_with(options, BUSY), jobs)
}

#[test]
fn loops_run_on_the_hosts_job_system_however_many_threads_it_gives() {
    for calls in [0, 1, 3, 8] {
        let (mut engine, jobs) = with_jobs(calls);
        count_twice(&mut engine);
        assert!(jobs.loops.load(Ordering::Relaxed) >= 2);
    }
}

#[test]
fn no_launch_waits_for_the_jit() {
    if !has_jit() {
        return;
    }
    let (mut engine, jobs) = with_jobs(3);
    count_twice(&mut engine);
    assert!(!is_native(&engine));
    jobs.waiting.lock().drain(..).for_each(|compile| compile());
    count_twice(&mut engine);
    assert!(is_native(&engine));
}

#[test]
fn a_background_job_may_outlive_its_engine() {
    let (mut engine, jobs) = with_jobs(3);
    count_twice(&mut engine);
    drop(engine);
    jobs.waiting.lock().drain(..).for_each(|compile| compile());
    assert_eq!(Arc::strong_count(&jobs), 1);
}

#[test]
fn warming_up_makes_native_code_and_runs_nothing() {
    let mut engine = loaded_with(options(Tier::Auto, 2), BUSY);
    let (count, mut cells) = (engine.kernel("count").unwrap(), [0; 4]);
    engine.warm_up(count, (&mut cells,)).unwrap();
    assert_eq!((cells, is_native(&engine)), ([0; 4], has_jit()));
    count_twice(&mut engine);
    assert_eq!(engine.loaded_kernels().count(), 1);
}

#[test]
fn engines_on_several_threads_do_not_affect_each_other() {
    let body = "
ti.init(random_seed=SEED, default_fp=ti.f64 if SEED % 2 else ti.f32)
total = ti.field(float, ())
@ti.kernel
def step() -> float:
    for i in range(1000):
        total[None] += ti.random()
    return total[None]
";
    let start = |seed: usize| loaded(&body.replace("SEED", &seed.to_string()));
    let play = |mut engine: Engine| {
        let step = engine.kernel("step").unwrap();
        Vec::from_iter((0..20).map(|_| engine.call(step, ()).unwrap().get::<f64>().unwrap()))
    };
    let alone = [0, 1, 2, 3].map(|seed| play(start(seed)));
    let together = [0, 1, 2, 3].map(start).map(|engine| thread::spawn(move || play(engine)));
    assert_eq!(together.map(|thread| thread.join().unwrap()), alone);
    assert_ne!(alone[0], alone[2]);
}

struct Printer(Sender<(&'static str, String)>);

impl Host for Printer {
    fn print(&mut self, text: &str) -> io::Result<()> {
        self.0.send(("out", text.into())).map_err(io::Error::other)
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        self.0.send(("error", text.into())).map_err(io::Error::other)
    }
}

#[test]
fn printing_goes_through_the_host() {
    let (printer, printed) = channel();
    let mut engine = Engine::new(Options::default(), Printer(printer));
    let body = "\nimport sys\nprint('a')\nsys.stderr.write('b')\n@ti.kernel\ndef greet():\n    print('c', 1)";
    engine.load("game.py", &source(body)).unwrap();
    let greet = engine.kernel("greet").unwrap();
    engine.call(greet, ()).unwrap();
    let texts = Vec::from_iter(printed.try_iter());
    let sent_to = |stream| String::from_iter(texts.iter().filter(|(to, _)| *to == stream).map(|(_, text)| &**text));
    assert_eq!([sent_to("out"), sent_to("error")], ["a\nc 1\n", "b"]);

    drop(printed);
    assert_eq!(engine.call(greet, ()).unwrap_err().class(), "OSError");
}

#[test]
fn a_program_has_no_files_unless_the_host_grants_them() {
    let attempts = [
        "open('Cargo.toml').read()",
        "open('written', 'w').write('x')",
        "np.load('Cargo.toml')",
        "np.save('written', np.zeros(1))",
        "os.listdir('.')",
        "os.makedirs('made')",
        "os.remove('absent')",
        "os.getcwd()",
        "os.environ['PATH']",
        "assert os.path.exists('Cargo.toml')",
        "import small",
        "import taichi; taichi.GUI()",
    ];
    let mut engine = Engine::new(Options::default(), Console);
    let refusals =
        attempts.map(|attempt| refusal(engine.load("benches/game.py", &format!("import os, numpy as np\n{attempt}"))));
    assert_snapshot!(refusals.join("\n"), @"
    FileNotFoundError: the host gives no access to files: 'Cargo.toml'
    PermissionError: permission denied: 'written'
    FileNotFoundError: the host gives no access to files: 'Cargo.toml'
    PermissionError: permission denied: 'written.npy'
    PermissionError: permission denied: '.'
    PermissionError: permission denied: 'made'
    PermissionError: permission denied: 'absent'
    PermissionError: permission denied
    KeyError: 'PATH'
    AssertionError: 
    ModuleNotFoundError: No module named 'small'
    NotImplementedError: `GUI` is not supported: fajin does not have windows or images inside an application
    ");
}
