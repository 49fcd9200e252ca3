"""NumPy's and PyTorch's memory in kernels, and ours in theirs."""

import array
import gc
import types

import numpy as np
import pytest
import torch

import fajin as ti


@ti.kernel
def number(cells: ti.types.ndarray()):
    for index in ti.grouped(cells):
        cells[index] += 100 * (1 + index.sum() + index[0])


@ti.kernel
def total(cells: ti.types.ndarray()) -> ti.f64:
    result = ti.f64(0)
    for index in ti.grouped(cells):
        result += cells[index]
    return result


def numpy_base():
    return np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def torch_base():
    return torch.arange(24.0).reshape(2, 3, 4)


def complex_base():
    return torch.complex(torch_base(), -torch_base())


WRITABLE = {
    "numpy": (numpy_base, lambda a: a),
    "numpy.T": (numpy_base, lambda a: a.T),
    "numpy steps and offsets": (numpy_base, lambda a: a[1:, ::2, 1::2]),
    "numpy negative strides": (numpy_base, lambda a: a[::-1, :, ::-2]),
    "torch": (torch_base, lambda a: a),
    "torch.T": (torch_base, lambda a: a[1].T),
    "torch steps and offsets": (torch_base, lambda a: a[1:, ::2, 1::2]),
    "torch permute": (torch_base, lambda a: a.permute(2, 0, 1)),
    "torch view_as_real": (complex_base, torch.view_as_real),
    "torch imag": (complex_base, lambda a: a.imag),
}
READ_ONLY = {
    "numpy broadcast": (numpy_base, lambda a: np.broadcast_to(a[0, :, :1], (3, 5))),
    "torch expand": (torch_base, lambda a: a[0, :, :1].expand(3, 5)),
}


@pytest.mark.parametrize(("make", "view"), WRITABLE.values(), ids=WRITABLE)
def test_a_write_through_a_view_lands_in_its_base(make, view):
    base, expected = make(), make()
    number(view(base))
    indices = np.indices(view(base).shape)
    np.asarray(view(expected))[...] += 100 * (1 + indices.sum(axis=0) + indices[0])
    assert (base == expected).all() and (base != make()).any()


@pytest.mark.parametrize(("make", "view"), (WRITABLE | READ_ONLY).values(), ids=WRITABLE | READ_ONLY)
def test_a_view_can_be_read_copied_and_named(make, view):
    source = view(make())
    assert total(source) == source.sum()
    field = ti.field(ti.f32, source.shape)
    (field.from_torch if torch.is_tensor(source) else field.from_numpy)(source)
    assert field.to_torch().tolist() == field.to_numpy().tolist() == source.tolist()
    names = tuple("abcd"[: source.ndim])
    named = ti.tensor(source, names=names)
    assert (named.names, named.to_numpy().tolist()) == (names, source.tolist())


@pytest.mark.parametrize(("make", "view"), READ_ONLY.values(), ids=READ_ONLY)
def test_a_repeating_view_cannot_be_written(make, view):
    base = make()
    with pytest.raises(ValueError, match="read-only"):
        number(view(base))
    assert (base == make()).all()


class OnlyDlpack:
    def __init__(self, inner):
        self.__dict__["inner"] = inner

    def __dlpack__(self, **options):
        return self.inner.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


class OldDlpack(OnlyDlpack):
    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__()


def test_an_exporter_older_than_dlpack_1_is_read_only():
    numbers = np.arange(5)
    assert total(OldDlpack(numbers)) == 10
    with pytest.raises(ValueError, match="read-only"):
        number(OldDlpack(numbers))
    number(OnlyDlpack(numbers))
    assert numbers[0] == 100


def test_other_exporters_and_types():
    numbers = array.array("h", [1, 2])
    number(numbers)
    assert numbers.tolist() == [101, 302]
    assert total(OnlyDlpack(np.arange(5)[::2])) == 6
    for dtype in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split():
        assert total(np.ones(3, dtype)) == 3
    scalar = ti.field(ti.f32, ())
    scalar.from_torch(torch.tensor(2.5))
    assert scalar[None] == 2.5


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (torch.zeros(2, device="meta"), "it is on the device meta"),
        (torch.zeros(2, dtype=torch.complex64), "view_as_real"),
        (torch.zeros(2, dtype=torch.bfloat16), "BFloat16"),
        (torch.zeros(2).to_sparse(), "[Ss]parse"),
        (np.zeros(2, complex), "an array of complex128"),
        (np.zeros(2, object), "an array of object"),
        (np.zeros(2, ">f4"), "byte order"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_kernels_cannot_use_says_why(tensor, message):
    for use in total, ti.field(ti.f32, 2).from_torch, ti.tensor:
        with pytest.raises(TypeError, match=message):
            use(tensor)


@pytest.mark.parametrize("share", [np.asarray, np.from_dlpack, torch.from_dlpack, lambda x: np.asarray(memoryview(x))])
def test_fields_and_ndarrays_share_their_memory_and_it_outlives_them(share):
    owners = ti.Vector.field(2, ti.f32, (2, 3), order="ji"), ti.Vector.ndarray(2, ti.f32, (2, 3))
    shared = [share(owner) for owner in owners]
    for owner, theirs in zip(owners, shared, strict=True):
        owner[1, 2] = (5, 6)
        theirs[0, 1, 1] = 7
        assert (theirs[1, 2].tolist(), owner[0, 1].y) == ([5, 6], 7)
    del owner, owners
    ti.reset()
    gc.collect()
    assert [float(theirs.sum()) for theirs in shared] == [18, 18]


def test_a_sparse_field_can_only_be_copied():
    sparse = ti.field(ti.i32)
    ti.root.pointer(ti.i, 2).dense(ti.i, 2).place(sparse)
    sparse[3] = 4
    assert np.asarray(sparse).tolist() == sparse.to_torch().tolist() == [0, 0, 0, 4]
    with pytest.raises(BufferError, match="to_torch"):
        torch.from_dlpack(sparse)


def test_tensors_get_gradients():
    @ti.kernel
    def energy(points: ti.types.ndarray(ti.math.vec2), loss: ti.types.ndarray()):
        for i in points:
            loss[None] += points[i].norm_sqr()

    points, loss = torch.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True), torch.zeros((), requires_grad=True)
    energy(points, loss)
    loss.grad.fill_(1)
    energy.grad(points, loss)
    assert (loss.item(), points.grad.tolist()) == (30, [[2, 4], [6, 8]])


@pytest.mark.parametrize("is_aligned", [False, True])
def test_a_struct_field_takes_records_and_any_mapping(is_aligned, tmp_path):
    records = np.zeros(5, np.dtype([("kind", "u1"), ("at", "f8", 2), ("mass", "f4")], align=is_aligned))
    records["kind"], records["at"], records["mass"] = range(5), np.arange(10).reshape(5, 2), 0.5
    np.savez(tmp_path / "saved.npz", **{name: records[name] for name in records.dtype.names})
    columns = types.MappingProxyType({name: records[name] for name in records.dtype.names})
    for source in records, records.view(np.recarray), columns, np.load(tmp_path / "saved.npz"):
        bodies = ti.Struct.field({"at": ti.math.vec2, "kind": ti.i32, "mass": ti.f32}, shape=np.array([5]))
        bodies.from_numpy(source)
        assert all(np.array_equal(cells, records[name]) for name, cells in bodies.to_numpy().items())

    masses = ti.ndarray(ti.f64, 5)
    masses.from_numpy(records["mass"])
    assert masses[4] == 0.5
    with pytest.raises(ValueError, match="spin"):
        ti.Struct.field({"spin": ti.f32}, shape=5).from_numpy(records)
