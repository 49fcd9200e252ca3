//! Far more threads than cores share loops of every size, and no iteration is lost or run twice.

use fajin::Tier;

use crate::harness::{options, run};

/// Loops that need few and many of the threads in turn, private copies of several stripes with a field of another
/// type among their cells, and blocks and lists that many threads activate at once.
const PROGRAM: &str = "
import taichi as ti
ti.init()
BINS = 10001
counts, marks = ti.field(ti.f32), ti.field(ti.i32)
ti.root.dense(ti.i, BINS).place(counts, marks)
cells, lists = ti.field(ti.i32), ti.field(ti.i32)
blocks = ti.root.pointer(ti.i, 16).pointer(ti.i, 16)
blocks.bitmasked(ti.i, 16).place(cells)
ti.root.dense(ti.i, 10).dynamic(ti.j, 1024, chunk_size=8).place(lists)
weights = ti.ndarray(ti.f32, 4)
weights.fill(2)
marks.fill(-1)

@ti.kernel
def scatter(count: ti.i32, weights: ti.types.ndarray()):
    for i in range(count):
        counts[i * 7 % BINS] += weights[i % 4]

@ti.kernel
def activate():
    for i in range(4096 * 5):
        cells[i * 17 % 4096] += 1
    for i in range(10000):
        lists[i % 10].append(i)

@ti.kernel
def check() -> tuple[ti.i32, ti.i32, ti.i32]:
    bins, fives, listed = 0, 0, 0
    for i in counts:
        bins += 1 if counts[i] == 132 and marks[i] == -1 else 0
    for i in cells:
        fives += 1 if cells[i] == 5 else 0
    for i, j in lists:
        listed += lists[i, j]
    return bins, fives, listed

for rounds in [1, 40, 2, 20, 3]:
    scatter(rounds * BINS, weights)
activate()
print(*check())
";

#[test]
fn sixty_four_threads_give_the_same_counts() {
    for tier in [Tier::Interpreter, Tier::Auto] {
        for chunk in [None, Some(48)] {
            let mut options = options(tier, 64);
            options.tuning.chunk = chunk;
            let run = run(options, PROGRAM);
            run.result.unwrap();
            assert_eq!(run.output, "10001 4096 49995000\n", "{tier:?} {chunk:?}");
        }
    }
}
