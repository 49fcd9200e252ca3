"""A list that is emptied reads zero and is not visited, however it is filled again, and in the end gives its chunks back."""

import taichi as ti

ti.init(arch=ti.cpu)
items = ti.field(ti.i32)
lists = ti.root.pointer(ti.i, 5).dense(ti.i, 8).dynamic(ti.j, 50, chunk_size=4)
lists.place(items)


@ti.kernel
def refill(most: ti.i32):
    for c in range(40):
        items[c].deactivate()
    for c, k in ti.ndrange(40, most):
        if k < c * 7 % (most + 1):
            items[c].append(k + 1)


@ti.kernel
def survey() -> ti.math.ivec4:
    found = ti.math.ivec4(0)
    for c, k in items:
        found[0] += 1
    for c, k in ti.ndrange(40, 50):
        found[1] += items[c, k]
        found[2] += ti.is_active(lists, [c, k])
    for c in range(40):
        found[3] += items[c].length()
    return found


for most in 50, 9, 30, 1, 0, 17:
    refill(most)
    lengths = [c * 7 % (most + 1) for c in range(40)]
    count = sum(lengths)
    print(survey().to_list() == [count, sum(n * (n + 1) // 2 for n in lengths), count, count])

# A write past the end brings back zeros, not what the chunks held.
refill(50)
refill(0)
items[7, 20] = 3
print(survey())

sizes = []
for most in 50, 0, 0:
    refill(most)
    sizes.append(ti.memory_usage()[0]["live_bytes"])
refill(50)
lists.deactivate_all()
print(sizes[0] > sizes[2] == ti.memory_usage()[0]["live_bytes"], survey())
