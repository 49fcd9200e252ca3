"""Loops whose lanes part ways: nests of uneven length, a walk with a stack, and a sweep in place."""
import taichi as ti

ti.init(arch=ti.cpu)
steps, leaves, plate = ti.field(int, (9, 21)), ti.field(int, (10, 13)), ti.field(int, (21, 27))


@ti.func
def hailstone(n):
    count = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    return count


@ti.kernel
def nests(rounds: int) -> int:
    longest = 0
    for i, j in steps:
        seed, total = i * 21 + j + 1, 0
        for turn in range(rounds - j % 3):
            kept = seed * 3 + turn
            if kept % 5 == 0:
                continue
            if kept % 2:
                total += hailstone(kept)
            else:
                for k in range(i, kept % 23):
                    total ^= k * kept
            total += kept
            if total % 17 == 0:
                break
        steps[i, j] = total + hailstone(seed)
        ti.atomic_max(longest, total)
    return longest


@ti.kernel
def walks():
    for i, j in leaves:
        stack, height, found = ti.Vector.zero(int, 16), 1, 0
        stack[0] = 1
        while height > 0:
            height -= 1
            node = stack[height]
            if (node * 7 + i + j // 4) % 9 == 0:
                continue
            if node < 32:
                stack[height], stack[height + 1] = 2 * node + j % 2, 2 * node + 1 - j % 2
                height += 2
            else:
                found = found * 3 % 1009 + node
        leaves[i, j] = found


@ti.kernel
def sweeps():
    for i, j in plate:
        plate[i, j] = i * j % 11
    for i, j in ti.ndrange((1, 20), (1, 26)):
        plate[i, j] = (plate[i - 1, j + 1] + 2 * plate[i, j - 1] + 3 * plate[i + 1, j - 1] + plate[i, j + 1]) % 97


def digest(field):
    return sum(value * (place % 13 + 1) for place, value in enumerate(field.to_numpy().flatten().tolist()))


walks()
sweeps()
print(nests(6), digest(steps), digest(leaves), digest(plate))
