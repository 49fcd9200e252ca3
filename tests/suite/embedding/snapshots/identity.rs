//! Which field a restore takes for which, when names have moved or the program has been reloaded.

use super::{execute, file_of, saved, value_of};
use crate::embedding::keeping::edited;
use crate::embedding::{loaded, source};

const CHUNKS: &str = "
import enum
class Kind(enum.Enum):
    ROCK, SAND = 1, 2
chunks, queue = {}, []
def filled(value):
    cells = ti.field(ti.i32, 2)
    cells.fill(value)
    return cells
def make(*keys):
    for key in keys: chunks[KEYS[key]] = filled(key + 1)
def values(all): return [cells[0] for cells in all]
";

#[test]
fn the_chunks_of_a_dict_get_their_own_values_back() {
    for keys in
        ["[-1, 0, 1]", "[(0, 0), (0, -1), ('a.b', 1)]", "[Kind.ROCK, Kind.SAND, (Kind.SAND,)]", "[0.5, 1.5, 2.5]"]
    {
        let body = format!("{CHUNKS}KEYS = {keys}");
        let mut engine = loaded(&body);
        value_of(&mut engine, "make(0, 1, 2)");
        let (snapshot, file, sum) = (saved(&mut engine), file_of(&mut engine), engine.checksum().unwrap());
        engine.load("game.py", &edited(&body, &[("i32, 2", "i32,  2")])).unwrap();
        assert_eq!(engine.checksum().unwrap(), sum);
        value_of(&mut engine, "del chunks[KEYS[0]]\nfor cells in chunks.values(): cells.fill(0)");
        engine.load("game.py", &source(&body)).unwrap();
        engine.restore(&snapshot).unwrap();
        assert_eq!(value_of(&mut engine, "values(chunks.values())"), "[2, 3]", "{keys}");

        // A float gives no name.
        if !keys.contains(".5") {
            let mut other = loaded(&body);
            value_of(&mut other, "make(2, 0, 1)");
            let snapshot = other.snapshot_from_bytes(&file).unwrap();
            other.restore(&snapshot).unwrap();
            assert_eq!(value_of(&mut other, "values(chunks.values())"), "[3, 1, 2]", "{keys}");
        }
    }
}

#[test]
fn a_snapshot_follows_fields_through_reloads() {
    let body = format!("{CHUNKS}x = filled(7)\nlevels = {{n: filled(n) for n in (2, 3)}}\nshown = x");
    let mut engine = loaded(&body);
    value_of(&mut engine, "queue.extend(filled(n) for n in (1, 2, 3))");
    let snapshot = saved(&mut engine);
    let edits = [("(2, 3)", "(1, 2, 3)"), ("shown = x", "y = x\nshown = levels[2]"), ("x = f", "y = f"), ("y = x", "")];
    for count in [2, 4] {
        engine.load("game.py", &edited(&body, &edits[..count])).unwrap();
    }
    value_of(&mut engine, "queue.pop(0), [cells.fill(0) for cells in [y, *queue, *levels.values()]]");
    engine.restore(&snapshot).unwrap();
    assert_eq!(value_of(&mut engine, "values([y, shown, *queue, *levels.values()])"), "[7, 2, 2, 3, 0, 2, 3]");
}

#[test]
fn buffers_that_have_changed_places_change_back() {
    for (make, cells) in [("ti.field(ti.i32, 1)", ""), ("Pair(ti.field(ti.i32, 1), None)", ".cur")] {
        for (cur, nxt) in [("pair.cur", "pair.nxt"), ("both[0]", "both[1]"), ("front", "back")] {
            let body = format!(
                "
class Pair:
    def __init__(self, a, b): self.cur, self.nxt = a, b
_a = {make}
_b = {make}
pair, both, front, back = Pair(_a, _b), [_a, _b], _a, _b
def frame():
    global front, back
    {nxt}{cells}[0] = {cur}{cells}[0] + 1
    {cur}, {nxt} = {nxt}, {cur}
    return {cur}{cells}[0], {cur} is _a
"
            );
            let mut engine = loaded(&body);
            value_of(&mut engine, "frame()");
            let (snapshot, file) = (saved(&mut engine), file_of(&mut engine));
            for round in 0..3 {
                assert_eq!(value_of(&mut engine, "frame()"), "(2, True)", "{body}");
                if round == 1 {
                    engine.load("game.py", &source(&body)).unwrap();
                }
                engine.restore(&snapshot).unwrap();
            }
            assert_eq!(value_of(&mut engine, "frame()"), "(2, True)", "{body}");

            let mut other = loaded(&body);
            let snapshot = other.snapshot_from_bytes(&file).unwrap();
            other.restore(&snapshot).unwrap();
            assert_eq!(value_of(&mut other, "frame()"), "(2, True)", "{body}");
        }
    }
}

#[test]
fn a_tuple_that_was_reversed_and_a_name_that_was_moved_change_back() {
    let mut engine = loaded("\na, b = ti.field(ti.i32, 1), ti.field(ti.i32, 1)\nboth, current = (a, b), a");
    value_of(&mut engine, "class Viewer: pass\nviewer = Viewer()\nviewer.shown = a");
    let snapshot = saved(&mut engine);
    value_of(&mut engine, "both, current, viewer.shown = both[::-1], b, b");
    engine.restore(&snapshot).unwrap();
    assert_eq!(value_of(&mut engine, "both[0] is a, both[1] is b, current is a is viewer.shown"), "(True, True, True)");
}

#[test]
fn an_object_that_has_moved_up_a_list_keeps_its_fields() {
    let mut engine = loaded(&format!(
        "{CHUNKS}
shared = filled(9)
class Unit:
    def __init__(self, n): self.world, self.own = shared, filled(n)
units = [Unit(n) for n in (1, 2, 3)]"
    ));
    let snapshot = saved(&mut engine);
    value_of(&mut engine, "del units[0]\nunits[0].own.fill(0)");
    engine.restore(&snapshot).unwrap();
    assert_eq!(value_of(&mut engine, "values(unit.own for unit in units)"), "[2, 3]");
}

#[test]
fn a_restore_that_fails_leaves_the_names_as_they_are() {
    let mut engine = loaded("\na, b, gone = [ti.ndarray(ti.i32, 1) for _ in 'abc']\nboth = [a, b]");
    value_of(&mut engine, "start = ti.snapshot()\nboth.reverse()");
    let gone = engine.field("gone").unwrap();
    engine.destroy(gone).unwrap();
    assert!(execute(&mut engine, "ti.restore(start)").is_err());
    assert_eq!(value_of(&mut engine, "both[0] is b"), "True");
}
