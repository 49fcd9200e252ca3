"""The engine's `taichi` and its submodules, as modules of Python's."""

import builtins
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from fajin import _bridge, _native


def _in_engine(name: str) -> str:
    return "taichi" + name.removeprefix("fajin")


def _run_here(library: str) -> dict[str, Any]:
    """Runs one of the engine's modules in CPython, whose lists and other objects it then handles as they are."""
    names = {
        "__name__": "fajin.ad",
        "__builtins__": vars(builtins) | {"__import__": lambda name, *_: _bridge.module(name)},
    }
    exec(compile(_native.source_of(library), f"<{library}>", "exec"), names)
    return names


def _fill(module: ModuleType) -> None:
    """What the engine writes in Python is looked up at its first use, which keeps importing quick."""
    inner = _in_engine(module.__name__)

    def look_up(name: str) -> Any:
        if name == "__all__":
            return _native.names_in(inner, True)
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        found = _native.member(inner, name)
        # `ti.cfg` is None until `ti.init`.
        return found if name == "cfg" else vars(module).setdefault(name, found)

    vars(module).update({name: _native.member(inner, name) for name in _native.names_in(inner, False)})
    vars(module).update(__getattr__=look_up, __dir__=lambda: _native.names_in(inner, True))
    if inner == "taichi.ad":
        decorators = _run_here("_taichi_custom_gradients")
        vars(module).update({name: value for name, value in decorators.items() if not name.startswith("_")})


class _Submodules:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        is_ours = name.startswith("fajin.") and _native.has_module(_in_engine(name))
        return ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _fill(module)


class _Alias(_Submodules):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "taichi":
            return None
        if _native.has_module(name):
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        # As in `fajin run`, folders of its name on the path may add modules to the package.
        folders = [str(Path(folder, *name.split(".")[:-1])) for folder in sys.path]
        return importlib.machinery.PathFinder.find_spec(name, folders) if name == "taichi.examples" else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = _bridge.module(module.__name__)


class _Forks:
    """Numbers this process's children, each of which then draws random numbers of its own."""

    count = 0

    def before(self) -> None:
        self.count += 1

    def after_in_child(self) -> None:
        _native.after_fork(self.count)
        self.count = 0


def serve_as_package(name: str) -> None:
    sys.meta_path.append(_Submodules())
    _fill(sys.modules[name])
    gc.callbacks.append(_native.around_collection)
    if hasattr(os, "register_at_fork"):
        forks = _Forks()
        os.register_at_fork(before=forks.before, after_in_child=forks.after_in_child)


def stand_in() -> None:
    """From now on `import taichi` means fajin, in this process and in those that it starts."""
    if sys.modules.get("taichi", sys.modules["fajin"]) is not sys.modules["fajin"]:
        raise RuntimeError("Taichi itself has already been imported; set FAJIN_AS_TAICHI=1 before Python starts")
    os.environ["FAJIN_AS_TAICHI"] = "1"
    if not any(isinstance(finder, _Alias) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Alias())
    # `multiprocessing` hands its workers the path, even where `fajin.pth` is not read.
    switch = str(Path(__file__).with_name("_switch"))
    if switch not in sys.path:
        sys.path.insert(1, switch)
