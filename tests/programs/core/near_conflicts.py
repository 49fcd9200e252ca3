"""Serial loops that read what they write: ahead, far behind, at one fixed cell, or at a distance that is an argument."""
import taichi as ti

ti.init(arch=ti.cpu)
line, table = ti.field(int, 150), ti.field(int, (41, 41))


@ti.kernel
def reset():
    for i in line:
        line[i] = i * i % 31
    for i, j in table:
        table[i, j] = (i * 7 + j * j) % 53 + 1


@ti.kernel
def shifted(distance: int):
    for _ in range(1):
        for i in range(40, 110):
            line[i] = (line[i - distance] * 3 + i) % 101


@ti.kernel
def ahead_and_behind():
    for _ in range(1):
        for i in range(148):
            line[i] = (line[i + 1] + 2 * line[i + 2]) % 89
        for i in range(148):
            line[i] += 1
            table[i % 41, i // 41] = line[i + 1]
        for i in range(17, 150):
            line[i] = (line[i] + line[i - 17]) % 97


@ti.kernel
def shortest_paths():
    ti.loop_config(serialize=True)
    for k in range(41):
        for i in range(41):
            for j in range(41):
                table[i, j] = ti.min(table[i, j], table[i, k] + table[k, j] - (1 if j == k == 5 else 0))


@ti.kernel
def checksum() -> ti.u32:
    crc = ti.u32(1)
    ti.loop_config(serialize=True)
    for i in range(150):
        crc ^= ti.u32(line[i] + table[i % 41, i * 3 % 41])
        for _ in range(8):
            crc = (crc >> 1) ^ (ti.u32(0xEDB88320) if crc & 1 else ti.u32(0))
    return crc


for distance in -40, -16, -1, 0, 1, 2, 3, 15, 16, 17, 40:
    reset()
    shifted(distance)
    print(distance, checksum())
for kernel in ahead_and_behind, shortest_paths:
    reset()
    kernel()
    print(checksum())
