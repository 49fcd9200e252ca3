"""Runs a program that says `import taichi`, unchanged."""

import argparse
import runpy
import signal
import sys
from pathlib import Path
from types import ModuleType

from fajin import _modules, _native


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _run_text() -> None:
    text, sys.argv[0], sys.path[0] = sys.argv[0], "-c", ""
    main = sys.modules["__main__"] = ModuleType("__main__")
    exec(compile(text, "<string>", "exec"), vars(main))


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
            runpy.run_module(given[0], run_name="__main__", alter_sys=True)
        elif options.text:
            _run_text()
        else:
            sys.path[0] = str(Path(given[0]).resolve().parent)
            runpy.run_path(given[0], run_name="__main__")
    except SystemExit as ending:
        if ending.code not in (None, 0):
            raise
    finally:
        display.finish()
    if reason := display.why_nothing_was_saved():
        sys.exit(f"error: {reason}")


if __name__ == "__main__":
    main()
