"""Kernels among Python's own functions, classes, exceptions and threads."""

import collections
import enum
import gc
import inspect
import math
import os
import pickle
import signal
import threading
import time
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fajin as ti
from fajin.math import vec2


def test_closures_defaults_and_late_globals():
    def scaler(factor):
        @ti.kernel
        def scale(value: float = 2) -> "tuple[float, ti.i64]":
            return value * factor + offset, np.int64(factor)

        offset = np.float32(0.5)
        return scale

    assert [scaler(3)(), scaler(5)(value=10)] == [(6.5, 3), (50.5, 5)]
    assert list(inspect.signature(scaler(1)).parameters) == ["value"]


def test_plain_python_runs_as_a_kernel_is_compiled():
    class Mode(enum.Enum):
        FAST, EXACT = 1, 2

    def polynomial(x, coefficients):
        return sum(c * x**n for n, c in enumerate(coefficients))

    @ti.kernel
    def evaluate(x: ti.f32, mode: ti.template()) -> ti.f32:
        result = polynomial(x, [1, 2, math.factorial(3)]) + polynomial(vec2(x, 1), (0, 1)).y
        return result if ti.static(mode == Mode.EXACT) else ti.static(mode.value)

    assert [evaluate(2, Mode.EXACT), evaluate(2, Mode.FAST)] == [30, 1]


def test_classes():
    @ti.dataclass
    class Ball:
        centre: vec2
        radius: float

        @ti.func
        def top(self):
            return self.centre.y + self.radius

    @ti.data_oriented
    class Base:
        @ti.func
        def bonus(self):
            return 1

    class World(Base):
        def __init__(self, count):
            self.balls = Ball.field(shape=count)
            self.balls[0] = Ball(vec2(0, 2), 3)

        @property
        def count(self):
            return self.balls.shape[0]

        @ti.func
        def bonus(self):
            return super().bonus() + self.count

        @ti.kernel
        def height(self) -> float:
            return self.balls[0].top() + self.bonus()

    assert [World(count).height() for count in (1, 2, 3)] == [7, 8, 9]


def test_an_object_is_compiled_for_once_and_is_not_kept_alive():
    class Model:
        compilations = []

        @ti.kernel
        def step(self):
            self.note()

        def note(self):
            self.compilations.append(1)

    model = Model()
    model.step(), model.step()
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert (Model.compilations, reference()) == ([1], None)


def test_errors_have_taichis_classes_and_the_kernels_line():
    @ti.kernel
    def misspelt():
        print(undefined)  # noqa: F821

    @ti.kernel
    def divide(by: ti.i32) -> ti.i32:
        return 1 // by

    for call, kind, line in (
        (misspelt, ti.TaichiNameError, "print(undefined)"),
        (lambda: divide(0), RuntimeError, "1 // by"),
    ):
        with pytest.raises(kind) as caught:
            call()
        lines = enumerate(inspect.getsource(inspect.getmodule(test_classes)).splitlines(), 1)
        number = next(number for number, text in lines if line in text)
        assert f"test_kernels.py:{number}:" in str(caught.value) and line in str(caught.value)
    assert isinstance(caught.value, ti.TaichiRuntimeError) and divide(1) == 1
    assert type(pickle.loads(pickle.dumps(caught.value))) is ti.TaichiRuntimeError


def test_what_cannot_be_a_kernel_says_why():
    namespace = {}
    exec("def typed(): pass", namespace)
    for function, message in (namespace["typed"], "kept no source"), (lambda: 0, "with `def`"):
        with pytest.raises(ti.TaichiSyntaxError, match=message):
            ti.kernel(function)
    nested = []
    nested.append(nested)
    with pytest.raises(RecursionError):
        ti.Vector(nested)


def test_pythons_exception_passes_through_the_engine_unchanged():
    mine = KeyError("mine")

    @ti.ad.no_grad
    def fail():
        raise mine

    with pytest.raises(KeyError) as caught:
        fail()
    assert caught.value is mine


def test_printing_goes_to_sys_stdout(capsys):
    @ti.kernel
    def greet(n: ti.i32):
        print("hello", n)

    greet(3)
    assert capsys.readouterr().out == "hello 3\n"


@ti.kernel
def wait_for(flag: ti.types.ndarray()):
    flag[1] = 1
    while flag[0] == 0:
        pass


def once_it_waits(flag, act):
    def watch():
        while flag[1] == 0:
            time.sleep(0.001)
        act()

    threading.Thread(target=watch, daemon=True).start()


def test_ctrl_c_interrupts_a_launch_once():
    """The signal comes from another thread, which can run only if the launch has released the GIL."""
    for _ in range(2):
        # As Jupyter does before each cell.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        time.sleep(0.001)
        flag = np.zeros(2, np.int32)
        once_it_waits(flag, lambda: os.kill(os.getpid(), signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            wait_for(flag)
        wait_for(np.ones(2, np.int32))


def test_a_launch_finishes_before_the_programs_own_handler_of_ctrl_c():
    flag, seen = np.zeros(2, np.int32), []

    def press_and_release():
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.05)
        flag[0] = 1

    earlier = signal.signal(signal.SIGINT, lambda *_: seen.append(int(flag[0])))
    try:
        time.sleep(0.001)
        once_it_waits(flag, press_and_release)
        wait_for(flag)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert seen == [1]


def test_many_threads_define_and_call_kernels():
    count = ti.field(ti.i64, ())

    def work(weight):
        def weighed(n):
            time.sleep(0.001)
            return n * weight

        @ti.kernel
        def add(cells: ti.types.ndarray()):
            for i in cells:
                count[None] += weighed(cells[i])

        for _ in range(100):
            add(np.ones(1000, np.int32))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert count[None] == 100 * 1000 * sum(range(8))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_can_run_kernels():
    @ti.kernel
    def busy(cells: ti.types.ndarray()):
        for i in cells:
            for j in range(50):
                cells[i] += ti.sin(j)

    expected, cells = np.zeros((2, 100_000), np.float32)
    busy(expected)
    child = os.fork()
    if child == 0:
        signal.alarm(60)
        busy(cells)
        os._exit(int((cells != expected).any()))
    assert os.waitpid(child, 0)[1] == 0


def test_the_decorators_of_gradients_pass_every_object_as_it_is():
    class Level(enum.IntEnum):
        HIGH = 1

    endless = []
    endless.append(endless)
    given, seen = ([], {}, ([],), endless, np.zeros(1), np.float32(1), Level.HIGH), []

    class Model:
        @ti.ad.grad_replaced
        def forward(self, *values, log):
            log.append(values)
            return log

        @ti.ad.grad_for(forward)
        def backward(self, *values, log):
            log.append(values)

    with ti.ad.Tape(ti.field(ti.f32, (), needs_grad=True)):
        assert Model().forward(*given, log=seen) is seen
        assert ti.ad.no_grad(Model().forward)(*given, log=seen) is seen
    assert [list(map(id, values)) for values in seen] == [list(map(id, given))] * 3


def test_swapping_held_arrays_stages_nothing(capsys):
    class Counter:
        def __init__(self):
            self.pair = collections.OrderedDict(old=[ti.ndarray(ti.i32, 1)], new=[ti.ndarray(ti.i32, 1)])

        def get(self, name):
            return self.pair[name]

        @ti.kernel
        def step(self):
            ti.static_print("staged")
            self.get("new")[0][0] = self.pair["old"][0][0] + 1

    counter = Counter()
    for _ in range(5):
        counter.step()
        counter.pair["old"], counter.pair["new"] = counter.pair["new"], counter.pair["old"]
    assert (counter.pair["old"][0][0], capsys.readouterr().out) == (5, "staged\n")


def test_a_kernel_and_plain_python_share_their_lists_and_dicts():
    names, cache = ["first"], {"uses": []}

    def add_square(terms, value):
        terms.append(value * value)

    def remember(table, key):
        table["uses"].append(key)
        table[key] = len(names)
        return table is cache

    @ti.kernel
    def evaluate(x: int) -> int:
        terms, table = ti.static([x], cache)
        add_square(terms, x)
        names.append("second")
        ti.static_assert(ti.static(remember(table, "count")))
        names.append(len(table["uses"]))
        return 100 * table["count"] + sum(terms)

    assert (evaluate(3), evaluate(4)) == (212, 220)
    assert (names, cache) == (["first", "second", 1], {"uses": ["count"], "count": 2})


@pytest.mark.parametrize("holder", [list, collections.deque, types.SimpleNamespace])
def test_no_value_leaves_its_block_through_python(holder):
    kept = holder()

    def keep(value):
        if isinstance(kept, types.SimpleNamespace):
            kept.value = value
        else:
            kept.append(value)

    def fetch():
        return kept.value if isinstance(kept, types.SimpleNamespace) else kept[-1]

    @ti.kernel
    def from_a_loop(n: int) -> int:
        for i in range(n):
            keep(i + n)
        return fetch()

    @ti.kernel
    def from_a_branch(n: int) -> int:
        if n > 0:
            local = vec2(n, 1)
            keep(local)
        return fetch()[0]

    @ti.kernel
    def from_another_kernel() -> int:
        return fetch().x

    for call in lambda: from_a_loop(3), lambda: from_a_branch(3), from_another_kernel, lambda: fetch() + 1:
        with pytest.raises(ti.TaichiCompilationError):
            call()


def test_a_plain_function_cannot_change_a_kernels_list_under_a_run_time_branch():
    def grow(items):
        items.append(1)

    @ti.kernel
    def count(n: int) -> int:
        items = ti.static([])
        if n > 0:
            grow(items)
        return len(items)

    with pytest.raises(ti.TaichiSyntaxError, match="cannot change this `list`"):
        count(0)


def test_an_object_of_the_engine_is_one_object_in_python():
    field, array = ti.field(ti.f32, (), needs_grad=True), ti.ndarray(ti.f32, 1, needs_grad=True)
    assert field.grad is field.grad and array.grad is array.grad and field.grad is not field.dual
    assert ti.ad.Tape(field).loss is field and field.snode is field.snode
