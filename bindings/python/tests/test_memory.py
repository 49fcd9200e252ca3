"""Cycles that pass through both CPython and the engine."""

import gc
import threading
import weakref

import pytest

import fajin as ti


def reserved():
    return sum(tree["reserved_bytes"] for tree in ti.memory_usage())


class Solver:
    def __init__(self, size=1):
        self.cells = ti.field(ti.i32, size)

    @ti.kernel
    def step(self):
        self.cells[0] += 1


def in_python(solver):
    solver.itself = solver
    solver.run = lambda: solver.step()


def bound_kernel(solver):
    solver.run, solver.backward = solver.step, solver.step.grad


def closures(solver):
    @ti.func
    def bump():
        solver.cells[0] += 1

    @ti.kernel
    def step():
        bump()

    solver.run, solver.backward = step, step.grad


def local_class(solver):
    class Runner(Solver):
        @ti.kernel
        def run(self):
            if ti.static(super() is not None):
                solver.cells[0] += 1

    solver.run = Runner().run


def struct_type(solver):
    @ti.dataclass
    class Hand:
        amount: int

        @ti.func
        def give(self):
            solver.cells[0] += self.amount + 1

    solver.hands = Hand.field(shape=1)
    solver.run = solver.step


def library_object(solver):
    solver.tape = ti.ad.Tape(solver)
    solver.run = solver.step


CYCLES = [in_python, bound_kernel, closures, local_class, struct_type, library_object]


@pytest.mark.parametrize("tie", CYCLES)
def test_a_cycle_lives_while_any_part_is_held_and_no_longer(tie):
    solver = Solver()
    tie(solver)
    run, reference = solver.run, weakref.ref(solver)
    del solver
    for count in 1, 2:
        gc.collect()
        run()
        assert reference().cells[0] == count
    del run
    gc.collect()
    assert (reference(), reserved()) == (None, 0)


@pytest.mark.parametrize("has_finaliser", [False, True])
def test_dead_fields_are_collected_by_their_bytes(has_finaliser):
    class Careful(Solver):
        def __del__(self):
            self.cells[0] = 0

    for _ in range(40):
        solver = (Careful if has_finaliser else Solver)(10_000_000)
        bound_kernel(solver)
        solver.run()
        assert reserved() < 400_000_000
    del solver
    gc.collect()


def test_what_the_engine_holds_is_not_collected():
    loss, seen = ti.field(ti.f32, (), needs_grad=True), []

    @ti.ad.grad_replaced
    def forward(solver):
        pass

    @ti.ad.grad_for(forward)
    def backward(solver):
        seen.append(solver.cells[0])

    with ti.ad.Tape(loss):
        solver = Solver()
        bound_kernel(solver)
        solver.run()
        forward(solver)
        del solver
        gc.collect()
    assert seen == [1]


def test_another_thread_may_collect_at_any_time():
    done = threading.Event()

    def collect():
        while not done.wait(0.001):
            gc.collect()

    threading.Thread(target=collect, daemon=True).start()
    try:
        for tie in CYCLES * 3:
            solver = Solver()
            tie(solver)
            run, cells = solver.run, solver.cells
            del solver
            run(), run()
            assert cells[0] == 2
    finally:
        done.set()
