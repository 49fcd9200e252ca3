//! Arrays as an engine sees them: reused code, freed memory and warnings.

use fajin::Tier;

use crate::harness::{interpret, on_each_isa, options, run};

const PRELUDE: &str = "
import taichi as ti
ti.init()

@ti.kernel
def bump(a: ti.types.ndarray()):
    for index in ti.grouped(a):
        a[index] += 1

@ti.kernel
def double(a: ti.template()):
    for index in ti.grouped(a):
        a[index] *= 2
";

#[test]
fn a_new_size_compiles_nothing() {
    let program = "
@ti.kernel
def noted(a: ti.types.ndarray(), b: ti.template()):
    ti.static_print('staged')

for n in range(20):
    a = ti.Vector.ndarray(3, ti.f32, (n, 21 - n))
    bump(a), double(a), noted(a, a[:0])";
    let run = interpret(&format!("{PRELUDE}{program}"));
    run.result.unwrap();
    assert_eq!(run.output, "staged\n");
    assert_eq!(Vec::from_iter(run.engine.loaded_kernels().map(|kernel| kernel.stats().launches)), [20, 20, 20]);
}

#[test]
fn a_swap_of_held_arrays_stages_nothing() {
    let program = "
class Pair:
    def __init__(self): self.parts = {'both': [ti.ndarray(ti.i32, 3), ti.ndarray(ti.i32, 3)]}
pair = Pair()

@ti.kernel
def step():
    ti.static_print('staged')
    old, new = ti.static(pair.parts['both'])
    for i in range(old.shape[0]):
        new[i] = sum(part[i] for part in (old,)) + 1

for n in range(20):
    step()
    latest, pair = pair.parts['both'][1], Pair()
    pair.parts['both'][0] = latest
print(latest[2])";
    let run = interpret(&format!("{PRELUDE}{program}"));
    run.result.unwrap();
    assert_eq!(run.output, "staged\n20\n");
}

#[test]
fn memory_is_freed_with_the_last_reference() {
    let program = "
def large():
    try:
        return ti.ndarray(ti.u8, 600_000)
    except ti.TaichiRuntimeError:
        return None

@ti.kernel
def through_a_global() -> ti.i32:
    return a[7]

for _ in range(3):
    a = large()
    bump(a), double(a)
    view = a[7::1000]
    print(through_a_global(), end=' ')
    del a
    print(large(), view[0])
    del view";
    let mut options = options(Tier::Interpreter, 1);
    options.max_memory = Some(1 << 20);
    let run = run(options, &format!("{PRELUDE}{program}"));
    run.result.unwrap();
    assert_eq!(run.output, "2 None 2\n".repeat(3));
}

#[test]
fn an_index_out_of_range_is_reported_with_the_real_shape_on_every_tier() {
    let program = "
@ti.kernel
def stray(grid: ti.types.ndarray(), row: ti.i32) -> ti.i32:
    grid[row, 1] = 5
    return grid[row, 1]

whole = ti.ndarray(ti.i32, (6, 4))
print(stray(whole[:3], 3), whole[3, 1])";
    for options in [options(Tier::Interpreter, 1)].into_iter().chain(on_each_isa(options(Tier::Jit, 1))) {
        let run = run(options, &format!("{PRELUDE}{program}"));
        assert_eq!(run.output, "0 0\n");
        let expected = "index [3, 1] is out of range for the array `grid` of shape [3, 4]";
        assert!(run.warnings.contains(expected), "{}", run.warnings);
    }
}
