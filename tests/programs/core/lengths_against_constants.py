"""A length is compared with a constant exactly as with a variable, on each side of where its root rounds to that."""
import taichi as ti

ti.init(arch=ti.cpu)


@ti.func
def order(length, limit):
    return int(length < limit) + 2 * int(length <= limit) + 4 * int(length > limit) + 8 * int(length >= limit)


for real, bits in (ti.f32, ti.i32), (ti.f64, ti.i64):
    limit, odd = ti.field(real, ()), ti.field(real, 4)

    @ti.kernel
    def disagreements(constant: ti.template()) -> ti.types.vector(2, int):
        wrong, seen = 0, 0
        for step in range(-40, 44):
            square = ti.bit_cast(ti.bit_cast(limit[None] * limit[None], bits) + step, real)
            side = ti.bit_cast(ti.bit_cast(limit[None], bits) + step // 4, real)
            if step >= 40:
                square, side = odd[step - 40], odd[step - 40]
            length = ti.Vector([side, limit[None] * 2e-4 * (step % 4)]).norm()
            for root in ti.static([ti.sqrt(square), length]):
                wrong += order(root, ti.cast(constant, real)) != order(root, limit[None])
                seen |= 1 << order(root, limit[None])
        return [wrong, seen]

    for number, value in enumerate([float("nan"), float("inf"), -1.0, -0.0]):
        odd[number] = value
    for constant in 1.0, 0.0390625, 1.4140625, 3.0, 12345.0:
        limit[None] = constant
        print(*disagreements(constant))
