"""What a kernel may do with CPython's own objects while it is compiled."""

import collections
import enum
import random
from typing import Any

import numpy as np
import pytest

import fajin as ti


@pytest.mark.parametrize("items", [[], collections.deque()])
def test_a_container_cannot_change_under_a_run_time_loop(items: Any) -> None:
    @ti.kernel
    def gather():
        for i in range(3):
            items.append(i)

    with pytest.raises(ti.TaichiSyntaxError, match="under a run-time loop"):
        gather()


def test_a_variable_cannot_leave_its_block_through_python() -> None:
    kept = []

    def keep(value: Any) -> None:
        kept.append(value)

    def fetch() -> Any:
        return kept[0]

    @ti.kernel
    def smuggle() -> int:
        for i in range(3):
            later = i + 1
            keep(later)
        return fetch()

    with pytest.raises(ti.TaichiNameError, match="outside the branch or loop"):
        smuggle()


def test_receivers_and_members_of_enums() -> None:
    class Gear(enum.IntEnum):
        HIGH = 5

    @ti.dataclass
    class Dial:
        turns: int

        @ti.func
        def add(dial, gear: ti.template()):
            dial.turns += gear.value

    @ti.data_oriented
    class Shaft:
        @ti.func
        def update(shaft, dial: ti.template()):
            dial.add(Gear.HIGH)

        @ti.kernel
        def spin(shaft) -> int:
            dial = Dial(1)
            for _ in range(2):
                shaft.update(dial)
            return dial.turns

    assert Shaft().spin() == 11


def test_only_a_result_that_could_differ_is_warned_of(capsys: pytest.CaptureFixture[str]) -> None:
    @ti.kernel
    def noise() -> float:
        fixed = np.sqrt(2.0) + np.linalg.norm([3, 4]) + ti.static(random.random())
        return fixed + random.random()

    noise()
    warnings = capsys.readouterr().err
    assert warnings.count("warning") == 1 and "`random` is plain Python" in warnings


def test_hints_name_the_mend() -> None:
    def relu(value: Any) -> Any:
        return value if value > 0 else 0

    @ti.kernel
    def apply(function: ti.template(), value: float) -> float:
        return function(value)

    for function, mend in [(relu, "@ti.func"), (np.sqrt, "ti.sqrt")]:
        with pytest.raises(ti.TaichiTypeError, match=mend):
            apply(function, 4)
