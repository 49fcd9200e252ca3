"""Lists and tuples at run-time indices, and literals that take the type which they meet."""
import taichi as ti

ti.init(debug=True)


def attempt(action):
    try:
        action()
    except Exception as error:
        print(next(line for line in str(error).splitlines() if line).removeprefix("error: "))


def crc_of_byte(byte):
    for _ in range(8):
        byte = byte >> 1 ^ 0xEDB88320 * (byte & 1)
    return byte


CRC = [crc_of_byte(byte) for byte in range(256)]
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))
EDGES = [[(row * column) % 11 - 1 for column in range(16)] for row in range(100)]
GAINS = (1, 0.5, True)
Note = ti.types.struct(pitch=ti.u8, length=ti.f32)
TUNE = [Note(60 + n, n / 4) for n in range(12)]
text = ti.tensor(list(b"123456789"), dtype=ti.u8)
out = ti.field(ti.f32, 100)


@ti.kernel
def checksum() -> ti.u32:
    crc: ti.u32 = 0xFFFFFFFF
    ti.loop_config(serialize=True)
    for i in text:
        crc = ti.u32(CRC[(crc ^ text[i]) & 255]) ^ crc >> 8
    return ~crc


@ti.kernel
def look_up():
    for i in out:
        step = STEPS[i % 4]
        out[i] = EDGES[i][i % 16] * GAINS[i % 3] + step.x + STEPS[i % 4][i % 2] + EDGES[99 - i].sum()
        out[i] += TUNE[i % 12].pitch * TUNE[:3][i % 3].length + [i, 2 * i, 0.25][i % 3]


print(hex(checksum()), hex(checksum()))
look_up()
for i in range(100):
    expected = EDGES[i][i % 16] * GAINS[i % 3] + STEPS[i % 4][0] + STEPS[i % 4][i % 2] + sum(EDGES[99 - i])
    assert out[i] == expected + (60 + i % 12) * (i % 3) / 4 + [i, 2 * i, 0.25][i % 3], i

x = ti.field(ti.f32, 3, needs_grad=True)
loss = ti.field(ti.f32, (), needs_grad=True)
WEIGHTS = [n / 2 for n in range(30)]


@ti.kernel
def weigh():
    for i in x:
        loss[None] += WEIGHTS[10 * i + 1] * [x[i], 3 * x[i], x[0]][i]


with ti.ad.Tape(loss):
    weigh()
print(x.grad.to_numpy())


@ti.kernel
def pick(items: ti.template(), i: int):
    print(items[i])


@ti.kernel
def pick_by_float(at: float):
    print(GAINS[at])


@ti.kernel
def change_row(i: int):
    EDGES[i][0] = 1


@ti.kernel
def change_number(i: int):
    CRC[i] = 1


pick((2**63, 1), 0)
pick((ti.Matrix([[1, 2], [3, 4]]), [[5, 6], [7, 8.5]]), 1)
for items, i in (GAINS, 3), (GAINS, -1), (tuple(CRC), 256), ((), 0), ((1, (2, 3)), 0), (("a", "b"), 0), ((x, x), 0):
    attempt(lambda: pick(items, i))
attempt(lambda: pick_by_float(1))
attempt(lambda: change_row(1))
attempt(lambda: change_number(1))

print("-- literals")
Key = ti.types.struct(bits=ti.u64, share=ti.f64)
keys, shares = Key.field(shape=2), ti.ndarray(ti.types.vector(2, ti.f64), 1)


@ti.func
def top_bit(bits: ti.u64) -> ti.u64:
    return bits >> 63


@ti.kernel
def store(shares: ti.types.ndarray()) -> (ti.f64, ti.u64):
    tenth: ti.f64 = 0.1
    keys[0].bits, keys[0].share = 2**64 - 1, tenth + 0.1
    keys[1] = {"bits": 2**40, "share": 1e300}
    shares[0] = [0.3, 10**12]
    return tenth, top_bit(2**63)


@ti.kernel
def overflow():
    small: ti.u32 = 2**32


print(store(shares), keys[0], keys[1], shares[0].to_list())
attempt(overflow)
