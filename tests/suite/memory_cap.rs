//! The cap on memory, at module scope and in compilation, and the freeing of cycles.

use fajin::{Console, Engine, Tier};

use crate::harness::options;
use crate::heap::{HELD, PEAK};
use crate::linalg::LARGE as LINALG;

const CAP: isize = 4 << 20;

fn capped() -> Engine {
    let mut options = options(Tier::Interpreter, 1);
    options.max_memory = Some(CAP as u64);
    Engine::new(options, Console)
}

#[test]
fn a_program_that_grows_is_stopped_near_the_cap_and_all_is_given_back() {
    let repeated = |text: &str| text.repeat(5000);
    let bits = "import taichi as ti\nf = ti.field(ti.types.quant.int(1, False))\n\
                ti.root.dense(ti.i, 200000).quant_array(ti.i, 32, max_num_bits=32).place(f)\nf[0] = 1\n";
    for program in [
        "a = []\nwhile True: a.append(0)".into(),
        "a = [0]\nwhile True: a += a".into(),
        "a = 'x'\nwhile True: a += a".into(),
        "a = {}\nwhile True: a[len(a)] = 0".into(),
        "a = ()\nwhile True: a = (a,)".into(),
        "class A: pass\na = None\nwhile True: b = A(); b.next = a; a = b".into(),
        "a = []\nwhile True:\n    try: a.append('x' * 1000)\n    except MemoryError: pass".into(),
        "'x' * 10**8".into(),
        "[0] * 10**8".into(),
        "list(range(10**8))".into(),
        "list('x' * 10**6)".into(),
        "('x ' * 500000).split()".into(),
        "('{0}' * 10**4).format('x' * 10**5)".into(),
        "repr(['x' * 10**5] * 10**4)".into(),
        "sorted([[0] * 10**4] * 10**4, key=list)".into(),
        format!("a = [0] * 10**4\n[{}]", repeated("a[:], ")),
        format!("def f(): return {}f()\nf()", "-".repeat(900)),
        repeated("a = 0\n").repeat(100),
        "import numpy as np\nnp.broadcast_to(0, (10**4, 10**4)).tolist()".into(),
        "import numpy as np\nnp.zeros((10**5, 10**5, 0)).tolist()".into(),
        format!("{bits}ti.snapshot().save('bits.npz')"),
        format!("{bits}saved = ti.snapshot()\nti.init()\n{}ti.restore(saved)", bits.replace("200000", "200001")),
        "import taichi as ti\nti.linalg.SparseMatrix(10**8)".into(),
        format!("{LINALG}a = sparse((10**4, 1), range(10**4), [0] * 10**4)\na @ a.transpose()"),
        format!("{LINALG}ti.linalg.SparseSolver().compute(tangle(4000, 0))"),
        format!("{LINALG}ti.linalg.SparseSolver(solver_type='LU').compute(tangle(1600, 1))"),
        format!("{LINALG}fill(ti.linalg.SparseMatrixBuilder(1), 10**8)"),
        "import numpy as np\nstr(np.broadcast_to(0, (6,) * 10))".into(),
        "import taichi as ti\n@ti.kernel\ndef k(x: ti.f32):\n    for i in ti.static(range(10**5)): print(x + i)\nk(1)"
            .into(),
    ] {
        let shown = &program[..program.len().min(100)];
        let before = HELD.get();
        PEAK.set(before);
        let message = capped().load("mod.py", &program).expect_err(shown).message().to_owned();
        assert!(message.contains("memory cap of 4194304 bytes"), "{shown}: {message}");
        // A list that moves to a block of twice the size has both for a moment.
        assert!(PEAK.get() - before < 5 * CAP, "{shown}: {}", PEAK.get() - before);
        assert!(HELD.get() - before < 10_000, "{shown}: {}", HELD.get() - before);
    }
}

#[test]
fn a_program_can_handle_the_error_and_the_host_can_reload() {
    let source = "
kept = []
def grow():
    while True: kept.append([0] * 100)
def recover():
    try: grow()
    except MemoryError: kept.clear()
    return len([0] * 50000)
";
    let mut engine = capped();
    engine.load("mod.py", source).unwrap();
    let (grow, recover) = (engine.kernel("grow").unwrap(), engine.kernel("recover").unwrap());
    for _ in 0..3 {
        assert_eq!(engine.call(recover, ()).unwrap().get::<i32>().unwrap(), 50000);
    }
    for _ in 0..3 {
        assert_eq!(engine.call(grow, ()).unwrap_err().class(), "MemoryError");
    }
    engine.reload("mod.py", source, fajin::Discard::Everything).unwrap();
    assert_eq!(engine.call(recover, ()).unwrap().get::<i32>().unwrap(), 50000);
}

#[test]
fn what_the_host_frees_or_allocates_does_not_add_up() {
    let (mut engine, mut log) = (capped(), Vec::new());
    engine.define_function("log", move |_| {
        log.push(vec![1u8; 100_000]);
        Ok(log.len().to_string().as_str().into())
    });
    engine.load("mod.py", "def fail():\n    log()\n    raise ValueError('x' * 100000)").unwrap();
    let fail = engine.kernel("fail").unwrap();
    for _ in 0..200 {
        let error = engine.call(fail, ()).unwrap_err();
        assert_eq!(error.class(), "ValueError");
        std::thread::spawn(move || drop(error)).join().unwrap();
    }
}

/// Each makes garbage that holds `load`.
const CYCLES: &[&str] = &[
    "a = [load]; a.append(a)",
    "a = [load]; a += [a]",
    "a = [load, 0]; a[1] = (a,)",
    "a = [load]; a[1:] = [a]",
    "a = {0: load}; a[1] = a",
    "a = {0: load}; a.update(me=a)",
    "a = Node(); a.load = load; a.peers = {a}",
    "a = Node(); a.load = load; a.callback = a.method",
    "a = Node(); a.__dict__.update(me=a, load=load)",
    "def again(): return again, load",
    "def f(kept=load): pass\n    f.me = f",
    "class A(Node):\n        kept = load\n        def method(self): super().method()",
    "a = [load]; a.append(iter(a))",
    "a = (a for _ in load); next(a)",
    "a = [load]; a += [zip(a, a), zip(a, strict=True), enumerate(a), filter(None, a), map(a.append, a)]",
    "a = Node(); a.load = load; a.items = reversed([a]), iter({a: 0}), iter((a,)), slice(a), a.__dict__",
    "def g(kept):\n        me = yield\n        yield\n    a = g(load); next(a); a.send(a)",
    "def g(node):\n        for _ in [node]: yield from [node]\n    a = Node(); a.load = load; a.g = g(a); next(a.g)",
    "def g(node):\n        try: raise ValueError(node)\n        except ValueError: yield\n    a = [load]; a.append(g(a)); next(a[1])",
    "class A:\n        @property\n        def p(self): return A, load\n        @staticmethod\n        def s(): return A",
    "class A(Node):\n        def __init__(self): self.base, self.load = super(), load\n    A()",
    "import taichi as ti\n    @ti.kernel\n    def k(): k, f, load\n    @ti.func\n    def f(): k, back\n    back = k.grad",
    "import taichi as ti\n    @ti.dataclass\n    class P:\n        x: int\n        def f(self): P, p, load\n    p = P()",
    "import taichi as ti\n    a = ti.field(ti.f32, 4); a.load, a.me = load, (a.fill, ti.grouped(a))",
    "import taichi as ti\n    a = ti.Struct.field({'b': int}, 4); a.load, a.b.whole = load, a",
    "import taichi as ti\n    a = ti.ndarray(ti.f32, 4, needs_grad=True); a.load, a.grad.primal = load, a",
];

fn making(cycle: &str, times: usize) -> String {
    format!(
        "class Node:\n    def method(self): pass\ndef make(load):\n    {cycle}\nfor _ in range({times}): make('x' * 20000)"
    )
}

#[test]
fn cycles_that_nothing_reaches_do_not_count_against_the_cap() {
    for cycle in CYCLES {
        capped().load("mod.py", &making(cycle, 1000)).expect(cycle);
    }
}

#[test]
fn cycles_are_freed_with_no_cap_too() {
    let (before, mut engine) = (HELD.get(), Engine::new(options(Tier::Interpreter, 1), Console));
    PEAK.set(before);
    engine.load("mod.py", &making(CYCLES[0], 10_000)).unwrap();
    assert!(PEAK.get() - before < 40 << 20, "{}", PEAK.get() - before);
}

const SOLVER: &str = "
import numpy as np
import taichi as ti
ti.init()
class Solver:
    def __init__(self, cells):
        self.cells, self.frames = cells, self.run()
        next(self.frames)
    def run(self):
        while True: yield
    @ti.kernel
    def fill(self, count: int):
        for i in range(count): self.cells[i] = 1
def sparse():
    cells = ti.field(ti.u8)
    ti.root.pointer(ti.i, 64).dense(ti.i, 1 << 16).place(cells)
    return cells
";

#[test]
fn a_dead_object_never_stands_in_the_way_of_storage() {
    for step in [
        "Solver(ti.field(ti.u8, 2_500_000)).fill(1)",
        "Solver(ti.ndarray(ti.u8, 2_500_000)).fill(1)",
        "Solver(np.zeros(2_500_000, np.uint8))",
        "solver = Solver(sparse()); solver.fill(2_000_000)",
    ] {
        capped().load("mod.py", &format!("{SOLVER}for _ in range(5): {step}")).expect(step);
    }
}

#[test]
fn garbage_leaves_room_for_the_blocks_of_a_warm_kernel() {
    let steps =
        "kept = Solver(sparse()); kept.fill(1)\nSolver(ti.field(ti.u8, 2_500_000)).fill(1)\nkept.fill(2_000_000)";
    capped().load("mod.py", &format!("{SOLVER}{steps}")).unwrap();
}

#[test]
fn the_values_of_a_template_argument_do_not_add_up() {
    let source = "
import taichi as ti
ti.init()
frozen = 1
@ti.kernel
def is_odd(n: ti.template()) -> int:
    return ti.static(n % 2 * frozen)
assert is_odd(1) == 1
frozen = 2
for n in range(2, 4000):
    assert is_odd(n) == n % 2 * 2 and is_odd(1) == 1
";
    capped().load("mod.py", source).unwrap();
}

#[test]
fn an_engine_takes_its_cycles_along() {
    for cycle in CYCLES {
        let before = HELD.get();
        capped().load("mod.py", &making(cycle, 10)).unwrap();
        assert!(HELD.get() - before < 10_000, "{cycle}: {}", HELD.get() - before);
    }
}

#[test]
fn a_cycle_stays_whole_for_whoever_still_holds_it() {
    let source = "
class Node:
    def value(self): return self.me.items[0]
def ring(n):
    node = Node()
    node.me, node.items = node, [n, (node,)]
    return node
def churn():
    for n in range(3000): ring(n)
    return 0
def generator(node):
    yield 0
    yield node.value()
def closure(node): return lambda: node.value()
def local():
    node = ring(1)
    churn()
    return node.value()
paused = generator(ring(2))
next(paused)
held = [closure(ring(3)), ring(4).value, iter([ring(5)]), {ring(6): 0}, ring(7).items[1], ValueError(ring(8))]
assert local() == 1 and next(paused) == 2 and held[0]() == 3 and held[1]() == 4 and next(held[2]).value() == 5
assert list(held[3])[0].value() == 6 and held[4][0].value() == 7 and held[5].args[0].value() == 8
assert (ring(9), churn())[0].value() == 9
";
    capped().load("mod.py", source).unwrap();
}
