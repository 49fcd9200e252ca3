"""The signatures of the engine's functions, for `inspect`, `help` and the type stubs."""

import ast
from inspect import Parameter, Signature
from typing import Any

from fajin import _native


class Text(str):
    """A default or an annotation, as a descriptor spells it."""

    __repr__ = str.__str__


def of(function: Any) -> Signature:
    is_bound = hasattr(function, "__self__")
    unbound = function.__func__ if is_bound else function
    written = _native.parameters(unbound)
    if written is None:
        return described_by(unbound.__doc__ or "")
    parameters = [
        Parameter(name, getattr(Parameter, kind), default=(*default, Parameter.empty)[0])
        for name, kind, default in written
    ]
    return Signature(parameters[is_bound:])


def described_by(doc: str) -> Signature:
    """The first line of a native's text is a call, such as `fill(val) -> None`. A method's leaves its receiver out."""
    try:
        (definition,) = ast.parse(f"def {doc.partition(chr(10))[0]}: ...").body
    except SyntaxError:
        return Signature([Parameter("args", Parameter.VAR_POSITIONAL), Parameter("keywords", Parameter.VAR_KEYWORD)])
    assert isinstance(definition, ast.FunctionDef)
    given = definition.args

    def text(node: ast.expr | None) -> Any:
        return Parameter.empty if node is None else Text(ast.unparse(node))

    positional = [(name, Parameter.POSITIONAL_ONLY) for name in given.posonlyargs]
    defaults = [None] * (len(given.posonlyargs) + len(given.args) - len(given.defaults)) + given.defaults
    every: list[tuple[tuple[ast.arg | None, Any], ast.expr | None]] = [
        *zip([*positional, *((name, Parameter.POSITIONAL_OR_KEYWORD) for name in given.args)], defaults, strict=True),
        ((given.vararg, Parameter.VAR_POSITIONAL), None),
        *zip([(name, Parameter.KEYWORD_ONLY) for name in given.kwonlyargs], given.kw_defaults, strict=True),
        ((given.kwarg, Parameter.VAR_KEYWORD), None),
    ]
    parameters = [
        Parameter(name.arg, kind, default=text(default), annotation=text(name.annotation))
        for (name, kind), default in every
        if name
    ]
    return Signature(parameters, return_annotation=text(definition.returns))
