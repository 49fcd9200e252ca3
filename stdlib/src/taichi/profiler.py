"""`taichi.profiler`: the times of kernels, after `ti.init(kernel_profiler=True)`."""

import sys as _sys

__all__ = [
    "CuptiMetric",
    "clear_kernel_profiler_info",
    "clear_scoped_profiler_info",
    "collect_kernel_profiler_metrics",
    "get_kernel_profiler_total_time",
    "get_predefined_cupti_metrics",
    "print_kernel_profiler_info",
    "print_memory_profiler_info",
    "print_scoped_profiler_info",
    "query_kernel_profiler_info",
    "set_kernel_profiler_metrics",
    "set_kernel_profiler_toolkit",
]


def _is_on_or_warn() -> bool:
    if not _is_on():
        _sys.stderr.write("warning: the kernel profiler is off; `ti.init(kernel_profiler=True)` turns it on\n")
    return _is_on()


class KernelProfilerQueryResult:
    """A count of launches, and their times in milliseconds."""

    def __init__(self, times: list) -> None:
        self.counter = len(times)
        self.min, self.max = min(times or [0.0]), max(times or [0.0])
        self.avg = sum(times) / max(len(times), 1)


def query_kernel_profiler_info(name: str) -> "KernelProfilerQueryResult | None":
    if not isinstance(name, str):
        raise TypeError("expected the name of a kernel, such as `step.__name__`")
    if not _is_on_or_warn():
        return None
    launches: list = []
    for kernel, task, _, time in _records():
        if kernel == name and task == 0:
            launches.append(time)
        elif kernel == name:
            launches[-1] += time
    return KernelProfilerQueryResult(launches)


def get_kernel_profiler_total_time() -> float:
    """In seconds."""
    return sum(record[3] for record in _records()) / 1000 if _is_on_or_warn() else 0.0


def clear_kernel_profiler_info() -> None:
    if _is_on_or_warn():
        _clear()


def print_kernel_profiler_info(mode: str = "count") -> None:
    """Prints a row for each loop with `count`, and for each run of a loop with `trace`."""
    if mode not in ("count", "trace"):
        raise ValueError(f"`mode` must be 'count' or 'trace', not {mode!r}")
    if not _is_on_or_warn():
        return
    if mode == "count":
        _print_counts()
    else:
        _print_trace()
    print(f"{get_kernel_profiler_total_time() * 1000:.3f} ms in all")


def _print_counts() -> None:
    tasks: dict = {}
    for kernel, task, title, time in _records():
        tasks.setdefault((kernel, task, title), []).append(time)
    total = get_kernel_profiler_total_time() * 1000 or 1.0
    print("  share    total ms     count     min ms     avg ms     max ms  kernel")
    for (kernel, _, title), times in sorted(tasks.items(), key=lambda item: -sum(item[1])):
        runs = KernelProfilerQueryResult(times)
        figures = f"{sum(times):11.3f} {runs.counter:9} {runs.min:10.3f} {runs.avg:10.3f} {runs.max:10.3f}"
        print(f"{100 * sum(times) / total:6.1f}% {figures}  {kernel}: {title}")


def _print_trace() -> None:
    print("   start ms     time ms  kernel")
    start = 0.0
    for kernel, _, title, time in _records():
        print(f"{start:11.3f} {time:11.3f}  {kernel}: {title}")
        start += time


def set_kernel_profiler_toolkit(toolkit_name: str = "default") -> bool:
    """Says whether the toolkit is now in use."""
    if toolkit_name != "default":
        _sys.stderr.write(f"warning: the only profiler toolkit on the CPU is 'default', not {toolkit_name!r}\n")
    return toolkit_name == "default" and _is_on_or_warn()


def print_memory_profiler_info() -> None:
    for fields, live, reserved in _trees():
        print(f"tree of {fields}: {live} B live, {reserved} B reserved")
