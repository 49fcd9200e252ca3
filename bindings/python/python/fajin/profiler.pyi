# Made by `tools/stubs --write`, from the descriptors of the engine's types and functions.
# ruff: noqa: E402, F401
import builtins
from collections.abc import Iterator as _Iterator
from typing import Any, TypeAlias, TypeVar

_T = TypeVar("_T")

CuptiMetric: Any
class KernelProfilerQueryResult:
    'A count of launches, and their times in milliseconds.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
def clear_kernel_profiler_info() -> Any: ...
clear_scoped_profiler_info: Any
collect_kernel_profiler_metrics: Any
def get_kernel_profiler_total_time() -> Any:
    'In seconds.'
get_predefined_cupti_metrics: Any
kernel_metrics: Any
kernel_profiler: Any
def print_kernel_profiler_info(mode: Any = ...) -> Any:
    'Prints a row for each loop with `count`, and for each run of a loop with `trace`.'
def print_memory_profiler_info() -> Any: ...
print_scoped_profiler_info: Any
def query_kernel_profiler_info(name: Any) -> Any: ...
scoped_profiler: Any
set_kernel_profiler_metrics: Any
def set_kernel_profiler_toolkit(toolkit_name: Any = ...) -> Any:
    'Says whether the toolkit is now in use.'
def __getattr__(name: str) -> Any: ...
