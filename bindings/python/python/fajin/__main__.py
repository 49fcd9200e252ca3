"""Runs a program that says `import taichi`, unchanged."""

import argparse
import os
import runpy
import signal
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from fajin import _modules, _native


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _run(source: str | bytes, file: str, **names: Any) -> None:
    """Unlike with `runpy`, the program is still `__main__` in its `atexit` handlers, which may pickle its objects."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(names)
    exec(compile(source, file, "exec", dont_inherit=True), vars(main))


def command() -> int:
    """The `fajin` command, which handles Ctrl-C by itself."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["fajin", *sys.argv[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fajin", description=__doc__)
    parser.add_argument("--frames", type=_count, metavar="N", help="open no window, and end after so many frames")
    parser.add_argument("--out", metavar="PATH", help="save the frames: as a .gif, as numbered images, or in a folder")
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, with the arguments after it")
    chosen.add_argument("-c", dest="text", nargs=argparse.REMAINDER, help="run a text, with the arguments after it")
    parser.add_argument("file", nargs=argparse.REMAINDER, help="the program's source, and its arguments")
    options = parser.parse_args()
    # After `--`, argparse gives the rest to the last of them.
    given = [*(options.module or options.text or []), *options.file]
    if not given:
        parser.error("give a file, `-m MODULE` or `-c TEXT`")
    if not (options.module or options.text or Path(given[0]).exists()):
        parser.error(f"there is no file {given[0]}")
    try:
        display = _native.Display(options.frames, options.out)
    except ValueError as error:
        parser.error(f"argument --out: {error}")

    _modules.stand_in()
    sys.argv = given
    try:
        if options.module:
            sys.modules["__main__"] = ModuleType("__main__")
            # This is what `python -m` calls.
            runpy._run_module_as_main(given[0])  # type: ignore[attr-defined]
        elif options.text:
            text, sys.argv[0], sys.path[0] = given[0], "-c", ""
            _run(text, "<string>")
        elif Path(given[0]).is_dir():
            runpy.run_path(given[0], run_name="__main__")
        else:
            file = os.path.abspath(given[0])
            sys.path[0] = str(Path(file).resolve().parent)
            _run(Path(file).read_bytes(), file, __file__=file)
    except SystemExit as ending:
        if ending.code not in (None, 0):
            raise
    finally:
        display.finish()
    if reason := display.why_nothing_was_saved():
        sys.exit(f"error: {reason}")


if __name__ == "__main__":
    main()
