"""A stencil over a sparse field reads what it would from a dense copy, across blocks and past the field's edges."""
import taichi as ti

ti.init(arch=ti.cpu)

OFFSETS = [(a, b) for a in (-9, -4, -1, 0, 1, 3, 8) for b in (-8, -2, -1, 0, 1, 5)]


@ti.kernel
def scatter(sparse: ti.template(), dense: ti.template(), low: int, high: int):
    for i, j in ti.ndrange((low, high), (low, high)):
        if (i // 3 + j // 5) % 3 != 0 and (i // 8 + j // 8) % 4 != 1:
            sparse[i, j] = [i * 100 + j, i - j]
            dense[i, j] = sparse[i, j]


@ti.kernel
def mismatches(sparse: ti.template(), dense: ti.template()) -> ti.types.vector(2, int):
    wrong, seen = 0, 0
    for i, j in sparse:
        for a, b in ti.static(OFFSETS):
            wrong += any(sparse[i + a, j + b] != dense[i + a, j + b])
            seen += sparse[i + a, j + b].x != 0
    return [wrong, seen > 1000]


layouts = {
    "pointer, dense": lambda root: root.pointer(ti.ij, 4).dense(ti.ij, 8),
    "pointer, bitmasked": lambda root: root.pointer(ti.ij, (8, 2)).bitmasked(ti.ij, (4, 16)),
    "two pointers": lambda root: root.pointer(ti.ij, 2).pointer(ti.ij, 4).dense(ti.ij, 4),
    "columns first": lambda root: root.pointer(ti.ij, 4).dense(ti.j, 8).dense(ti.i, 8),
    "odd blocks": lambda root: root.pointer(ti.ij, 7).dense(ti.ij, 5),
}
for name, layout in layouts.items():
    for low in (0, -16):
        sparse, builder = ti.Vector.field(2, int), ti.FieldsBuilder()
        layout(builder).place(sparse, offset=(low, low))
        builder.finalize()
        dense = ti.Vector.field(2, int, shape=(80, 80), offset=(-32, -32))
        scatter(sparse, dense, low, low + 32)
        wrong, has_seen_enough = mismatches(sparse, dense)
        print(name, low, wrong, has_seen_enough)
