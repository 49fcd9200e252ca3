from typing import Any, Callable

_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class JSONDecodeError(ValueError):
    def __init__(self, msg: str, doc: str, pos: int) -> None:
        self.msg, self.doc, self.pos = msg, doc, pos
        self.lineno, self.colno = doc.count("\n", 0, pos) + 1, pos - doc.rfind("\n", 0, pos)
        super().__init__(f"{msg}: line {self.lineno} column {self.colno} (char {pos})")


class JSONEncoder:
    def __init__(
        self,
        *,
        skipkeys: bool = False,
        ensure_ascii: bool = True,
        check_circular: bool = True,
        allow_nan: bool = True,
        sort_keys: bool = False,
        indent: int | str | None = None,
        separators: tuple[str, str] | None = None,
        default: Callable | None = None,
    ) -> None:
        self.skipkeys, self.ensure_ascii, self.allow_nan = skipkeys, ensure_ascii, allow_nan
        self.sort_keys, self.indent = sort_keys, indent
        self.item_separator, self.key_separator = separators or (", " if indent is None else ",", ": ")
        if default is not None:
            vars(self)["default"] = default

    def default(self, o: Any) -> Any:
        raise TypeError(f"Object of type {type(o).__name__} is not JSON serializable")

    def encode(self, o: Any) -> str:
        return self._text(o, "\n", [])

    def _scalar(self, value: Any) -> str | None:
        if isinstance(value, float):
            text = repr(value)
            if text in _NOT_FINITE and not self.allow_nan:
                raise ValueError("Out of range float values are not JSON compliant")
            return _NOT_FINITE.get(text, text)
        if isinstance(value, bool):
            return "true" if value else "false"
        return str(value + 0) if isinstance(value, int) else "null" if value is None else None

    def _text(self, value: Any, margin: str, around: list) -> str:
        """`margin` starts a line at this depth, and `around` holds the containers that are still open."""
        if isinstance(value, str):
            return _quote(value, self.ensure_ascii)
        if text := self._scalar(value):
            return text
        if any(outer is value for outer in around):
            raise ValueError("Circular reference detected")
        around = [*around, value]
        inner = margin + (" " * self.indent if isinstance(self.indent, int) else self.indent or "")
        if isinstance(value, (list, tuple)):
            brackets, items = "[]", [self._text(item, inner, around) for item in value]
        elif isinstance(value, dict):
            brackets, items = "{}", []
            for key, item in sorted(value.items()) if self.sort_keys else value.items():
                if (name := key if isinstance(key, str) else self._scalar(key)) is not None:
                    items.append(_quote(name, self.ensure_ascii) + self.key_separator + self._text(item, inner, around))
                elif not self.skipkeys:
                    raise TypeError(f"keys must be str, int, float, bool or None, not {type(key).__name__}")
        else:
            return self._text(self.default(value), margin, around)
        if self.indent is None or not value:
            inner = margin = ""
        return brackets[0] + inner + (self.item_separator + inner).join(items) + margin + brackets[1]


def dumps(obj: Any, *, cls: Any = None, **options: Any) -> str:
    return (cls or JSONEncoder)(**options).encode(obj)


def dump(obj: Any, fp: Any, **options: Any) -> None:
    fp.write(dumps(obj, **options))


def loads(
    s: str | bytes,
    *,
    object_hook: Callable | None = None,
    object_pairs_hook: Callable | None = None,
    parse_float: Callable | None = None,
    parse_int: Callable | None = None,
    parse_constant: Callable | None = None,
    strict: bool = True,
) -> Any:
    if not isinstance(s, (str, bytes)):
        raise TypeError(f"the JSON object must be str, bytes or bytearray, not {type(s).__name__}")
    text = s.decode("utf-8-sig") if isinstance(s, bytes) else s

    def fail(message: str, position: int) -> None:
        raise JSONDecodeError(message, text, position)

    if text.startswith("\ufeff"):
        fail("Unexpected UTF-8 BOM (decode using utf-8-sig)", 0)
    return _parse(text, fail, strict, object_hook, object_pairs_hook, parse_float, parse_int, parse_constant)


def load(fp: Any, **options: Any) -> Any:
    return loads(fp.read(), **options)
