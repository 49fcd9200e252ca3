"""In a real Jupyter kernel."""

import base64
import os

import pytest
from jupyter_client.manager import start_new_kernel

import fajin as ti


@pytest.fixture(scope="module")
def cell():
    """Runs a cell, and gives what it showed: each output's data, after any updates."""
    manager, client = start_new_kernel(env=os.environ | {"FAJIN_AS_TAICHI": "1"})

    def run(code):
        shown = {}

        def take(message):
            content = message["content"]
            if "data" in content:
                shown[content.get("transient", {}).get("display_id") or len(shown)] = content["data"]

        reply = client.execute_interactive(code, output_hook=take, timeout=100)["content"]
        assert reply["status"] == "ok", reply.get("evalue")
        return list(shown.values())

    run("import taichi as ti\nti.init()")
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def pixels(data, tmp_path):
    (tmp_path / "shown.png").write_bytes(base64.b64decode(data["image/png"]))
    return ti.tools.imread(tmp_path / "shown.png")


def test_a_kernel_is_defined_in_a_timed_cell(cell):
    for factor, magic in enumerate(["%%time", "%%time\n\n# a comment", "%%timeit -n 1 -r 1", "%%capture\n%%time"]):
        cell(f"{magic}\nglobal scale\n@ti.kernel\ndef scale(n: int) -> int:\n    return n * {factor}")
        assert cell("scale(5)") == [{"text/plain": str(5 * factor)}]


def test_frames_are_drawn_below_the_cell(cell, tmp_path):
    (last,) = cell("""
gui = ti.GUI("fade", res=(8, 4))
gui.fps_limit = None
for blue in range(30):
    gui.clear(blue)
    gui.show()
""")
    assert pixels(last, tmp_path).shape == (8, 4, 3) and pixels(last, tmp_path)[0, 0].tolist() == [0, 0, 29]
    (picture,) = cell("image = ti.Vector.field(3, float, (20, 30))\nimage[1, 2] = [1, 0, 0]\nti.tools.imshow(image)")
    assert pixels(picture, tmp_path)[1, 2].tolist() == [255, 0, 0]


def test_a_field_is_a_picture_or_a_table(cell, tmp_path):
    (picture,) = cell("heat = ti.field(int, (40, 20))\nheat.fill(-7)\nheat[3, 4] = 500\nheat")
    assert pixels(picture, tmp_path)[3, 3:5, 0].tolist() == [0, 255]
    (table,) = cell("row = ti.Struct.field({'mass': int}, shape=100)\nrow[99].mass = 42\nrow")
    assert table["text/html"].count("<tr>") == 17 and "<td>{mass: 42}</td>" in table["text/html"]
    assert [list(data) for data in cell("ti.field(int)") + cell("ti.field(int, (1, 1, 1))")] == [["text/plain"]] * 2
