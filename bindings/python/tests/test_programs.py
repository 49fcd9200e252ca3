"""Whole programs: `python -m fajin`, IPython, the examples and the manual."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import torch
from IPython.core.interactiveshell import InteractiveShell

import fajin as ti

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "examples"


def test_a_taichi_program_runs_unchanged_with_its_modules_and_arguments(python):
    shapes = "import taichi as ti\nfrom taichi.math import *\n@ti.func\ndef size(v):\n    return length(vec2(v, 4))"
    main = """
import sys, json, taichi.types as types, taichi as ti
import shapes
ti.init()
@ti.kernel
def measure() -> types.f32:
    return shapes.size(3)
print(json.dumps([measure(), __name__, sys.argv[1:], ti.__name__]))
sys.exit(3)
"""
    done = python("-m", "fajin", "main.py", "--frames", "a b", main=main, shapes=shapes)
    assert (done.returncode, done.stdout) == (3, '[5.0, "__main__", ["--frames", "a b"], "fajin"]\n')


def test_frames_are_saved(python, tmp_path):
    main = "import taichi as ti\ngui = ti.GUI(res=(3, 2))\nwhile True:\n    gui.clear(gui.frame)\n    gui.show()"
    assert python("-m", "fajin", "--frames", "2", "--out", "frames", "main.py", main=main).returncode == 0
    assert ti.tools.imread(tmp_path / "frames/000001.png").tolist() == [[[0, 0, 1]] * 2] * 3


def test_an_out_that_cannot_be_honoured_is_an_error(python):
    done = python("-m", "fajin", "--out", "a.mp4", "main.py", main="")
    assert done.returncode == 2 and "it must end in .gif" in done.stderr
    for main, status, message in ("", 1, "showed no frame"), ("exit()", 1, "showed no frame"), ("exit(3)", 3, ""):
        done = python("-m", "fajin", "--out", "a.gif", "main.py", main=main)
        assert done.returncode == status and message in done.stderr


def test_an_image_that_cannot_be_written_leaves_the_old_one_whole(python, tmp_path):
    main = """
import resource, numpy as np, fajin as ti
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
ti.tools.imwrite(np.zeros((100, 100, 3), np.uint8), "a.bmp")
"""
    (tmp_path / "a.bmp").write_text("old")
    assert "File too large" in python("-B", "main.py", main=main).stderr
    assert (tmp_path / "a.bmp").read_text() == "old"


def test_kernels_are_defined_and_redefined_in_ipython():
    shell = InteractiveShell()
    shell.run_cell("import fajin as ti")
    for factor in 2, 3:
        shell.run_cell(f"@ti.kernel\ndef scale(n: int) -> int:\n    return n * {factor}").raise_error()
        assert shell.run_cell("scale(5)").result == 5 * factor


def test_the_torch_function_has_the_right_gradient_and_learns(python):
    swing = runpy.run_path(str(EXAMPLES / "torch_function.py"))["end_of_swing"]
    assert torch.autograd.gradcheck(swing, torch.tensor([1.0, 7.0], dtype=torch.float64, requires_grad=True))
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", python(EXAMPLES / "torch_function.py").stdout)]
    assert losses[-1] < losses[0] / 1000


def test_dask_gives_one_processs_result(python):
    done = python(EXAMPLES / "dask_blur.py")
    assert done.stdout == "8 blocks differ from one process's result by 0.0\n", done.stderr


def test_the_manuals_code_runs(python):
    blocks = re.findall(r"```python\n(.*?)```", (HERE.parents[2] / "docs/python.md").read_text(), re.S)
    done = python("manual.py", manual="\n".join(blocks))
    assert blocks and done.returncode == 0, done.stderr


def test_an_ordinary_program_checks_clean_and_a_field_is_a_field(python):
    program = """
import fajin as ti
from fajin.math import vec3

ti.init(arch=ti.cpu)
heat = ti.field(ti.f32, shape=(8, 8))
flow = ti.Vector.field(2, ti.f32)
ti.root.pointer(ti.ij, 4).dense(ti.ij, 2).place(flow)

@ti.func
def damped(speed: ti.f32, by: vec3) -> ti.f32:
    return speed * ti.exp(-by.norm())

@ti.kernel
def step(cells: ti.types.NDArray, dt: float) -> None:
    for i, j in heat:
        flow[i, j] += ti.Vector([damped(heat[i, j], vec3(1)), cells[i]]) * dt

with ti.GUI("heat", res=8) as gui:
    gui.set_image(heat)
reveal_type(heat)
reveal_type(flow.grad)
heat.fill(1, 2)
"""
    lines = python("-m", "mypy", "program.py", program=program).stdout.splitlines()
    assert [line.partition(": ")[2] for line in lines[:-1]] == [
        'note: Revealed type is "fajin.Field"',
        'note: Revealed type is "Any"',
        'error: Too many arguments for "fill" of "Field"  [call-arg]',
    ]


def test_the_wheel_has_the_command(tmp_path):
    (tmp_path / "ends.py").write_text("import sys\nprint(sys.argv[1:])\nsys.exit(3)")
    command = [Path(sys.executable).with_name("fajin"), "run", "ends.py", "--", "a b"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("['a b']\n", 3)
