"""CPython's dataclasses, and argument packs, as the arguments of kernels."""

import dataclasses
from typing import Any, ClassVar

import numpy as np
import pytest
import torch

import fajin as ti


@dataclasses.dataclass(frozen=True, slots=True)
class Gain:
    factor: "float"
    bias: np.float64 = 0.0
    UNIT: ClassVar[int] = 10
    unused: dataclasses.InitVar[int] = 0

    @property
    def tenfold(self) -> Any:
        return self.factor * self.UNIT


@dataclasses.dataclass
class Signal:
    samples: ti.types.ndarray(dtype=ti.f32, ndim=1)


@dataclasses.dataclass(kw_only=True)
class Stage(Signal):
    out: np.ndarray
    gain: Gain


def test_new_members_take_effect_and_compile_nothing(capsys: pytest.CaptureFixture[str]) -> None:
    @ti.kernel
    def amplify(stage: Stage):
        ti.static_print("compiled")
        for i in stage.samples:
            stage.out[i] = stage.samples[i] * stage.gain.tenfold + ti.f32(stage.gain.bias)

    stage = Stage(ti.tensor([1.0, 2.0]), out=np.zeros(2, np.float32), gain=Gain(0.5))
    amplify(stage)
    assert stage.out.tolist() == [5, 10]
    stage.samples, stage.out, stage.gain = np.ones(3, np.float32), torch.zeros(3), Gain(2, 1)
    amplify(stage)
    assert stage.out.tolist() == [21] * 3 and capsys.readouterr().out == "compiled\n"
    with pytest.raises(ti.TaichiRuntimeTypeError, match="`stage` must be of type `Stage`.* no member `out`"):
        amplify(Signal(stage.samples))


def test_gradients_reach_the_tensors_in_an_argument_pack() -> None:
    Pack = ti.types.argpack(x=ti.types.ndarray(), y=ti.types.ndarray(), gain=Gain)

    @ti.kernel
    def square(pack: Pack):
        for i in pack.x:
            pack.y[i] = pack.gain.factor * pack.x[i] ** 2

    x, y = torch.tensor([1.0, 3.0], requires_grad=True), torch.zeros(2, requires_grad=True)
    pack = Pack(x, y, Gain(2))
    square(pack)
    y.grad.fill_(1)
    square.grad(pack)
    assert pack.x is x and y.tolist() == [2, 18] and x.grad.tolist() == [4, 12]


def test_a_member_whose_annotation_names_nothing_is_refused() -> None:
    @dataclasses.dataclass
    class Vague:
        size: "Missing"  # noqa: F821

    with pytest.raises(ti.TaichiSyntaxError, match="Missing"):

        @ti.kernel
        def use(vague: Vague):
            pass
