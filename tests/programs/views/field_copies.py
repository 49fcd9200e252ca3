"""to_numpy, from_numpy and copy_from for every layout of field, and for ndarrays."""
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)

numbers = np.array([[0, 1, 2, 3], [4, 5, 6, 7]], dtype=np.int32)
blocked, shifted_blocks, sparse = ti.field(ti.i32), ti.field(ti.i32), ti.field(ti.i32)
ti.root.dense(ti.ij, (1, 2)).dense(ti.ij, 2).place(blocked)
ti.root.dense(ti.ij, (1, 2)).dense(ti.ij, 2).place(shifted_blocks, offset=(-2, 4))
ti.root.pointer(ti.ij, (1, 2)).dense(ti.ij, 2).place(sparse)
sparse[0, 3] = 1
by_columns = ti.field(ti.i32, (2, 4), order="ji")
shifted = ti.field(ti.i32, (2, 4), offset=(-2, 4))
for x in (by_columns, shifted, blocked, shifted_blocks, sparse, ti.ndarray(ti.i32, (2, 4))):
    x.from_numpy(numbers[::-1])
    print(x.to_numpy().tolist())
print(shifted[-2, 5], shifted_blocks[-1, 7], blocked[1, 2], by_columns[0, 3])

for layout in (ti.Layout.AOS, ti.Layout.SOA):
    v = ti.Vector.field(4, ti.f32, 2, layout=layout)
    v.from_numpy(numbers)
    print(v[1][2], v.to_numpy().shape, v.to_numpy(keep_dims=True).shape, v.to_numpy(dtype=np.int32).tolist())
column = ti.Matrix.field(4, 1, ti.i32, 2)
column.from_numpy(numbers)
print(column[1][2, 0], column.to_numpy().shape)
single = ti.Matrix.field(2, 4, ti.i32, ())
single.from_numpy(numbers)
print(single[None][1, 0], single.to_numpy().tolist(), single[None].to_numpy().shape)

particles = ti.Struct.field({"at": ti.math.vec2, "id": ti.i32}, shape=2)
particles.from_numpy({"at": numbers[:, 1:3], "id": numbers[:, 3]})
print(particles[1].at[0], {name: part.tolist() for name, part in particles.to_numpy().items()})
twins = ti.Struct.field({"at": ti.math.vec2, "id": ti.i32}, shape=2)
twins.copy_from(particles)
print(twins[1].id)
