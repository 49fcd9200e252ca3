//! Which value of a new version a reload takes for which of the old.

use fajin::{Discard, Outcome};

use super::keeping::{call, edited, loss, shown_after};
use super::{loaded, refusal, source};

#[test]
fn the_name_that_a_value_is_made_under_wins() {
    let body = "
class Holder:
    def __init__(self): self.x = ti.field(ti.i32, 1)
u, v, smoke, fire = ti.field(ti.i32, 1), ti.field(ti.i32, 1), Holder(), Holder()
w, water = ti.field(ti.i32, 1), Holder()
layers, systems = [u, v], [smoke, fire]
a = u; b = u; c = u; chosen = smoke
def play(): u[0], v[0], smoke.x[0], fire.x[0] = 1, 2, 3, 4
def show(): return str([it[0] for it in (u, v, smoke.x, fire.x, a, *layers, *[s.x for s in systems])])
";
    let made = "w, water = ti.field(ti.i32, 1), Holder()\n";
    let edits = [("layers, s", &*format!("{made}layers, s")), ("[u, v], [", "[w, u, v], [water, "), ("a = u", "a = w")];
    assert_eq!(shown_after(&body.replace(made, ""), &edits), "[1, 2, 3, 4, 0, 0, 1, 2, 0, 3, 4]");
}

#[test]
fn a_loops_variable_is_no_name_of_its_last_value() {
    let body = "
chunks = {}
for key in (1, 2):
    cells = ti.field(ti.i32, 1)
    chunks[key] = cells
def play(): chunks[1][0], chunks[2][0] = 1, 2
def show(): return str({key: it[0] for key, it in chunks.items()})
";
    assert_eq!(shown_after(body, &[("(1, 2)", "(1, 2, 3)")]), "{1: 1, 2: 2, 3: 0}");
}

#[test]
fn members_of_enums_and_of_named_tuples_go_by_name() {
    let body = "
import collections, enum
class State(enum.Enum):
    IDLE = 1
    RUN = 2
Purse = collections.namedtuple('Purse', 'hp gold')
state, kept = State.IDLE, []
def play(): kept.extend([State.IDLE, Purse(hp=1, gold=500)])
def show(): return str(kept)
";
    let edits = [("    IDLE", "    SPAWN = 0\n    IDLE"), ("'hp gold'", "'gold hp mp', defaults=[7]")];
    assert_eq!(shown_after(body, &edits), "[<State.IDLE: 1>, Purse(gold=500, hp=1, mp=7)]");
    assert_eq!(
        loss(body, &[("'hp gold'", "'mp hp gold'")])[0],
        "`kept[1]` (the new member `mp` of `Purse` has no default)"
    );
    assert_eq!(loss(body, &[("'hp gold'", "'hp'")])[0], "`kept[1]` (the new `Purse` has no member `gold`)");
}

#[test]
fn keys_that_are_not_plain_go_by_what_they_are_made_of() {
    let body = "
import enum
class Kind(enum.Enum):
    AIR, ROCK, SAND = 0, 1, 2
maps = {(kind, 0): ti.field(ti.i32, 1) for kind in [Kind.ROCK, Kind.SAND]}
def play():
    for (kind, _), cells in maps.items(): cells[0] = kind.value
def show(): return str([cells[0] for cells in maps.values()])
";
    assert_eq!(shown_after(body, &[("[Kind.ROCK", "[Kind.AIR, Kind.ROCK")]), "[0, 1, 2]");
}

#[test]
fn a_new_member_of_a_dataclass_needs_a_default() {
    let body = "
import dataclasses
@dataclasses.dataclass
class Unit:
    hp: int
made = []
def play(): made.append(Unit(3))
def show(): return str(made)
";
    assert_eq!(shown_after(body, &[("hp: int", "hp: int\n    mp: int = 4")]), "[Unit(hp=3, mp=4)]");
    assert!(loss(body, &[("hp: int", "hp: int\n    mp: int")])[0].contains("now computes `mp`"));
}

#[test]
fn an_edit_through_a_second_name_counts_for_what_was_drawn_by_chance() {
    let body = "
import random
class Unit:
    def __init__(self): self.side = random.random()
units, boss = [Unit()], Unit()
for n, unit in enumerate(units): unit.hp = 1
chosen = boss
chosen.hp = 2
def play(): pass
def show(): return f'{units[0].hp} {boss.hp}'
";
    assert_eq!(shown_after(body, &[("hp = 1", "hp = 10")]), "10 2");
    assert_eq!(shown_after(body, &[("hp = 2", "hp = 20")]), "1 20");
}

const PARTY: &str = "
class Unit:
    def __init__(self, name): self.name, self.hp, self.x = name, 9, ti.field(ti.i32, 1)
class Pet(Unit): pass
party = [Unit('a'), Unit('b'), Pet('b')]
def play():
    for n, unit in enumerate(party): unit.hp = unit.x[0] = n + 1
def show(): return ' '.join(f'{type(it).__name__[0]}{it.name}{it.hp}{it.x[0]}' for it in party)
";

#[test]
fn the_items_of_a_list_may_be_moved_or_edited_but_not_both() {
    for (edit, shown) in [
        (("[Unit('a')", "[Unit('c'), Unit('a')"), "Uc90 Ua11 Ub22 Pb33"),
        (("Unit('b'), Pet('b')", "Pet('b'), Unit('b')"), "Ua11 Pb33 Ub22"),
        (("Unit('a')", "Unit('c')"), "Uc11 Ub22 Pb33"),
    ] {
        assert_eq!(shown_after(PARTY, &[edit]), shown);
    }
    assert_eq!(loss(PARTY, &[("Unit('a'), ", "")])[1], "Ub22 Pb33");
    assert_eq!(loss(PARTY, &[("Unit('a'), Unit('b')", "Unit('b'), Unit('c')")])[1], "Ub90 Uc90 Pb33");
    assert_eq!(loss(PARTY, &[("Unit('a')", "Pet('a')")])[1], "Pa90 Ub22 Pb33");
    let reversing = PARTY.replace("def play():", "def play():\n    party.reverse()");
    assert!(loss(&reversing, &[("[Unit('a')", "[Unit('c'), Unit('a')")])[0].contains("has moved them"));
}

#[test]
fn an_object_that_was_made_while_running_needs_what_its_constructor_now_sets() {
    let body = PARTY.replace("def play():", "def play():\n    party.append(Unit('late'))");
    let setting = |value| format!("1); self.luck = {value}\nclass");
    let shown = shown_after(&body, &[("1)\nclass", &setting("5")), ("{it.x[0]}", "{it.luck}")]);
    assert_eq!(shown, "Ua15 Ub25 Pb35 Ulate45");
    let message = &loss(&body, &[("1)\nclass", &setting("len(name)"))])[0];
    assert!(
        message.starts_with("`party[3]` (`Unit.__init__` now computes `luck`, and does not run again)"),
        "{message}"
    );
}

#[test]
fn what_was_drawn_by_chance_is_kept_until_its_text_is_edited() {
    let body = "
import random, time
import numpy as np
class Unit:
    def __init__(self): self.side, self.hp = random.randrange(3), 9
    def act(self): return 1
SIZE = 2
started, touched, heights = time.time(), np.random.rand(SIZE), np.random.rand(3)
units = [Unit() for _ in range(random.randrange(5, 50))]
spots = {random.random(): ti.Vector([random.random(), 1]) for _ in range(2)}
seed = random.random()
def play(): touched[0], units[0].hp = 42, 1
def show(): return str([started, touched, heights, [(it.side, it.hp) for it in units], spots, seed])
";
    let mut engine = loaded(body);
    call(&mut engine, "play");
    let before = call(&mut engine, "show");
    for edits in [&[][..], &[("return 1", "return 2"), ("42, 1", "43, 1")]] {
        let report = engine.reload("game.py", &edited(body, edits), Discard::Nothing).unwrap();
        assert_eq!((report.to_string(), &call(&mut engine, "show")), (String::new(), &before));
    }
    let edits = [("SIZE = 2", "SIZE = 4"), ("seed = random.random()", "seed = random.randrange(7, 8)")];
    let report = engine.reload("game.py", &edited(body, &edits), Discard::Nothing).unwrap();
    assert_eq!(report.outcome("touched"), Some(Outcome::Changed));
    assert!(call(&mut engine, "show").ends_with(", 7]"));
}

#[test]
#[cfg(feature = "linalg")]
fn sparse_matrices_and_solvers_are_kept() {
    let body = "
matrix, solver = ti.linalg.SparseMatrix.from_triplets((1, 1), [0], [0], [2.0]), ti.linalg.SparseSolver(ti.f64)
def play():
    matrix[0, 0] = 4
    solver.compute(matrix)
def show(): return f'{matrix[0, 0]} {solver.solve([2.0])}'
";
    assert_eq!(shown_after(body, &[]), "4.0 [0.5]");
}

#[test]
fn a_destroyed_tree_stays_so_until_its_text_is_edited() {
    let body = "\nx = ti.field(ti.i32, 4)\nx.fill(3)";
    let mut engine = loaded(body);
    let x = engine.field("x").unwrap();
    engine.destroy(x).unwrap();
    for _ in 0..2 {
        engine.load("game.py", &source(body)).unwrap();
        assert!(refusal(engine.slice::<i32>(x)).contains("destroyed"));
    }
    engine.load("game.py", &edited(body, &[("4", "2")])).unwrap();
    assert_eq!(engine.slice::<i32>(x).unwrap(), [3, 3]);
}

#[test]
fn the_report_says_what_has_become_of_a_fields_values() {
    let body = "
fine, small = ti.field(ti.types.quant.fixed(10, max_value=4.0)), ti.field(ti.types.quant.int(5))
word = ti.BitpackedFields(32)
word.place(fine, small)
ti.root.dense(ti.i, 4).place(word)
gravity = ti.field(ti.f32, 8, offset=0)
gravity[0] = 9.8
@ti.kernel
def scale(by: ti.f64): pass
def play(): fine[0], small[0] = -1.5, -3
def show(): return f'{fine[0]} {small[0]}'
";
    let edits = [
        ("fixed(10", "fixed(14"),
        ("fixed(10, max_value=4.0", "fixed(14, max_value=2.0"),
        ("int(5)", "int(9)"),
        ("offset=0", "offset=-2"),
        ("9.8", "3.7"),
        ("ti.f64", "ti.f16"),
    ];
    let outcomes = edits.map(|edit| {
        let mut engine = loaded(body);
        engine.kernel("scale").unwrap();
        call(&mut engine, "play");
        let outcome = engine.reload("game.py", &edited(body, &[edit]), Discard::Nothing);
        assert_eq!(call(&mut engine, "show"), "-1.5 -3");
        outcome.map_or_else(|error| format!("refused: {}\n", error.message()), |report| report.to_string())
    });
    insta::assert_snapshot!(outcomes.concat(), @r"
    changed field `fine`: it has another layout, or its numbers have other bits
    refused: the reload would lose the data of `fine` (it was quant.fixed(10, scale=0.0078125), and quant.fixed(14, scale=0.000244140625) cannot hold all of those numbers)
    changed field `small`: it has another layout, or its numbers have other bits
    resized field `gravity`: from [8] at the offset [0] to [8] at the offset [-2], without the cells that are now outside it
    kept field `gravity`: it has its old data, and not what the edited text writes to it
    refused: the host uses `scale`, which would no longer serve it: its parameter `by` takes f16, not f64
    ");
}
