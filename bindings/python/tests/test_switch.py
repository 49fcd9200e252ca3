"""`import taichi` means fajin in a whole process and its workers, even where Taichi is installed."""

import os

import pytest

WORKERS = """
import concurrent.futures, multiprocessing, subprocess, sys
import taichi.math

def engine():
    import taichi
    return taichi.__name__

if __name__ == "__main__":
    contexts = map(multiprocessing.get_context, ["fork", "spawn", "forkserver"])
    found = [concurrent.futures.ProcessPoolExecutor(1, context).submit(engine).result() for context in contexts]
    found.append(subprocess.getoutput(f"'{sys.executable}' -c 'import taichi; print(taichi.__name__)'"))
    print(engine(), taichi.math.__name__, *found)
"""

KERNEL = """
import sys, taichi as ti
ti.init()
@ti.kernel
def twice(n: int) -> int:
    return 2 * n
def test_it():
    assert (twice(4), ti.__name__) == (8, "fajin")
if __name__ == "__main__":
    print(twice(4), sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def another_taichi(tmp_path, monkeypatch):
    (tmp_path / "site/taichi").mkdir(parents=True)
    (tmp_path / "site/taichi/__init__.py").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    monkeypatch.delenv("FAJIN_AS_TAICHI", raising=False)


def test_each_way_of_switching_reaches_each_kind_of_worker(python, monkeypatch):
    expected = "fajin fajin.math fajin fajin fajin fajin\n"
    assert python("-m", "fajin", "workers.py", workers=WORKERS).stdout == expected
    assert python("inside.py", inside="import fajin\nfajin.stand_in()" + WORKERS).stdout == expected
    assert python("-c", "import taichi; print(taichi.__name__)").stdout == "taichi\n"
    assert "already been imported" in python("-c", "import taichi, fajin; fajin.stand_in()").stderr
    monkeypatch.setenv("FAJIN_AS_TAICHI", "1")
    assert python("workers.py").stdout == expected
    assert "1 passed" in python("-m", "pytest", "test_kernel.py", test_kernel=KERNEL).stdout
    assert python("-c", "import sys; print('fajin' in sys.modules)").stdout == "False\n"


def test_a_module_or_a_text_is_run_as_python_would(python):
    for way in ["-m", "doubling"], ["-c", KERNEL], ["doubling.py"]:
        done = python("-m", "fajin", *way, "-m", "--frames", "x y", doubling=KERNEL)
        assert done.stdout == "8 ['-m', '--frames', 'x y']\n", done.stderr
    assert "give a file" in python("-m", "fajin").stderr
