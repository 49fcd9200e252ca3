"""Finds the source of a kernel or a func."""

import ast
import inspect
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

import fajin


def lines_of(code: CodeType) -> tuple[list[str], int]:
    """With the number of the first."""
    try:
        return inspect.getsourcelines(code)
    except OSError:
        pass
    for text in _texts_without_files():
        lines = text.splitlines(keepends=True)
        if _defines(text, code):
            return inspect.getblock(lines[code.co_firstlineno - 1 :]), code.co_firstlineno
    advice = "define it in a file, in IPython or Jupyter, or in `fajin repl`"
    raise fajin.TaichiSyntaxError(f"Python has kept no source for `{code.co_name}`: {advice}")


def _texts_without_files() -> Iterator[str]:
    """The body of a cell such as `%%time`, and the argument of `python -c`."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    for cell in shell.history_manager.input_hist_raw[-1:] if shell else []:
        while cell.lstrip().startswith("%%"):
            cell = cell.lstrip().partition("\n")[2]
            yield shell.transform_cell(cell)
    yield from (text for option, text in zip(sys.orig_argv, sys.orig_argv[1:], strict=False) if option == "-c")


def _defines(text: str, code: CodeType) -> bool:
    """Whether it compiles to this very function, so that no other text is ever taken for it."""

    def functions(outer: CodeType) -> Iterator[CodeType]:
        for inner in outer.co_consts:
            if isinstance(inner, CodeType):
                yield inner
                yield from functions(inner)

    def essence(own: CodeType) -> tuple[object, ...]:
        plain = [constant for constant in own.co_consts if not isinstance(constant, CodeType)]
        return own.co_name, own.co_firstlineno, own.co_names, own.co_varnames, plain, list(own.co_positions())

    try:
        compiled = compile(text, code.co_filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError:
        return False
    return any(essence(own) == essence(code) for own in functions(compiled))
