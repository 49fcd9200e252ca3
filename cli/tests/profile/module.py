"""`ti.profiler`, from off to on and off again."""

import taichi as ti
from taichi.profiler import query_kernel_profiler_info

ti.init()
assert query_kernel_profiler_info("ramp") is None and ti.profiler.get_kernel_profiler_total_time() == 0

ti.init(kernel_profiler=True)
x = ti.field(ti.f32, 4096)


@ti.kernel
def ramp():
    for i in x:
        x[i] = i


@ti.kernel
def ramp_twice():
    for i in x:
        x[i] = i
    for i in range(1, x.shape[0]):
        x[i] += i


ramp()
ramp()
ti.profiler.print_kernel_profiler_info()
ramp_twice()
ti.profiler.print_kernel_profiler_info("trace")

once, twice = query_kernel_profiler_info(ramp.__name__), query_kernel_profiler_info("ramp_twice")
assert (once.counter, twice.counter) == (2, 1) and 0 < once.min <= once.avg <= once.max
assert abs(1000 * ti.profiler.get_kernel_profiler_total_time() - (2 * once.avg + twice.avg)) < 1e-6
ti.profiler.clear_kernel_profiler_info()
assert query_kernel_profiler_info("ramp").counter == 0 and ti.profiler.get_kernel_profiler_total_time() == 0

assert ti.profiler.set_kernel_profiler_toolkit() and not ti.profiler.set_kernel_profiler_toolkit("cupti")
ti.profiler.print_memory_profiler_info()
for refused in [
    lambda: ti.profiler.print_kernel_profiler_info("graph"),
    lambda: query_kernel_profiler_info(ramp),
    ti.profiler.get_predefined_cupti_metrics,
    ti.profiler.print_scoped_profiler_info,
]:
    try:
        refused()
    except Exception as error:
        print(type(error).__name__, error)

ti.reset()
ti.profiler.print_kernel_profiler_info()
