//! Edits to files while the app runs.

use std::time::{Duration, Instant};

use bevy_asset::{AssetLoadFailedEvent, Assets, DirectAssetAccessExt};
use bevy_fajin::{KernelFile, LoadFailed, Loaded, Program};

use crate::game::Game;

const COUNTER: &str = "import taichi as ti
score = ti.field(ti.i32, shape=())
@ti.kernel
def step() -> ti.i32:
    score[None] += 1
    return score[None]
";

fn counting_by(amount: &str) -> String {
    COUNTER.replace("+= 1", &format!("+= {amount}"))
}

#[test]
fn an_edit_changes_the_code_and_keeps_data_and_handles() {
    let mut game = Game::with_files(&[("counter.py", COUNTER)]);
    let counter = game.start(Program::new(game.file("counter.py")));
    let score = game.engine(counter).field("score").unwrap();
    assert_eq!(game.call(counter, "step"), 1);

    game.edit("counter.py", counting_by("10"));
    assert_eq!(game.wait_for::<Loaded>().entity, counter);
    assert_eq!(game.call(counter, "step"), 11);
    assert_eq!(game.engine(counter).slice::<i32>(score).unwrap(), [11]);
}

#[test]
fn a_broken_edit_is_reported_and_the_old_code_runs_until_it_is_mended() {
    let edits = [
        (counting_by("= 10"), "SyntaxError", 5),
        (counting_by("tne"), "TaichiNameError", 5),
        (counting_by("10") + "score.fill(tne)", "NameError", 7),
    ];
    for (broken, class, line) in edits {
        let mut game = Game::with_files(&[("rules/counter.py", COUNTER)]);
        let counter = game.start(Program::new(game.file("rules/counter.py")));
        assert_eq!(game.call(counter, "step"), 1);

        game.edit("rules/counter.py", broken);
        let LoadFailed { entity, error, .. } = game.wait_for();
        assert_eq!((entity, error.class(), error.position()), (counter, class, Some(("rules/counter.py", line))));
        assert!(game.program(counter).is_loaded());
        assert_eq!(game.call(counter, "step"), 2);

        game.edit("rules/counter.py", counting_by("10"));
        game.wait_for::<Loaded>();
        assert_eq!(game.call(counter, "step"), 12);
    }
}

#[test]
fn a_program_that_starts_broken_loads_once_it_is_mended() {
    let mut game = Game::with_files(&[("counter.py", "def")]);
    let counter = game.spawn(Program::new(game.file("counter.py")));
    game.wait_for::<LoadFailed>();
    assert!(!game.program(counter).is_loaded());

    game.edit("counter.py", COUNTER);
    game.wait_for::<Loaded>();
    assert_eq!(game.call(counter, "step"), 1);
}

#[test]
fn a_file_that_is_empty_or_not_text_leaves_the_data_alone() {
    for (bytes, reason) in [(&b""[..], "the file is empty"), (b"# \xff", "invalid utf-8")] {
        let mut game = Game::with_files(&[("counter.py", COUNTER)]);
        let counter = game.start(Program::new(game.file("counter.py")));
        assert_eq!(game.call(counter, "step"), 1);

        game.edit("counter.py", bytes);
        let error = game.wait_for::<AssetLoadFailedEvent<KernelFile>>().error.to_string();
        assert!(error.contains(reason), "{error}");
        assert_eq!(game.call(counter, "step"), 2);
    }
}

#[test]
fn an_edit_to_a_module_reloads_the_program_that_was_given_it() {
    let main = format!("import tuning\n{}", counting_by("tuning.AMOUNT"));
    let mut game = Game::with_files(&[("rules/counter.py", &main), ("rules/tuning.py", "AMOUNT = 2")]);
    game.spawn(Program::new(game.file("rules/counter.py")));
    assert_eq!(game.wait_for::<LoadFailed>().error.class(), "ModuleNotFoundError");

    let counter = game.start(Program::new(game.file("rules/counter.py")).with_module(game.file("rules/tuning.py")));
    assert_eq!(game.call(counter, "step"), 2);
    game.edit("rules/tuning.py", "AMOUNT = 30");
    game.wait_for::<Loaded>();
    assert_eq!(game.call(counter, "step"), 32);
}

#[test]
fn a_refused_version_leaves_the_old_one_its_own_modules() {
    let main = "def amount():\n    import tuning\n    return tuning.AMOUNT\n";
    let mut game = Game::with_files(&[("main.py", main), ("tuning.py", "AMOUNT = 2")]);
    let program = game.start(Program::new(game.file("main.py")).with_module(game.file("tuning.py")));
    game.edit("main.py", "def");
    game.wait_for::<LoadFailed>();
    game.edit("tuning.py", "AMOUNT = 30");
    game.wait_for::<LoadFailed>();
    assert_eq!(game.call(program, "amount"), 2);
}

#[test]
fn programs_of_one_file_all_reload_and_keep_their_own_data() {
    let mut game = Game::with_files(&[("counter.py", COUNTER)]);
    let first = game.start(Program::new(game.file("counter.py")));
    assert_eq!(game.call(first, "step"), 1);
    let second = game.start(Program::new(game.file("counter.py")));

    game.edit("counter.py", counting_by("10"));
    game.wait_for::<Loaded>();
    assert_eq!([first, second].map(|counter| game.call(counter, "step")), [11, 10]);
}

#[test]
fn each_version_is_tried_once() {
    let mut game = Game::with_files(&[]);
    let file = game.app.world_mut().add_asset(KernelFile::new("counter.py", COUNTER));
    game.spawn(Program::new(file.clone()));
    let outcomes_of_a_frame = |game: &mut Game| {
        game.app.update();
        (game.take_messages::<Loaded>().len(), game.take_messages::<LoadFailed>().len())
    };
    assert_eq!([(); 3].map(|()| outcomes_of_a_frame(&mut game)), [(1, 0), (0, 0), (0, 0)]);

    let mut files = game.app.world_mut().resource_mut::<Assets<KernelFile>>();
    files.insert(&file, KernelFile::new("counter.py", "def")).unwrap();
    assert_eq!([(); 3].map(|()| outcomes_of_a_frame(&mut game)), [(0, 1), (0, 0), (0, 0)]);
}

#[test]
fn a_time_limit_ends_an_endless_load_and_does_not_outlast_it() {
    let mut game = Game::with_files(&[("endless.py", "while True: pass")]);
    let endless = game.spawn(Program::new(game.file("endless.py")).with_load_time_limit(Duration::from_millis(20)));
    assert_eq!(game.wait_for::<LoadFailed>().error.class(), "TimeoutError");
    game.engine(endless).load("counter.py", COUNTER).unwrap();
}

#[test]
fn the_deadline_of_an_earlier_frame_does_not_fail_a_reload() {
    let mut game = Game::with_files(&[("counter.py", COUNTER)]);
    let counter = game.start(Program::new(game.file("counter.py")));
    game.engine(counter).set_deadline(Some(Instant::now())).unwrap();

    game.edit("counter.py", counting_by("10"));
    game.wait_for::<Loaded>();
    assert_eq!(game.call(counter, "step"), 10);
}
