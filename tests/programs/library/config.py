"""`ti.cfg` shows the options that are in force, and the memory profiler has a module of its own."""
import taichi as ti

print(ti.cfg)
ti.init(arch=ti.cpu, default_fp=ti.f64, random_seed=7, fast_math=False, kernel_profiler=True)
cfg = ti.cfg
print(cfg.arch == ti.cpu, cfg.arch in (ti.x64, ti.arm64), cfg.arch == ti.cuda, cfg.cpu_max_num_threads >= 1)
print(cfg.default_fp, cfg.default_ip, cfg.default_up, cfg.debug, cfg.fast_math, cfg.random_seed, cfg.kernel_profiler)

ti.init(default_ip=ti.i64, debug=True, deterministic=True)
print(cfg.default_fp, cfg.default_up, cfg.debug, cfg.check_out_of_bound, cfg.deterministic, cfg.kernel_profiler)


@ti.kernel
def widest() -> ti.i64:
    return ti.cast(1, ti.cfg.default_ip) << (40 if ti.static(ti.cfg.debug) else 0)


print(widest())
ti.cfg.print_ir = True
for mistake in lambda: cfg.print_ir, lambda: cfg.colour, lambda: setattr(cfg, "fast_math", False):
    try:
        mistake()
    except AttributeError as error:
        print(next(line for line in str(error).splitlines() if line).removeprefix("error: "))

from taichi.profiler.memory_profiler import print_memory_profiler_info

print(print_memory_profiler_info is ti.profiler.print_memory_profiler_info)
ti.reset()
print(ti.cfg)
