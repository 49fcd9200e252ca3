"""Runs a program that says `import taichi`, unchanged."""

import argparse
import runpy
import sys
from pathlib import Path

from fajin import _modules, _native


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fajin", description=__doc__)
    parser.add_argument("--frames", type=_count, metavar="N", help="open no window, and end after so many frames")
    parser.add_argument("--out", metavar="PATH", help="save the frames: as a .gif, as numbered images, or in a folder")
    parser.add_argument("file", type=Path, help="the program's source")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to the program in sys.argv")
    options = parser.parse_args()
    if not options.file.exists():
        parser.error(f"there is no file {options.file}")

    _modules.serve_as_taichi()
    sys.argv = [str(options.file), *options.arguments]
    sys.path[0] = str(options.file.resolve().parent)
    _native.with_display(lambda: runpy.run_path(sys.argv[0], run_name="__main__"), options.frames, options.out)


if __name__ == "__main__":
    main()
