"""Every form of `min` and `max` skips a NaN, whichever side it is on."""
import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)
readings, kept = ti.field(ti.f32, 70), ti.Vector.field(4, ti.f32, 70)
coldest, by_hour = ti.field(ti.f64, ()), ti.field(ti.f32, 3)


@ti.kernel
def summarise(gap: float) -> ti.types.vector(3, float):
    for i in readings:
        readings[i] = gap if i % 4 == 0 else i - 30.0
    for i in readings:
        r = readings[i]
        kept[i] = [ti.min(r, 5), ti.min(5, r), tm.clamp(r, -2, 2), ti.Vector([r, 1.0, r]).max()]
    coldest[None] = gap
    by_hour.fill(gap)
    warmest, plain, none = gap, gap, gap
    for i in readings:
        ti.atomic_min(coldest[None], readings[i])
        ti.atomic_max(by_hour[i % 3], readings[i])
        ti.atomic_max(warmest, readings[i])
        plain = ti.min(readings[i], plain)
        ti.atomic_max(none, gap)
    return [warmest, plain, none]


print(summarise(tm.nan).to_list(), coldest[None], by_hour.to_numpy().tolist())
print(kept[8].to_list(), kept[41].to_list())
