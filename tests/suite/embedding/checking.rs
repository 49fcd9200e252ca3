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
