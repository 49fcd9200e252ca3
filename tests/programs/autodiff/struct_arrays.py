"""Derivatives through ndarrays of structs, their members and the packs that hold them."""
import dataclasses
import numpy as np
import taichi as ti

ti.init()
Spring = ti.types.struct(links=ti.i32, stiffness=ti.f32, stretch=ti.types.vector(2, ti.f64))
springs = ti.ndarray(Spring, 20, needs_grad=True, needs_dual=True)
energy = ti.ndarray(ti.f64, (), needs_grad=True, needs_dual=True)
links, stretch = np.arange(20) % 4, np.arange(40).reshape(20, 2) / 8
springs.from_numpy({"links": links, "stiffness": np.full(20, 0.5), "stretch": stretch})


@dataclasses.dataclass
class Net:
    springs: ti.types.ndarray(dtype=Spring)
    scale: float


@ti.kernel
def measure(net: Net, total: ti.types.ndarray()):
    for i in net.springs:
        spring = net.springs[i]
        total[None] += net.scale * spring.links * spring.stiffness * spring.stretch.norm_sqr()


with ti.ad.Tape(energy, validation=True):
    measure(Net(springs[::2], 2), energy)
    measure(Net(springs[1::2], 2), energy)
assert (springs.grad.stiffness.to_numpy() == 2 * links * (stretch**2).sum(axis=1)).all()
assert (springs.stretch.grad.to_numpy() == 2 * links[:, None] * stretch).all()
print(energy[None], springs.grad[3], springs.links.grad)

with ti.ad.FwdMode(loss=energy, param=springs.stiffness, seed=[1.0] * 20):
    measure(Net(springs, 2), energy)
print(energy.dual[None])

print("-- a copy carries the gradient")
other = ti.ndarray(Spring, 20, needs_grad=True)
springs.grad.fill(0)
with ti.ad.Tape(energy):
    other.copy_from(springs)
    measure(Net(other, 1), energy)
print(springs.grad[3])

print("-- validation tells the members of one word apart")


@ti.kernel
def stiffen(all: ti.types.ndarray()):
    for i in all:
        all[i].stiffness = 3


@ti.kernel
def relink(all: ti.types.ndarray()):
    for i in all:
        all[i].links = 1


@ti.kernel
def squares(all: ti.types.ndarray(), total: ti.types.ndarray()):
    for i in all:
        total[None] += all[i].stiffness ** 2


for change in relink, stiffen:
    try:
        with ti.ad.Tape(energy, validation=True):
            squares(springs, energy)
            change(springs)
        print(change.__name__, "is harmless")
    except ti.TaichiAssertionError:
        print(change.__name__, "is caught")
