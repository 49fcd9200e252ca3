"""`ti.tools`. An image's first index is `x`, and its second is `y`, upward."""

from typing import Any

import _pictures
import numpy as np
import taichi as ti
from taichi.tools.np2ply import PLYWriter as PLYWriter
from taichi.tools.video import VideoManager as VideoManager


def imread(filename: str, channels: int = 0) -> Any:
    return _pictures.read_image(str(filename), channels)


def imwrite(img: Any, filename: str) -> None:
    _pictures.write_image(img, str(filename))


def imresize(img: Any, w: int, h: Any = None) -> Any:
    """Takes the nearest pixel at or before each new one."""
    img, h = np.asarray(img), w if h is None else h
    if w < 1 or h < 1:
        raise ValueError(f"an image cannot have the size {w} by {h}")
    columns, rows = ((np.arange(new) * (old / new)).astype(np.int32) for old, new in zip(img.shape, (w, h)))
    return img[columns][:, rows]


def imshow(img: Any, title: str = "imshow") -> None:
    """Waits until the window is closed, or Escape is pressed. In a notebook it draws the picture, and goes on."""
    with ti.GUI(title, res=img.shape[:2]) as gui:
        while gui.running and not gui.get_event(gui.ESCAPE):
            gui.set_image(img)
            gui.show()
            gui.running = gui.running and gui._screen.viewer is None
