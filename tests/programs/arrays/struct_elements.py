"""Ndarrays of structs: mixed and nested members, views, copies, and the mistakes that are refused."""
import copy
import numpy as np
import taichi as ti

ti.init()
vec3 = ti.math.vec3
Cargo = ti.types.struct(sealed=ti.u1, tons=ti.f64, crates=ti.types.vector(3, ti.i16))


@ti.dataclass
class Ship:
    flag: ti.u8
    at: vec3
    cargo: Cargo
    turn: ti.types.matrix(2, 2, ti.f32)
    crew: ti.i32

    @ti.func
    def load(self):
        return self.cargo.tons / self.crew


def attempt(action):
    try:
        action()
    except Exception as error:
        print(next(line for line in str(error).splitlines() if line).removeprefix("error: "))


@ti.kernel
def launch(ships: ti.types.ndarray(dtype=Ship, ndim=2)):
    for i, j in ships:
        n = i * ships.shape[1] + j
        ships[i, j] = Ship(n, vec3(n, i, j), Cargo(n % 3 == 0, n * 0.25, [n, -n, 7]), [[1, n], [0, 1]], n + 1)


@ti.kernel
def sail(ships: ti.types.ndarray(), wind: vec3):
    for index in ti.grouped(ships):
        if ships[index].cargo.sealed:
            ships[index].at += wind
            ships[index].flag = 255
        ships[index].cargo.crates[ships[index].crew % 3] += 100


@ti.kernel
def total_load(ships: ti.template()) -> ti.f64:
    total = ti.f64(0)
    for index in ti.grouped(ships):
        total += ships[index].load() * ships[index].crew
    return total


fleet = Ship.ndarray(shape=(5, 67))
print(fleet.shape, fleet.keys, fleet.dtype == Ship, fleet.element_shape, isinstance(fleet, ti.Ndarray))
launch(fleet)
sail(fleet, vec3(0.5, 0, 0))
n = np.arange(5 * 67).reshape(5, 67)
seen = fleet.to_numpy()
assert (seen["flag"] == np.where(n % 3 == 0, 255, n % 256)).all()
assert (seen["at"][..., 0] == n + 0.5 * (n % 3 == 0)).all() and (seen["at"][..., 2] == n % 67).all()
assert (seen["cargo"]["crates"].sum(axis=2) == 107).all() and (seen["cargo"]["tons"] == n / 4).all()
assert (seen["turn"][..., 0, 1] == n).all() and (seen["crew"] == n + 1).all()
print(round(total_load(fleet), 6), round(total_load(fleet.T[::-2, 1:]), 6), n.T[::-2, 1:].sum() / 4)

print("-- the host")
print(fleet[0, 4].to_dict())
fleet[0, 4].cargo.crates[1] = 9
fleet[0, 4].at.y = -1
fleet[-1, -1] = fleet[0, 4]
kept = copy.copy(fleet[4, 66])
fleet[4, 66].crew = 0
print(kept.crew, kept.cargo.crates, kept.at, fleet[4, 66].crew, fleet[0, 4].crew)

print("-- members are arrays")
row = fleet[1, :4]
row.crew.fill(3)
row["at"] = vec3(1, 2, 3)
row.cargo[::2] = Cargo(True, 8, [1, 1, 1])
print(row.crew.to_numpy(), row.at[3], row.cargo.tons.to_numpy(), row.turn.element_shape, row.flag.to_numpy())


@ti.func
def double(numbers: ti.types.ndarray(dtype=ti.i32, ndim=1)):
    for i in numbers:
        numbers[i] *= 2


@ti.kernel
def hire(ships: ti.types.ndarray(), tons: ti.types.ndarray(dtype=ti.f64)):
    double(ships.crew)
    for i in row:
        row.cargo.tons[i] = tons[i] + row[i].crew


hire(row, fleet.cargo.tons[0])
print(row.crew.to_numpy(), row.cargo.tons.to_numpy())

print("-- an annotation picks members by name")
Beacon = ti.types.struct(crew=ti.i32, cargo=ti.types.struct(tons=ti.f64))


@ti.kernel
def reset(beacons: ti.types.ndarray(dtype=Beacon)):
    for i in beacons:
        beacons[i] = Beacon(crew=i, cargo=-1)


reset(row)
print(row[2].to_dict())

print("-- copies")
Pair = ti.types.struct(key=ti.i32, weight=ti.f32)
pairs, field = ti.ndarray(Pair, 5), Pair.field(shape=5, name="field")
pairs.from_numpy({"key": np.array([5, 3, 9, 1, 7]), "weight": np.arange(5)})
field.copy_from(pairs)
wide = ti.tensor(field, dtype=ti.types.struct(weight=ti.f64, key=ti.i64))
spare = copy.deepcopy(pairs)
pairs[1:] = pairs[:-1]
print(pairs.key.to_numpy(), spare.key.to_numpy(), field[2], wide[2], wide.key.dtype)
keys = ti.tensor(spare.key)
ti.algorithms.parallel_sort(keys, spare)
print(spare.weight.to_numpy())
pairs.fill(Pair(2, 0.5))
pairs[3:].fill(0)
print(pairs.to_numpy())


@ti.kernel
def shift(into: ti.types.ndarray(), out_of: ti.types.ndarray()):
    for i in into:
        into[i].key = out_of[i].key + 1


chain = ti.ndarray(Pair, 40)
shift(chain[1:], chain[:-1])
print(chain[39].key, ti.ndarray(Pair, 0).to_numpy()["key"].shape, ti.ndarray(Pair, ())[None])

print("-- mistakes")


@ti.kernel
def of_numbers(numbers: ti.types.ndarray(dtype=ti.u32)):
    pass


attempt(lambda: reset(pairs))
attempt(lambda: reset(ti.ndarray(ti.types.struct(crew=ti.i64), 1)))
attempt(lambda: reset(ti.ndarray(ti.types.struct(crew=ti.i32, cargo=Pair), 1)))
attempt(lambda: reset(keys))
attempt(lambda: reset(field))
attempt(lambda: of_numbers(pairs))
attempt(lambda: keys.copy_from(pairs))
attempt(lambda: pairs.copy_from(keys))
attempt(lambda: pairs.copy_from({"key": [0] * 5}))
attempt(lambda: pairs.copy_from(chain))
attempt(lambda: pairs.mass)
attempt(lambda: pairs[5])
attempt(lambda: setattr(pairs[0], "key", 0.5))
attempt(lambda: ti.ndarray(ti.types.struct(), 1))
attempt(lambda: ti.ndarray(ti.types.struct(count=ti.i32), 1, needs_grad=True))
