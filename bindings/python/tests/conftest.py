import subprocess
import sys

import pytest

import fajin as ti


@pytest.fixture(autouse=True)
def started():
    ti.init()


@pytest.fixture
def python(tmp_path):
    """Runs Python in a folder of the test's own, after saving the files that are given by keyword."""

    def run(*arguments, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        return subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=200)

    return run
