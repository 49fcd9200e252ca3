"""Runs Taichi kernels on the CPU, with no LLVM: `import fajin as ti`."""

from fajin import _modules

stand_in = _modules.stand_in
_modules.serve_as_package(__name__)
