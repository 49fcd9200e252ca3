//! What the app gives a program: threads, the log, and names.

use std::sync::Mutex;

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_fajin::{FajinPlugin, LoadFailed, Program};
use bevy_tasks::ComputeTaskPool;
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::game::Game;

const BUSY: &str = "import taichi as ti
@ti.kernel
def count(cells: ti.types.ndarray()):
    for i in cells:
        x = 0.0
        for j in range(20):
            x += ti.sin(i + j)
        cells[i] += 1 + int(x / 100)
";

fn count_twice(program: &mut Program) {
    let engine = program.engine_mut();
    let (count, mut cells) = (engine.kernel("count").unwrap(), vec![0; 50_000]);
    for _ in 0..2 {
        engine.call(count, (&mut cells,)).unwrap();
    }
    assert!(cells.iter().all(|&cell| cell == 2));
}

#[cfg(target_os = "linux")]
#[test]
fn loops_and_compiling_start_no_threads_of_the_engines_own() {
    use bevy_fajin::fajin::{Console, Engine, Options};

    let own_threads = || {
        let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        let names = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("comm")).ok());
        // Other tests set deadlines, and the thread for those is not a worker.
        names.filter(|name| name.starts_with("fajin") && !name.contains("deadline")).count()
    };
    let mut game = Game::with_files(&[("busy.py", BUSY)]);
    let busy = game.start(Program::new(game.file("busy.py")));
    count_twice(game.program(busy));
    assert_eq!(own_threads(), 0);

    // The same work in a bare engine shows that such threads would have been seen.
    let mut options = Options::default();
    options.threads = Some(2.try_into().unwrap());
    *game.engine(busy) = Engine::new(options, Console);
    game.engine(busy).load("busy.py", BUSY).unwrap();
    count_twice(game.program(busy));
    game.run_until("a bare engine's threads", |_| (own_threads() > 0).then_some(()));
}

#[test]
fn loops_finish_when_every_compute_thread_is_running_one() {
    let mut game = Game::with_files(&[("busy.py", BUSY)]);
    let programs = 2 * ComputeTaskPool::get().thread_num();
    for _ in 0..programs {
        game.start(Program::new(game.file("busy.py")));
    }
    game.app.add_systems(Update, |mut programs: Query<&mut Program>| {
        let finished = ComputeTaskPool::get().scope(|scope| {
            for program in &mut programs {
                scope.spawn(async move { count_twice(program.into_inner()) });
            }
        });
        assert!(finished.len() > 2);
    });
    game.app.update();
}

#[test]
fn constants_can_be_defined_before_the_first_load() {
    let mut game = Game::with_files(&[("level.py", "enemies = 100 * LEVEL\ndef count(): return enemies")]);
    let mut program = Program::new(game.file("level.py"));
    program.engine_mut().define_constant("LEVEL", 3);
    let level = game.start(program);
    assert_eq!(game.call(level, "count"), 300);
}

struct Recorder(Mutex<Vec<(Level, String)>>);

impl Log for Recorder {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == "fajin"
    }

    fn log(&self, record: &Record) {
        let text = record.args().to_string();
        // The logger belongs to the process, so it also hears the other tests.
        if self.enabled(record.metadata()) && text.contains("parrot") {
            self.0.lock().unwrap().push((record.level(), text.trim_start_matches('.').into()));
        }
    }

    fn flush(&self) {}
}

#[test]
fn printed_lines_and_load_errors_go_to_the_log() {
    static RECORDER: Recorder = Recorder(Mutex::new(Vec::new()));
    log::set_logger(&RECORDER).unwrap();
    log::set_max_level(LevelFilter::Info);
    let source = "import sys, taichi as ti
print('one', end=' ')
print('parrot\\ntwo parrots')
print('ill parrot', file=sys.stderr)
@ti.kernel
def talk():
    print('parrot', 3)
talk()
print('.' * 2**20 + 'long parrot', end='')
print('last parrot', end='')
parrot
";
    let mut game = Game::with_files(&[("talk.py", source)]);
    let talker = game.spawn(Program::new(game.file("talk.py")));
    let error = game.wait_for::<LoadFailed>().error.to_string();
    game.app.world_mut().despawn(talker);

    let expected = [
        (Level::Info, "one parrot"),
        (Level::Info, "two parrots"),
        (Level::Warn, "ill parrot"),
        (Level::Info, "parrot 3"),
        (Level::Info, "long parrot"),
        (Level::Error, &error),
        (Level::Info, "last parrot"),
    ];
    assert_eq!(*RECORDER.0.lock().unwrap(), expected.map(|(level, text)| (level, text.to_string())));
}

#[test]
#[should_panic = "add `AssetPlugin` before `FajinPlugin`"]
fn the_plugin_says_what_it_needs() {
    App::new().add_plugins(FajinPlugin);
}
