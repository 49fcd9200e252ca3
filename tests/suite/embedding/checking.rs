//! Checks of files that are not loaded.

use fajin::Finding;

use super::{loaded, source};

/// Each finding as its line, `E` or `W`, and its message.
fn check(body: &str) -> Vec<String> {
    let line = |it: &Finding| format!("{} {} {}", it.start.0, if it.is_error { 'E' } else { 'W' }, it.message);
    loaded("").check("mod.py", &source(body)).unwrap().iter().map(line).collect()
}

#[test]
fn every_kernel_is_reported_and_each_undefined_name() {
    let found = check(
        "
x = ti.field(ti.i32, 4)
@ti.func
def helper(): return mising
@ti.kernel
def names():
    x[0] = one
    x[1] = two
@ti.kernel
def rank(): x[0, 0] = 1
@ti.kernel
def through_a_func(cells: ti.template()):
    cells[0] = helper() + ti.sqr(2)
@ti.kernel
def typed(cells: ti.types.ndarray(ti.f32, ndim=2)): cells[0] = 1
@ti.kernel
def lossy(): x[0] = ti.random()
@ti.kernel
def untyped(a): pass
@ti.data_oriented
class Cloth:
    @ti.kernel
    def relax(self): self.y[0] = 1
cloth = Cloth()
def step(): rank(1)
",
    );
    insta::assert_snapshot!(found.join("\n"), @r"
    4 E name 'mising' is not defined
    7 E name 'one' is not defined
    8 E name 'two' is not defined
    10 E this field takes 1 index, not 2
    13 E `taichi.sqr` does not exist, or fajin does not support it
    15 E this array takes 2 indices, not 1
    17 W storing f32 in a cell of i32 may lose precision
    19 E the kernel's parameter `a` needs a type
    23 E 'Cloth' object has no attribute 'y'
    25 E rank() takes 0 arguments, but got 1
    ");
}

#[test]
fn what_may_not_happen_is_no_error() {
    let found = check(
        "
late, unplaced, levels = None, ti.field(ti.f32), []
def make():
    global late, later
    late = later = ti.field(ti.f32, 4)
@ti.kernel
def a(): late[0] = 1
@ti.kernel
def b(): later[0] = 1
@ti.kernel
def c(): unplaced[0] = 1
@ti.kernel
def d(): levels[0][0] = 1
@ti.kernel
def e(cells: ti.types.ndarray(), other: ti.template()):
    cells[0, 1, 2, 3].mass = other[1]
    if ti.static(False): absent()
",
    );
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it[..4])), ["7 W ", "9 W ", "11 W", "13 W", "17 W"], "{found:?}");
}

#[test]
fn nothing_is_launched_and_no_main_loop_is_entered() {
    let mut engine = loaded("\nkept = ti.field(ti.i32, 1)\nkept[0] = 7");
    engine.define_function("entered", |_| panic!("the loop was entered"));
    let body = "
x = ti.field(ti.i32, 4)
fields = []
for n in range(2): fields.append(ti.field(ti.f32, 1))
@ti.kernel
def mark(cells: ti.template()) -> ti.i32:
    cells[0] = 1
    return 5
@ti.kernel
def second(): fields[1][0] = 1
assert (mark(x), x[0]) == (0, 0)
def frame(): mark(x)
def main():
    while True:
        entered()
        frame()
main()
for hidden in [mark]:
    while True: hidden(x)
";
    assert_eq!(engine.check("mod.py", &source(body)).unwrap(), []);
    let kept = engine.field("kept").unwrap();
    assert_eq!(engine.slice::<i32>(kept).unwrap(), [7]);
    assert_eq!(check(&body.replace("cells[0] = 1", "cells[0, 0] = 1").replace("entered()", "pass")).len(), 1);
}

#[test]
fn positions_count_characters_however_the_file_is_saved() {
    let clean = "print('é', a)\nimport taichi as ti\n@ti.kernel\ndef k(): print('é', b)\n";
    for text in [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
        let found = loaded("").check("mod.py", &text).unwrap();
        let found = Vec::from_iter(found.iter().map(|it| (it.is_error, it.start, it.end)));
        assert_eq!(found, [(true, (1, 12), (1, 13)), (true, (4, 21), (4, 22))]);
    }
    assert_eq!(check("\ndef (").len(), 1);
}

#[test]
fn a_kernel_that_the_constants_rule_out_is_held_only_to_its_names() {
    let body = "
DIM = 2
p = ti.Vector.field(DIM, float, 2)
@ti.kernel
def start_3d(): p[0] = [1, 2, 3]
def setup_3d(): start_3d()
def start():
    if DIM == 3: setup_3d()
";
    let severities = |old, new| String::from_iter(check(&body.replace(old, new)).iter().map(|it| &it[2..3]));
    assert_eq!(severities("", ""), "W");
    assert_eq!(severities("if DIM == 3: setup_3d()", "setup_3d() if DIM > 2 else None"), "W");
    assert_eq!(severities("DIM == 3", "DIM == 2"), "E");
    assert_eq!(severities("2, 3]", "2, three]"), "E");

    let body = body.replace("DIM = 2", "DIM = 3").replace("field(DIM", "field(3").replace("[1, 2, 3]", "[1] * DIM");
    let mut engine = loaded(&body);
    super::keeping::call(&mut engine, "start");
    engine.load("game.py", &source(&body.replace("DIM = 3", "DIM = 2"))).unwrap();
}

#[test]
fn a_plain_function_must_be_given_its_arguments() {
    let body = "\ndef helper(a, b): return a\ndef frame(): return helper(1)";
    assert_eq!(check(body), ["3 E helper() is missing the argument 'b'"]);
}

#[test]
fn a_kernel_in_a_class_reads_a_global_by_its_plain_name() {
    let body = "
@ti.func
def __next(x): return x + 1
@ti.data_oriented
class Counter:
    @ti.kernel
    def two(self) -> int:
        __one = 1
        return __next(__one)
assert Counter().two() in (0, 2)
def show(): return str(Counter().two())
";
    assert_eq!((check(body), super::keeping::call(&mut loaded(body), "show")), (vec![], "2".into()));
}
