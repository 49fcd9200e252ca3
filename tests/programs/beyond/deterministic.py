"""Under `deterministic=True`, a loop whose iterations affect each other gives what a serial loop gives."""
import taichi as ti

ti.init(arch=ti.cpu, deterministic=True)

N = 203
x = ti.field(ti.f32, N)
bins = ti.field(ti.f32, 3)
ranks = ti.field(ti.i32, N)
count = ti.field(ti.i32, ())
lists, marks = ti.field(ti.i32), ti.field(ti.i32)
list_node = ti.root.dense(ti.i, 2).dynamic(ti.j, 2 * N, chunk_size=8)
list_node.place(lists)
mark_node = ti.root.bitmasked(ti.i, N)
mark_node.place(marks)


@ti.kernel
def scattered_adds(serial: ti.template()):
    ti.loop_config(serialize=serial)
    for i in range(N):
        bins[i % 3] += x[i] * 1e6
        bins[i % 2] -= x[i] * 999999


@ti.kernel
def old_values(serial: ti.template()):
    ti.loop_config(serialize=serial)
    for i in range(N):
        ranks[i] = ti.atomic_add(count[None], 1) * 1000 + ti.atomic_add(count[None], i % 4)


@ti.kernel
def running_sum(serial: ti.template()):
    ti.loop_config(serialize=serial)
    for i in range(1, N):
        x[i] = x[i - 1] * 0.5 + x[i]


@ti.kernel
def last_writer(serial: ti.template()):
    ti.loop_config(serialize=serial)
    for i in range(N):
        ranks[i % 5] = i
        ranks[i % 7] = -i


@ti.kernel
def shared_variable(serial: ti.template()):
    latest, total = 0.0, 0.0
    ti.loop_config(serialize=serial)
    for i in range(N):
        total += latest * 1e3
        latest = x[i]
    bins[0] = total


@ti.kernel
def appends(serial: ti.template()):
    ti.loop_config(serialize=serial)
    for i in range(N):
        lists[i % 2].append(i)
        lists[i % 2].append(-i)


@ti.kernel
def spreading_activity(serial: ti.template()):
    marks[0] = 1
    ti.loop_config(serialize=serial)
    for i in range(N - 1):
        if ti.is_active(mark_node, i):
            marks[i + 1] = 1


def outcome(kernel, serial):
    for i in range(N):
        x[i] = 1 / (i + 3)
    for field in (bins, ranks, count):
        field.fill(0)
    list_node.deactivate_all()
    mark_node.deactivate_all()
    kernel(serial)
    return [field.to_numpy().tolist() for field in (x, bins, ranks, count, lists, marks)]


for kernel in (scattered_adds, old_values, running_sum, last_writer, shared_variable, appends, spreading_activity):
    print(kernel.__name__, outcome(kernel, False) == outcome(kernel, True))
