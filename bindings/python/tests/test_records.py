"""NumPy's arrays of records as ndarrays of structs, and ours as theirs."""

from typing import Any

import numpy as np
import pytest

import fajin as ti

BODY = np.dtype([("tag", "u1"), ("at", "f4", 3), ("shell", [("open", "?"), ("mass", "f8")]), ("age", "i2")], align=True)
Shell = ti.types.struct(open=ti.u1, mass=ti.f64)
Body = ti.types.struct(tag=ti.u8, at=ti.types.vector(3, ti.f32), shell=Shell, age=ti.i16)


@ti.kernel
def age(bodies: ti.types.ndarray()):
    for index in ti.grouped(bodies):
        bodies[index].age += 1
        if bodies[index].shell.open:
            bodies[index].at *= ti.f32(bodies[index].shell.mass)


def make_bodies() -> Any:
    """The padding is not zero, so that a write to it shows."""
    bodies = np.full(6 * 40 * BODY.itemsize, 0xA5, np.uint8).view(BODY).reshape(6, 40)
    count = np.arange(bodies.size).reshape(bodies.shape)
    bodies["tag"], bodies["age"], bodies["at"] = count, -count, count[..., None] + [0, 1, 2]
    bodies["shell"]["open"], bodies["shell"]["mass"] = count % 3 == 0, count % 5
    return bodies


@pytest.mark.parametrize(
    "view", [lambda a: a, lambda a: a.T[::-3], lambda a: a[2, 3, ...], lambda a: a[:0], lambda a: a.view(np.recarray)]
)
def test_a_kernel_writes_only_the_members_of_a_view_of_records(view: Any) -> None:
    bodies, expected = make_bodies(), make_bodies()
    age(view(bodies))
    part = view(expected)
    part["age"] += 1
    part["at"] *= np.where(part["shell"]["open"], part["shell"]["mass"], 1).astype(np.float32)[..., None]
    assert bytes(bodies.view(np.uint8)) == bytes(expected.view(np.uint8))


def test_an_annotation_finds_its_members_by_name_and_gives_its_methods() -> None:
    @ti.dataclass
    class Coin:
        value: ti.i32
        rate: ti.f32

        @ti.func
        def worth(self):
            return self.value * self.rate

    @ti.kernel
    def total(coins: ti.types.ndarray(dtype=Coin, ndim=1)) -> ti.f32:
        worth = 0.0
        for i in coins:
            worth += coins[i].worth()
        return worth

    for names, offsets in (["value", "rate"], [0, 4]), (["value", "rate"], [12, 4]), (["rate", "value"], [8, 16]):
        formats = [{"value": "i4", "rate": "f4"}[name] for name in names]
        coins = np.zeros(50, np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": 20}))
        coins["value"], coins["rate"] = np.arange(50), 0.5
        assert total(coins) == 49 * 50 / 4
    labelled = np.array([("gold", 3, 2)], [("label", "S4"), ("value", "i4"), ("rate", "f4")])
    assert total(labelled[["value", "rate"]]) == 6
    with pytest.raises(TypeError, match="has a member `value` of i64"):
        total(np.zeros(1, [("value", "i8"), ("rate", "f4"), ("spare", "f4")]))


@pytest.mark.parametrize(
    "records, error, text",
    [
        (np.zeros(2, [("tag", "u1"), ("mass", "f4")]), ValueError, "`mass` of f32 is not aligned(?s:.*)align=True"),
        (np.zeros(2, [("mass", "f4"), ("tag", "u1")]), ValueError, "5 bytes is not aligned to 4"),
        (np.zeros(9, "u1")[1:].view([("mass", "f4")]), ValueError, "not aligned to 4 bytes"),
        (np.zeros(2, {"names": ["a", "b"], "formats": ["f4", "u2"], "offsets": [0, 2]}), ValueError, "overlap"),
        (np.zeros(2, [("name", "U2")]), TypeError, "`name` is of <U2"),
        (np.zeros(2, [("thing", "O")]), TypeError, "`thing` is of object"),
        (np.zeros(2, [("mass", ">f4")]), TypeError, "byte order"),
        (np.zeros(2, [("parts", [("x", "f4")], 2)]), TypeError, "`parts` is of"),
        (np.broadcast_to(np.zeros(1, BODY), 3), ValueError, "read-only"),
    ],
)
def test_records_that_a_kernel_cannot_use_say_why(records: Any, error: type[Exception], text: str) -> None:
    with pytest.raises(error, match=text):
        age(records)


def test_an_ndarray_of_structs_shares_its_memory_as_records() -> None:
    bodies, given = ti.ndarray(Body, (6, 40)), make_bodies()
    bodies.from_numpy(given)
    shared = np.asarray(bodies)
    assert shared.dtype == BODY and (shared == given).all()
    shared["age"][1, 2] = 77
    np.asarray(bodies.T[3].shell)["mass"] = -1
    age(bodies)
    assert (bodies[1, 2].age, shared["age"][1, 2], bodies[5, 3].shell.mass) == (78, 78, -1)
    assert np.shares_memory(np.asarray(bodies.at), shared)


def test_records_are_copied_whatever_their_alignment() -> None:
    packed = np.array([(True, 2.5), (False, 4)], [("open", "?"), ("mass", "f8")])
    shells = ti.ndarray(Shell, 2)
    shells.from_numpy(packed)
    assert shells.to_numpy()["mass"].tolist() == [2.5, 4]
    given = make_bodies()
    copy = ti.tensor(given)
    given["tag"] = 0
    assert copy.element_type == Body and copy[0, 7].tag == 7
    with pytest.raises(TypeError, match="records"):
        ti.ndarray(ti.f32, 2).from_numpy(np.zeros(2, [("x", "f4")]))
