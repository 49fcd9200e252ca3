import taichi as ti

ti.init()

pairs, other, blocked, sparse = (ti.field(ti.i32) for _ in range(4))
ti.root.dense(ti.i, 4).place(pairs, other, offset=-2)
ti.root.dense(ti.ij, 2).dense(ti.ij, 2).place(blocked)
ti.root.pointer(ti.i, 4).dense(ti.i, 4).place(sparse)


@ti.kernel
def measure():
    for i in pairs:
        pairs[i] = ti.i32(ti.get_addr(other, i) - ti.get_addr(pairs, -2))
    for i, j in blocked:
        blocked[i, j] = ti.i32(ti.get_addr(blocked.snode, [i, j]) - ti.get_addr(blocked, [0, 0])) // 4
    print(ti.get_addr(sparse, 6) - ti.get_addr(sparse, 4), ti.get_addr(sparse, 4) > ti.get_addr(sparse, 3))


measure()
print(pairs.to_numpy())
print(blocked.to_numpy())
