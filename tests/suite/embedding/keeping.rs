//! What a reload keeps of a program's data, and what it refuses to lose.

use fajin::{Discard, Engine, Outcome};

use super::{loaded, refusal, source};

pub(super) fn call(engine: &mut Engine, name: &str) -> String {
    let function = engine.kernel(name).unwrap();
    let shown = engine.call(function, ()).unwrap().get().unwrap_or_default();
    engine.stop_using(name).unwrap();
    shown
}

pub(super) fn edited(body: &str, edits: &[(&str, &str)]) -> String {
    source(&edits.iter().fold(body.to_owned(), |body, (old, new)| {
        assert!(body.contains(old), "{old}");
        body.replace(old, new)
    }))
}

/// Calls `play`, reloads twice with the edits, and gives what `show` then returns.
#[track_caller]
pub(super) fn shown_after(body: &str, edits: &[(&str, &str)]) -> String {
    let mut engine = loaded(body);
    call(&mut engine, "play");
    for _ in 0..2 {
        engine.load("game.py", &edited(body, edits)).unwrap();
    }
    call(&mut engine, "show")
}

/// Gives the refusal, which must have changed nothing, and what `show` returns once the loss has been allowed.
#[track_caller]
pub(super) fn loss(body: &str, edits: &[(&str, &str)]) -> [String; 2] {
    let mut engine = loaded(body);
    call(&mut engine, "play");
    let (before, message) = (call(&mut engine, "show"), refusal(engine.load("game.py", &edited(body, edits))));
    assert_eq!(call(&mut engine, "show"), before);
    let report = engine.reload("game.py", &edited(body, edits), Discard::WhatCannotBeKept).unwrap();
    assert!(report.changes.iter().any(|change| change.outcome == Outcome::Discarded));
    [message.replace("RuntimeError: the reload would lose the data of ", ""), call(&mut engine, "show")]
}

#[test]
fn each_layout_keeps_the_overlap_with_each_other() {
    let layouts = [
        ("x = ti.field(T, 8)", 0..8),
        ("x = ti.field(T, 6, offset=-2)", -2..4),
        ("x = ti.ndarray(T, 12)", 0..12),
        ("x = ti.field(T); ti.root.dense(ti.i, 2).dense(ti.i, 3).place(x)", 0..6),
        ("x = ti.field(T); ti.root.pointer(ti.i, 4).dense(ti.i, 2).place(x)", 0..8),
        ("x = ti.field(T); ti.root.bitmasked(ti.i, 16).place(x, offset=-4)", -4..12),
        ("x = ti.field(T); ti.root.dynamic(ti.i, 7).place(x)", 0..7),
    ];
    let text = |layout: &str, ty, indices: &std::ops::Range<i32>| {
        format!(
            "\nT, R = {ty}, range({}, {})\n{layout}\ndef play():\n    for i in R[1::3]: x[i] = 10 + i\ndef show(): return str([int(x[i]) for i in R])",
            indices.start, indices.end
        )
    };
    for (old, written) in &layouts {
        for (new, read) in &layouts {
            let mut engine = loaded(&text(old, "ti.i16", written));
            call(&mut engine, "play");
            engine.load("game.py", &source(&text(new, "ti.f32", read))).unwrap();
            let value = |i: i32| if written.contains(&i) && (i - written.start) % 3 == 1 { 10 + i } else { 0 };
            assert_eq!(
                call(&mut engine, "show"),
                format!("{:?}", Vec::from_iter(read.clone().map(value))),
                "{old} to {new}"
            );
        }
    }
}

#[test]
fn a_resized_sparse_field_keeps_its_active_cells_even_if_they_are_zero() {
    let body = "
x = ti.field(ti.i32)
ti.root.pointer(ti.i, 4).bitmasked(ti.i, 4).place(x)
x[0] = 1
@ti.kernel
def active() -> ti.i32:
    bits = 0
    for i in x: bits |= 1 << i
    return bits
def play():
    ti.deactivate_all_snodes()
    x[2], x[9] = 0, 5
def show(): return bin(active())
";
    assert_eq!(shown_after(body, &[("pointer(ti.i, 4)", "pointer(ti.i, 7)")]), "0b1000000100");
}

const UNITS: &str = "
@ti.dataclass
class Unit:
    hp: ti.i16
    at: ti.math.vec2
    def describe(self): return 'old'
early, array, made = Unit.field(shape=2), ti.ndarray(Unit, 2), []
def play():
    made.extend([Unit.field(shape=2), ti.ndarray(Unit, 2)])
    for units in [early, array] + made: units[1] = Unit(hp=7, at=[1, 2])
    made.append([None, Unit(hp=7, at=[1, 2])])
def show():
    return str({f'{u[1].hp} {u[1].at.y} {u[1].describe()}' for u in [early, array] + made})
";

#[test]
fn members_are_kept_by_name_in_what_was_made_early_or_late() {
    let reordered = ("    hp: ti.i16\n    at: ti.math.vec2", "    new: ti.u8\n    at: ti.math.vec2\n    hp: ti.i64");
    assert_eq!(shown_after(UNITS, &[("'old'", "'new'")]), "{'7 2.0 new'}");
    assert_eq!(shown_after(UNITS, &[reordered]), "{'7 2.0 old'}");
}

#[test]
fn data_that_does_not_fit_is_lost_only_on_request() {
    let body = "
a, b = ti.field(ti.i32, 2), ti.Struct.field({'m': ti.f32, 'n': ti.i32}, shape=2)
def play(): a.fill(3), b.n.fill(4)
def show(): return f'{a.to_numpy().sum()} {b.n[0]}'
";
    let cases = [
        (("i32, 2), ti.S", "u8, 2), ti.S"), "`a` (it was i32, and u8 cannot hold all of those numbers)", "0 4"),
        (("i32, 2), ti.S", "f32, 2), ti.S"), "`a` (it was i32, and f32 cannot hold all of those numbers)", "0.0 4"),
        (("i32, 2), ti.S", "i32, (2, 2)), ti.S"), "`a` (it was 1-D, and is now 2-D)", "0 4"),
        (("'m': ti.f32, ", ""), "`b.m` (the new version's elements do not have it)", "6 4"),
    ];
    for (edit, message, after) in cases {
        assert_eq!(loss(body, &[edit]), [message, after]);
    }
}

const WORLD: &str = "
import collections, enum, random
import numpy as np
class Mood(enum.Enum):
    CALM, WILD = 1, 2
@ti.data_oriented
class Chunk:
    count = 0
    def __init__(self):
        Chunk.count += 1
        self.rock = ti.field(ti.i32)
        builder = ti.FieldsBuilder()
        self.blocks = builder.pointer(ti.i, 8)
        self.blocks.dense(ti.i, 2).place(self.rock)
        self.tree, self.itself = builder.finalize(), self
    @ti.kernel
    def dig(self) -> ti.i32:
        self.rock[3] += 1
        return self.rock[3]
def counter():
    n = 0
    def step():
        nonlocal n
        n += 1
        return n
    return step
chunks, frame, speed, mood, tick, ticks = {}, 0, 1.5, Mood.CALM, counter(), []
front, back, placed_late = ti.field(ti.i32, 2), ti.field(ti.i32, 2), ti.field(ti.i32)
points = ti.Vector.field(2, ti.i32, 2)
table, wind, queue, seen = np.zeros(2), ti.Vector([0, 0]), collections.deque(), {Mood.CALM: {1}}
random.seed(1)
def play():
    global frame, front, back, mood, extra, point, row
    if frame == 0:
        ti.root.dense(ti.i, 2).place(placed_late)
        extra, point, row = ti.ndarray(ti.i32, 3), points[1], table[1:]
        ticks.append(counter())
    frame += 1
    chunks[frame, 0] = Chunk()
    if frame > 2: chunks.pop((frame - 2, 0)).tree.destroy()
    front, back, mood = back, front, Mood.WILD
    front[0] += frame
    placed_late[1] += 1
    extra[2] += tick() + ticks[0]()
    point.x += 1
    row[0] += random.randrange(100)
    wind[1] += sum(chunk.dig() for chunk in chunks.values())
    queue.append(frame), seen[Mood.CALM].add(frame + 1)
def show():
    data = [it.to_numpy().tolist() for it in (front, back, placed_late, extra, points)]
    return str([frame, speed, Chunk.count, list(chunks), mood is Mood.WILD, table, wind, queue, seen, data])
";

#[test]
fn a_game_that_is_reloaded_in_every_frame_ends_as_a_straight_run_does() {
    let (mut straight, mut reloaded) = (loaded(WORLD), loaded(WORLD));
    for frame in 0..7 {
        call(&mut straight, "play");
        call(&mut reloaded, "play");
        let report = reloaded.reload("game.py", &source(&format!("{WORLD}# {frame}")), Discard::Nothing).unwrap();
        assert!(report.changes.iter().all(|change| change.outcome == Outcome::Kept), "{report}");
        assert_eq!(call(&mut reloaded, "show"), call(&mut straight, "show"));
        assert_eq!(reloaded.checksum().unwrap(), straight.checksum().unwrap());
    }
    assert!(call(&mut reloaded, "show").starts_with("[7, 1.5, 7, [(6, 0), (7, 0)], True"));
    assert_eq!(reloaded.trees().count(), straight.trees().count());
}

#[test]
fn a_snapshot_from_before_a_reload_restores_what_was_made_while_running() {
    let mut engine = loaded(&format!("{WORLD}def dig(): chunks[1, 0].dig()"));
    call(&mut engine, "play");
    let (mut snapshot, sum) = (fajin::Snapshot::default(), engine.checksum().unwrap());
    engine.save(&mut snapshot).unwrap();
    call(&mut engine, "dig");
    engine.load("game.py", &source(WORLD)).unwrap();
    assert_ne!(engine.checksum().unwrap(), sum);
    engine.restore(&snapshot).unwrap();
    assert_eq!(engine.checksum().unwrap(), sum);
}

#[test]
fn closures_and_classes_that_were_made_while_running_are_kept() {
    let body = "
import functools
made = []
def play():
    cells = ti.field(ti.i32, 1)
    @ti.kernel
    def bump(by: ti.types.ndarray()) -> ti.i32:
        cells[0] += 1
        return cells[0]
    class Local:
        def name(self): return 'old'
    by = ti.ndarray(ti.i32, 1)
    made.extend([functools.partial(bump, by), Local().name, functools.cache(lambda: 3)])
    made[0]()
def show(): return str([call() for call in made])
";
    assert_eq!(shown_after(body, &[("+= 1", "+= 10"), ("'old'", "'new'")]), "[11, 'new', 3]");
}

#[test]
fn lazy_grad_reaches_a_field_that_was_made_while_an_earlier_version_ran() {
    let body = "
made = []
def play():
    made.append(ti.Vector.field(2, ti.f32, 3))
def show():
    ti.root.lazy_grad()
    made[0].grad[1] = [4, 5]
    return str(made[0].grad.to_numpy().sum())
";
    assert_eq!(shown_after(body, &[("[4, 5]", "[4, 6]")]), "10.0");
}

#[test]
fn no_part_of_a_file_wipes_anything() {
    let (mut engine, text) = (loaded(WORLD), source(WORLD));
    call(&mut engine, "play");
    let before = call(&mut engine, "show");
    let ends = text.match_indices('\n').map(|(end, _)| end).chain([0]);
    let accepted = ends.filter(|&end| engine.load("game.py", &text[..end]).is_ok()).count();
    engine.load("game.py", &text).unwrap();
    assert_eq!((call(&mut engine, "show"), accepted > 0), (before, true));
}

#[test]
fn what_was_made_while_running_gets_the_new_code_and_an_edit_of_a_plain_value_wins() {
    let mut engine = loaded(WORLD);
    call(&mut engine, "play");
    let edits =
        [("rock[3] += 1", "rock[3] += 100"), ("n += 1", "n += 1000"), ("{}, 0, 1.5", "{}, 10, 2.5"), ("> 2", "> 99")];
    let report = engine.reload("game.py", &edited(WORLD, &edits), Discard::Nothing).unwrap();
    assert_eq!(report.outcome("frame"), Some(Outcome::Changed));
    call(&mut engine, "play");
    let shown = call(&mut engine, "show");
    assert!(
        shown.starts_with("[11, 2.5, 2, [(1, 0), (11, 0)]") && shown.contains("202]") && shown.contains("2004]"),
        "{shown}"
    );
}

#[test]
fn another_name_for_a_field_does_not_move_its_data() {
    let body = "
def show(): return f'{current[0]} {a[0]} {b[0]}'
a, b = ti.field(ti.i32, 1), ti.field(ti.i32, 1)
current = a
def play(): a[0], b[0] = 1, 2
";
    assert_eq!(shown_after(body, &[("current = a", "current = b")]), "2 1 2");
}

#[test]
fn a_value_that_cannot_move_is_lost_only_on_request() {
    let body = "
import functools, itertools
class Enemy: pass
ids, enemies, score = itertools.count(), [], 0
@functools.cache
def cost(): return 1
def play():
    global score
    score = 5 * cost()
    enemies.append(Enemy())
def show(): return f'{len(enemies)} {cost()}'
";
    assert_eq!(shown_after(body, &[("return 1", "return 2")]), "1 2");
    let no_class = ["`enemies[0]` (the new version has no class `Enemy`)", "0 1"];
    assert_eq!(loss(body, &[("class Enemy: pass", "Enemy = int")]), no_class);
    let no_variable = ["`score` (the program has changed it, and the new version does not have it)", "1 1"];
    assert_eq!(loss(body, &[(", score = itertools.count(), [], 0", " = itertools.count(), []")]), no_variable);
    let advanced = ["`ids` (a `generator` cannot move to a new version)", "1 1"];
    assert_eq!(loss(&body.replace("5 * cost()", "next(ids)"), &[]), advanced);
}

#[test]
fn the_settings_and_the_snapshots_of_a_program_are_kept() {
    let body = "
early = ti.Snapshot()
@ti.kernel
def third() -> float: return x[0] / 3
def play():
    global x, late
    ti.init(default_fp=ti.f64)
    x = ti.field(float, 1)
    x[0] = 1
    ti.snapshot(into=early)
    x[0] = 6
    late = ti.snapshot()
def show(): return str([ti.restore(snapshot) or third() for snapshot in (early, late)])
";
    assert_eq!(shown_after(body, &[]), "[0.3333333333333333, 2.0]");
}

#[test]
fn a_module_that_a_function_has_imported_keeps_its_state() {
    struct OneModule;
    impl fajin::Host for OneModule {
        fn print(&mut self, _: &str) -> std::io::Result<()> {
            Ok(())
        }

        fn print_error(&mut self, _: &str) -> std::io::Result<()> {
            Ok(())
        }

        fn read_file(&mut self, path: &std::path::Path) -> std::io::Result<Vec<u8>> {
            let text = source("\ngold, visits = ti.field(ti.i32, 1), 0");
            path.ends_with("shop.py").then(|| text.into_bytes()).ok_or(std::io::ErrorKind::NotFound.into())
        }
    }
    let text = "def visit():\n    import shop\n    shop.gold[0] += 5\n    shop.visits += 1\n    return f'{shop.gold[0]} {shop.visits}'";
    let mut engine = Engine::new(fajin::Options::default(), OneModule);
    for visits in 1..4 {
        engine.load("game.py", text).unwrap();
        assert_eq!(call(&mut engine, "visit"), format!("{} {visits}", 5 * visits));
    }
}
