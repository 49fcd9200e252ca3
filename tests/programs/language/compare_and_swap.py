"""Exchange and compare-and-swap are indivisible on cells of each kind, and on variables."""
import taichi as ti

ti.init(arch=ti.cpu)
N, SLOTS = 600, 256

keys = ti.field(ti.i32, SLOTS)
heads, links = ti.field(ti.i32, 4), ti.field(ti.i32, N)
lock, guarded = ti.field(ti.u8, ()), ti.field(ti.i64, ())
peak = ti.ndarray(ti.f32, 1)
pair = ti.Vector.field(2, ti.i16, ())
owner = ti.field(ti.types.quant.int(4, False))
ti.root.dense(ti.i, 2).quant_array(ti.i, 8, max_num_bits=32).place(owner)


@ti.kernel
def insert() -> ti.i32:
    new = 0
    for n in range(N):
        key = n * n % 199 + 1
        slot = key * 31 % 64
        while True:
            found = ti.atomic_cas(keys[slot], 0, key)
            new += found == 0
            if found == 0 or found == key:
                break
            slot = (slot + 1) % SLOTS
    return new


@ti.kernel
def link():
    for n in range(N):
        links[n] = ti.atomic_exchange(heads[n % 4], n + 1)


@ti.kernel
def under_lock():
    for n in range(N):
        while ti.atomic_exchange(lock[None], 1) == 1:
            pass
        guarded[None] = guarded[None] + n
        ti.atomic_exchange(lock[None], 0)


@ti.kernel
def add_by_retrying(cell: ti.types.ndarray()):
    for n in range(N):
        old = cell[0]
        while ti.atomic_cas(cell[0], old, old + 0.5) != old:
            old = cell[0]


@ti.kernel
def claim() -> ti.math.ivec3:
    first, winners, packed_winners = -1, 0, 0
    for n in range(N):
        winners += ti.atomic_cas(first, -1, n) == -1
    for n in range(N):
        packed_winners += ti.atomic_cas(owner[n % 16], 0, n % 15 + 1) == 0
    return ti.math.ivec3(first >= 0, winners, packed_winners)


@ti.kernel
def by_entry(k: ti.i32):
    pair[None] = [1, 2]
    print(ti.atomic_cas(pair[None], [1, 5], [7, 8]), ti.atomic_exchange(pair[None][k], -3), pair[None])
    local = ti.Vector([1.5, 2.5])
    print(ti.atomic_exchange(local[k], 4), ti.atomic_cas(local, 1.5, 0), local)


wanted = {n * n % 199 + 1 for n in range(N)}
print(insert() == len(wanted), sorted(key for key in keys.to_numpy().tolist() if key) == sorted(wanted))
link()
for bucket in range(4):
    members, next_one = [], heads[bucket]
    while next_one:
        members.append(next_one - 1)
        next_one = links[next_one - 1]
    print(sorted(members) == list(range(bucket, N, 4)), end=" ")
under_lock()
add_by_retrying(peak)
print(guarded[None], peak[0], claim())
by_entry(1)
