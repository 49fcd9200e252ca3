//! New versions of a program.

use fajin::{Discard, Engine, Outcome, Tier};

use super::{loaded, loaded_with, on_each_tier, refusal, source};
use crate::harness::options;

const FIRST: &str = "
score, lives = ti.field(ti.i32, 2), ti.field(ti.i32, 2)
samples = ti.ndarray(ti.i32, 2)
rock = ti.field(ti.i32)
ti.root.pointer(ti.i, 64).dense(ti.i, 2).place(rock)
lives.fill(3)

@ti.kernel
def step():
    score[0] += 1
    lives[0] -= 1
    samples[1] += 1
    rock[2 * score[0]] = 7
";

fn step(engine: &mut Engine) {
    let step = engine.kernel("step").unwrap();
    engine.call(step, ()).unwrap();
}

fn numbers(engine: &mut Engine, name: &str) -> Vec<i32> {
    let field = engine.field(name).unwrap();
    let mut numbers = vec![0; engine.field_info(field).unwrap().shape[0]];
    engine.copy_from_field(field, &mut numbers).unwrap();
    numbers
}

fn active_blocks(engine: &mut Engine) -> Vec<i32> {
    let (rock, mut origins) = (engine.field("rock").unwrap(), Vec::new());
    engine.for_each_block::<i32>(rock, |block| origins.push(block.origin[0])).unwrap();
    origins
}

#[test]
fn an_array_of_structs_is_kept_and_read_by_its_members() {
    let first = "
units = ti.ndarray(ti.types.struct(side=ti.u8, stats=ti.types.struct(speed=ti.f64, health=ti.i32)), 3)

@ti.kernel
def step():
    for i in units:
        units[i].stats.health += i
";
    let mut engine = loaded(first);
    step(&mut engine);
    engine.load("game.py", &source(&first.replace("+= i", "+= 10"))).unwrap();
    step(&mut engine);
    assert_eq!(numbers(&mut engine, "units.stats.health"), [10, 11, 12]);
    let units = engine.field("units").unwrap();
    assert!(refusal(engine.pin(units)).contains("take its members one by one, as in `units.side`"));
}

#[test]
fn code_changes_while_data_and_handles_stay() {
    for mut engine in on_each_tier(FIRST) {
        let (step, score) = (engine.kernel("step").unwrap(), engine.field("score").unwrap());
        engine.call(step, ()).unwrap();
        let address = engine.pin(score).unwrap().as_ptr();
        engine.load("game.py", &source(&FIRST.replace("score[0] += 1", "score[0] += 10"))).unwrap();
        engine.call(step, ()).unwrap();
        assert_eq!(engine.slice::<i32>(score).unwrap(), [11, 0]);
        assert_eq!(engine.pin(score).unwrap().as_ptr(), address);
        assert_eq!([numbers(&mut engine, "lives"), numbers(&mut engine, "samples")], [[1, 3], [0, 2]]);
        assert_eq!(active_blocks(&mut engine), [2, 22]);
    }
}

#[test]
fn a_field_keeps_its_data_when_its_neighbours_change() {
    let changes = [
        (
            "lives = ti.field(ti.i32, 2), ti.field(ti.i32, 2)",
            "lives = ti.field(ti.i32, 2), ti.field(ti.i32, 3)",
            vec![2, 3, 3],
        ),
        (
            "lives = ti.field(ti.i32, 2), ti.field(ti.i32, 2)",
            "lives = ti.field(ti.i32, 2), ti.field(ti.i64, 2)",
            vec![2, 3],
        ),
        ("score, lives = ", "extra, score, lives = ti.field(ti.f64, 9), ", vec![2, 3]),
        ("score, lives = ", "lives, score = ", vec![2, 3]),
    ];
    for (old, new, lives) in changes {
        let mut engine = loaded(FIRST);
        step(&mut engine);
        engine.load("game.py", &source(&FIRST.replace(old, new))).unwrap();
        assert_eq!((numbers(&mut engine, "score"), numbers(&mut engine, "lives")), (vec![1, 0], lives), "{new}");
        assert_eq!((active_blocks(&mut engine), numbers(&mut engine, "rock")[2]), (vec![2], 7), "{new}");
    }
}

#[test]
fn the_fields_of_objects_keep_their_data() {
    let body = "
class Level:
    def __init__(self):
        self.height = ti.field(ti.i32, 2)
        self.owner = self
levels = [Level(), Level()]
def step():
    levels[1].height[0] += 5
";
    let mut engine = loaded(body);
    step(&mut engine);
    engine.load("game.py", &source(&body.replace("[Level(), ", "[Level(), Level(), "))).unwrap();
    assert_eq!([0, 1, 2].map(|n| numbers(&mut engine, &format!("levels[{n}].height"))[0]), [0, 5, 0]);
}

#[test]
fn a_version_with_an_error_changes_nothing() {
    let mut engine = loaded(FIRST);
    let endings = [
        ("def broken(:", "SyntaxError"),
        ("score.fill(99)\nti.reset()\nundefined", "NameError"),
        ("step()\nexit(3)", "SystemExit"),
    ];
    for (steps, (ending, class)) in (1..).zip(endings) {
        let error =
            engine.load("game.py", &source(&format!("{}{ending}", FIRST.replace("+= 1", "+= 10")))).unwrap_err();
        assert_eq!(
            (error.class(), error.position().unwrap().1),
            (class, FIRST.lines().count() + ending.lines().count())
        );
        step(&mut engine);
        assert_eq!(numbers(&mut engine, "score"), [steps, 0]);
    }
}

#[test]
fn an_error_in_a_kernel_that_was_in_use_is_found_by_the_reload() {
    let mut engine = loaded(FIRST);
    step(&mut engine);
    let error = engine.load("game.py", &source(&FIRST.replace("lives[0]", "lievs[0]"))).unwrap_err();
    assert_eq!((error.class(), error.position()), ("TaichiNameError", Some(("game.py", 11))));
    step(&mut engine);
    assert_eq!(numbers(&mut engine, "lives"), [1, 3]);
}

#[test]
fn templates_methods_and_arrays_are_tried_as_they_were_called() {
    let body = "
line, grid = ti.field(ti.i32, 4), ti.field(ti.i32, (4, 4))
@ti.kernel
def mark(cells: ti.template(), with_: ti.template()):
    cells[1] = with_
@ti.kernel
def clear(cells: ti.types.ndarray()):
    cells[2] = 0
@ti.data_oriented
class Cloth:
    @ti.kernel
    def relax(self):
        line[3] = 1
cloth = Cloth()
def make():
    global late
    late = ti.field(ti.i32, 4)
@ti.kernel
def use_late():
    late[0] = 1
def step():
    mark(line, 5), cloth.relax(), make(), use_late()
";
    let outcome = |changes: &[(&str, &str)]| {
        let mut engine = loaded(body);
        step(&mut engine);
        let clear = engine.kernel("clear").unwrap();
        engine.call(clear, (&mut [1; 4],)).unwrap();
        let changed = changes.iter().fold(body.to_string(), |body, (old, new)| body.replace(old, new));
        engine.load("game.py", &source(&changed)).map_err(|error| error.position().unwrap().1)
    };
    assert_eq!(outcome(&[]), Ok(()));
    assert_eq!(outcome(&[("= with_", "= wiht_")]), Err(5));
    assert_eq!(outcome(&[("cells[2]", "cells[2, 2]")]), Err(8));
    assert_eq!(outcome(&[("line[3]", "line[3, 3]")]), Err(13));
    assert_eq!(outcome(&[("cells[1]", "cells[1, 1]"), ("mark(line", "mark(grid")]), Ok(()));
    assert_eq!(outcome(&[("cells[2]", "cells[2, 2]"), ("ndarray()", "ndarray(ndim=2)")]), Err(7));
    assert_eq!(outcome(&[("cells[1]", "cells[1, 1]")]), Err(5));
}

#[test]
fn a_handle_whose_name_is_gone_is_an_error_until_the_name_returns() {
    let mut engine = loaded(FIRST);
    let step = engine.kernel("step").unwrap();
    engine.reload("game.py", "", Discard::Everything).unwrap();
    assert_eq!(refusal(engine.call(step, ())), "NameError: the program has nothing named `step`");
    engine.load("game.py", &source(FIRST)).unwrap();
    engine.call(step, ()).unwrap();
    assert_eq!(numbers(&mut engine, "score"), [1, 0]);
}

#[test]
fn a_program_that_nearly_fills_the_cap_can_be_reloaded_for_ever() {
    let mut options = options(Tier::Interpreter, 1);
    options.max_memory = Some(5 << 20);
    let body = "\nbig = ti.field(ti.i32, 1 << 20)\ndef step(): big[0] += 1";
    let mut engine = loaded_with(options, body);
    for _ in 0..20 {
        step(&mut engine);
        engine.load("game.py", &source(body)).unwrap();
    }
    let too_big = source(&format!("{}\nstep()", body.replace("20", "21")));
    assert_eq!(engine.load("game.py", &too_big).unwrap_err().class(), "TaichiRuntimeError");
    assert_eq!(numbers(&mut engine, "big")[0], 20);
}

#[test]
fn quantised_fields_keep_their_values_wherever_their_bits_move() {
    let body = |order: &str| {
        format!(
            "
low, high = ti.field(ti.types.quant.int(6)), ti.field(ti.types.quant.int(9))
word = ti.BitpackedFields(max_num_bits=16)
word.place({order})
ti.root.pointer(ti.i, 2).place(word)
"
        )
    };
    let mut engine = loaded(&body("low, high"));
    let [low, high] = ["low", "high"].map(|name| engine.field(name).unwrap());
    engine.copy_to_field(low, &[-3, 33]).unwrap();
    engine.copy_to_field(high, &[200, -7]).unwrap();
    for order in ["low, high", "high, low"] {
        engine.load("game.py", &source(&body(order))).unwrap();
        assert_eq!([numbers(&mut engine, "low"), numbers(&mut engine, "high")], [[-3, -31], [200, -7]]);
    }
    assert!(engine.slice::<i32>(low).unwrap_err().to_string().contains("quantised"));
    assert!(engine.for_each_block::<i32>(low, |_| {}).unwrap_err().to_string().contains("quantised"));
}

const RULES: &str = "
score = ti.field(ti.i32, 2)
GAIN = 1
@ti.kernel
def push(cells: ti.types.ndarray(), count: ti.i32, by: ti.f32) -> ti.i32:
    return count + int(cells[0] * by)
@ti.kernel
def rare(): score[0] = GAIN
@ti.kernel
def unused(cells: ti.template()): cells[0] = 1
def frame(seconds): rare()
";

#[test]
fn a_version_that_would_break_the_game_is_refused() {
    let edits = [
        ("= GAIN\n@", "= GIAN\n@"),
        ("score[0] = GAIN", "score[0, 0] = GAIN"),
        ("cells[0] = 1", "cels[0] = 1"),
        ("def rare()", "def scarce()"),
        ("def rare()", "def rare(n: ti.i32)"),
        ("def push", "def shove"),
        ("by: ti.f32", "by: ti.f32, more: ti.f32"),
        ("by: ti.f32", "by: ti.i32"),
        ("count: ti.i32, by: ti.f32", "by: ti.f32, count: ti.i32"),
        ("-> ti.i32", "-> ti.f32"),
        ("ndarray()", "ndarray(ti.f64)"),
        ("    return count", "    cells[0] = 0\n    return count"),
        ("frame(seconds)", "frame()"),
        ("ti.i32, 2", "ti.i64, 2"),
        ("by: ti.f32", "by: ti.f64, more: ti.f32 = 1"),
        ("def unused", "def spare"),
        ("ti.i32, 2", "ti.i32, 3"),
    ];
    let outcomes = edits.map(|(old, new)| {
        let mut engine = loaded(RULES);
        let (push, _, score) = (engine.kernel("push").unwrap(), engine.kernel("frame"), engine.field("score").unwrap());
        engine.slice_mut(score).unwrap()[1] = 9;
        engine.call(push, (&[2f32][..], 1, 0.5)).unwrap();
        let outcome = engine.reload("game.py", &source(&RULES.replace(old, new)), Discard::WhatCannotBeKept);
        assert_eq!(engine.call(push, (&[2f32][..], 1, 1.5)).unwrap().get::<i32>().unwrap(), 4, "{new}");
        assert_eq!(engine.slice::<i32>(score).unwrap()[1], 9, "{new}");
        outcome.map_or_else(|error| format!("refused: {}\n", error.message()), |report| report.to_string())
    });
    insta::assert_snapshot!(outcomes.concat(), @r"
    refused: name 'GIAN' is not defined
    refused: this field takes 1 index, not 2
    refused: name 'cels' is not defined
    refused: name 'rare' is not defined
    refused: rare() is missing the argument 'n'
    refused: the host uses `push`, which would no longer serve it: the program has nothing named `push`
    refused: the host uses `push`, which would no longer serve it: it needs 4 arguments, not 3
    refused: the host uses `push`, which would no longer serve it: its parameter `by` takes i32, not f32
    refused: the host uses `push`, which would no longer serve it: its parameter `count` has moved
    refused: the host uses `push`, which would no longer serve it: it returns (f32), not (i32)
    refused: the argument `cells` must be an array of f64, but is a 1-D array of f32
    refused: the kernel writes to the argument `cells`, which its caller gives as read-only
    refused: the host uses `frame`, which would no longer serve it: it takes 0 arguments, not 1
    refused: the host uses `score`, which would no longer serve it: it holds i64, not i32
    changed kernel `push`
    added kernel `spare`
    removed kernel `unused`
    resized field `score`: from [2] to [3]
    ");
}

#[test]
fn an_error_that_was_there_before_does_not_hold_up_an_edit() {
    let broken = RULES.replace("= GAIN\n@", "= GAIN + GIAN\n@");
    let mut engine = loaded(&broken);
    let report =
        engine.reload("game.py", &source(&broken.replace("GAIN = 1", "\nGAIN = 2")), Discard::Nothing).unwrap();
    assert_eq!(
        ["rare", "push", "score"].map(|name| report.outcome(name).unwrap()),
        [Outcome::Changed, Outcome::Kept, Outcome::Kept]
    );
    assert_eq!(Vec::from_iter(report.findings.iter().map(|it| (it.is_error, it.start.0))), [(true, 9)]);
}

#[test]
fn a_name_may_go_once_the_host_has_stopped_using_it() {
    let (mut engine, without) = (loaded(RULES), source(&RULES.replace("def push", "def shove")));
    engine.kernel("push").unwrap();
    engine.stop_using("push").unwrap();
    engine.kernel("push").unwrap();
    assert!(engine.load("game.py", &without).is_err());
    engine.stop_using("push").unwrap();
    engine.load("game.py", &without).unwrap();
    assert_eq!(refusal(engine.stop_using("psuh")), "ValueError: the host has not looked up `psuh`");
}

#[test]
fn every_version_must_serve_the_declared_interface() {
    let stubs = "
score = ti.field(ti.i32, 1)
@ti.kernel
def push(cells: ti.types.ndarray(ti.f32, ndim=1), count: ti.i32, by: ti.f32) -> ti.i32: ...
def frame(seconds): ...
";
    let mut engine = loaded(RULES);
    assert!(refusal(engine.declare_interface(&source("\ndef absent(): ..."))).contains("nothing named `absent`"));
    engine.load("game.py", &source(RULES)).unwrap();
    engine.declare_interface(&source(stubs)).unwrap();
    for (old, new, problem) in [
        ("ndarray()", "ndarray(ti.i32)", "its parameter `cells` takes an array of i32, not a 1-D array of f32"),
        ("def frame", "def tick", "the program has nothing named `frame`"),
        ("ti.i32, 2", "ti.i64, 2", "it holds i64, not i32"),
        ("ti.i32, 2", "ti.i32, (2, 2)", "it is 2-D, not 1-D"),
    ] {
        let message = refusal(engine.reload("game.py", &source(&RULES.replace(old, new)), Discard::Everything));
        assert!(message.ends_with(&format!("is not as the host has declared it: {problem}")), "{message}");
    }
    engine.load("game.py", &source(&RULES.replace("ti.i32, 2", "ti.i32, 9"))).unwrap();
}

#[test]
fn a_kernel_whose_gradient_is_in_use_must_still_have_one() {
    let body = "
x = ti.field(ti.f32, 2, needs_grad=True)
@ti.kernel
def square(): x[1] = x[0] * x[0]
def step(): square(), square.grad()
";
    let mut engine = loaded(body);
    step(&mut engine);
    let error = engine.load("game.py", &source(&body.replace("x[1] =", "x[0] ="))).unwrap_err();
    assert_eq!(error.class(), "TaichiGradientError");
}
