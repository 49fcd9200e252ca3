import os.path as _path
import sys as _sys
import time as _time
from typing import Any

import _caller

NOTSET, DEBUG, INFO, WARNING, ERROR, CRITICAL = range(0, 60, 10)
WARN, FATAL = WARNING, CRITICAL
BASIC_FORMAT = "%(levelname)s:%(name)s:%(message)s"
_level_names: dict = dict(zip(range(0, 60, 10), "NOTSET DEBUG INFO WARNING ERROR CRITICAL".split()))
_levels: dict = {name: level for level, name in _level_names.items()} | {"WARN": WARN, "FATAL": FATAL}
_loggers: dict[str, "Logger"] = {}
_disabled, _started = NOTSET, _time.time()


def addLevelName(level: int, levelName: str) -> None:
    _level_names[level], _levels[levelName] = levelName, level


def getLevelName(level: int | str) -> Any:
    return _level_names.get(level, _levels.get(level, f"Level {level}"))


def _number(level: int | str) -> int:
    if isinstance(level, str) and level not in _levels:
        raise ValueError(f"Unknown level: {level!r}")
    return _levels[level] if isinstance(level, str) else level + 0


def disable(level: int = CRITICAL) -> None:
    global _disabled
    _disabled = _number(level)


def _traceback(cause: Any) -> str:
    """Of the exception that is being handled, unless `cause` is another one."""
    error, sites = _caller.handled()
    if isinstance(cause, BaseException) and cause is not error:
        error, sites = cause, []
    if error is None:
        return "NoneType: None"
    lines = [f'  File "{site.path}", line {site.line}, in {site.function}\n    {site.text}\n' for site in sites]
    kind = type(error)
    name = f"{kind.__module__}." * (kind.__module__ not in ("builtins", "__main__")) + kind.__qualname__
    return (
        "Traceback (most recent call last):\n" * bool(lines) + "".join(lines) + name + f": {error}" * bool(str(error))
    )


class LogRecord:
    def __init__(self, name: str, level: int, site: Any, msg: Any, args: tuple, exc_info: Any) -> None:
        self.name, self.levelno, self.levelname, self.msg = name, level, getLevelName(level), msg
        self.args = args[0] if len(args) == 1 and isinstance(args[0], dict) and args[0] else args
        self.pathname, self.lineno, self.funcName = site.path, site.line, site.function
        self.filename = _path.basename(site.path)
        self.module = _path.splitext(self.filename)[0]
        self.created = _time.time()
        self.msecs, self.relativeCreated = self.created % 1 * 1000 // 1, (self.created - _started) * 1000
        self.threadName, self.processName = "MainThread", "MainProcess"
        self.exc_text = _traceback(exc_info) if exc_info else None

    def getMessage(self) -> str:
        return str(self.msg) % self.args if self.args else str(self.msg)


class Formatter:
    converter = staticmethod(_time.localtime)

    def __init__(self, fmt: str | None = None, datefmt: str | None = None, style: str = "%") -> None:
        if style not in ("%", "{"):
            raise NotImplementedError(f"fajin does not support the style {style!r}")
        self._fmt, self.datefmt, self._style = fmt or ("%(message)s" if style == "%" else "{message}"), datefmt, style

    def formatTime(self, record: Any, datefmt: str | None = None) -> str:
        moment = (vars(self).get("converter") or type(self).converter)(record.created)
        return _time.strftime(datefmt or f"%F %T,{int(record.msecs):03}", moment)

    def format(self, record: Any) -> str:
        record.message = record.getMessage()
        if "asctime" in self._fmt:
            record.asctime = self.formatTime(record, self.datefmt)
        text = self._fmt % dict(vars(record)) if self._style == "%" else self._fmt.format(**vars(record))
        return text.removesuffix("\n") + "\n" + record.exc_text if record.exc_text else text


class Filter:
    def __init__(self, name: str = "") -> None:
        self.name = name

    def filter(self, record: LogRecord) -> bool:
        return not self.name or f"{record.name}.".startswith(f"{self.name}.")


class _Sieve:
    def __init__(self, level: int | str = NOTSET) -> None:
        self.level = _number(level)
        self.filters: list = []

    def setLevel(self, level: int | str) -> None:
        self.level = _number(level)

    def addFilter(self, filter: Any) -> None:
        self.filters += [filter] * (filter not in self.filters)

    def removeFilter(self, filter: Any) -> None:
        self.filters = [other for other in self.filters if other != filter]

    def filter(self, record: LogRecord) -> bool:
        return all(getattr(test, "filter", test)(record) for test in self.filters)


class Handler(_Sieve):
    formatter: Formatter | None = None

    def setFormatter(self, fmt: Formatter | None) -> None:
        self.formatter = fmt

    def format(self, record: LogRecord) -> str:
        return (self.formatter or Formatter()).format(record)

    def handle(self, record: LogRecord) -> None:
        if self.filter(record):
            self.emit(record)

    def emit(self, record: LogRecord) -> None:
        raise NotImplementedError("a handler needs its own `emit`")

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass


class NullHandler(Handler):
    def emit(self, record: LogRecord) -> None:
        pass


class StreamHandler(Handler):
    terminator = "\n"

    def __init__(self, stream: Any = None) -> None:
        super().__init__()
        self.stream = _sys.stderr if stream is None else stream

    def flush(self) -> None:
        if hasattr(self.stream, "flush"):
            self.stream.flush()

    def emit(self, record: LogRecord) -> None:
        # A message that cannot be logged is reported, and the program goes on.
        try:
            self.stream.write(self.format(record) + self.terminator)
            self.flush()
        except Exception as error:
            place = f"{record.pathname}:{record.lineno}"
            _sys.stderr.write(f"--- Logging error ---\n{place}: {type(error).__name__}: {error}\n")


class FileHandler(StreamHandler):
    def __init__(self, filename: Any, mode: str = "a", encoding: str | None = None) -> None:
        super().__init__(open(filename, mode, encoding=encoding))
        self.baseFilename = _path.abspath(filename)

    def close(self) -> None:
        self.stream.close()


def _log(site: Any, logger: "Logger", level: int, msg: Any, *args: Any, **options: Any) -> None:
    if logger.isEnabledFor(level):
        logger._emit(site, level, msg, args, **options)


def _method(level: int, **defaults: Any) -> Any:
    return _caller.located(lambda site, self, *args, **options: _log(site, self, level, *args, **(defaults | options)))


class Logger(_Sieve):
    def __init__(self, name: str, level: int | str = NOTSET) -> None:
        super().__init__(level)
        self.name, self.propagate, self.disabled = name, True, False
        self.handlers: list[Handler] = []

    @property
    def parent(self) -> "Logger | None":
        name = self.name
        if _loggers.get(name) is not self:
            return None
        while name := name.rpartition(".")[0]:
            if name in _loggers:
                return _loggers[name]
        return root

    def getChild(self, suffix: str) -> "Logger":
        return getLogger(suffix if self is root else f"{self.name}.{suffix}")

    def getEffectiveLevel(self) -> int:
        return self.level or (parent.getEffectiveLevel() if (parent := self.parent) else NOTSET)

    def isEnabledFor(self, level: int) -> bool:
        return not self.disabled and level > _disabled and level >= self.getEffectiveLevel()

    def addHandler(self, hdlr: Handler) -> None:
        self.handlers += [hdlr] * (hdlr not in self.handlers)

    def removeHandler(self, hdlr: Handler) -> None:
        if hdlr in self.handlers:
            self.handlers.remove(hdlr)

    def _all_handlers(self) -> list[Handler]:
        return self.handlers + (parent._all_handlers() if self.propagate and (parent := self.parent) else [])

    def hasHandlers(self) -> bool:
        return bool(self._all_handlers())

    def _emit(self, site: Any, level: int, msg: Any, args: tuple, exc_info: Any = None, extra: Any = None) -> None:
        record = LogRecord(self.name, level, site, msg, args, exc_info)
        for key, value in (extra or {}).items():
            if key in ("message", "asctime") or key in vars(record):
                raise KeyError(f"Attempt to overwrite {key!r} in LogRecord")
            setattr(record, key, value)
        if self.filter(record):
            for handler in self._all_handlers() or [StreamHandler()] * (level >= WARNING):
                if level >= handler.level:
                    handler.handle(record)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name} ({getLevelName(self.getEffectiveLevel())})>"

    debug, info, warning, error, critical = map(_method, range(DEBUG, 60, 10))
    warn, fatal, exception = warning, critical, _method(ERROR, exc_info=True)
    log = _caller.located(_log)


class RootLogger(Logger):
    pass


root = RootLogger("root", WARNING)


def getLogger(name: str | None = None) -> Logger:
    if not name or name == "root":
        return root
    if name not in _loggers:
        _loggers[name] = Logger(name)
    return _loggers[name]


def basicConfig(
    *,
    filename: Any = None,
    filemode: str = "a",
    format: str | None = None,
    datefmt: str | None = None,
    style: str = "%",
    level: int | str | None = None,
    stream: Any = None,
    handlers: list | None = None,
    force: bool = False,
    encoding: str | None = None,
) -> None:
    while force and root.handlers:
        root.handlers.pop().close()
    if root.handlers:
        return
    if [filename, stream, handlers].count(None) < 2:
        raise ValueError("give only one of 'filename', 'stream' and 'handlers'")
    if handlers is None:
        handlers = [FileHandler(filename, filemode, encoding) if filename else StreamHandler(stream)]
    formatter = Formatter(format or (BASIC_FORMAT if style == "%" else "{levelname}:{name}:{message}"), datefmt, style)
    for handler in handlers:
        handler.setFormatter(handler.formatter or formatter)
        root.addHandler(handler)
    if level is not None:
        root.setLevel(level)


def shutdown() -> None:
    for logger in [root, *_loggers.values()]:
        for handler in logger.handlers:
            handler.close()


def _on_root(*level: int, **defaults: Any) -> Any:
    def log(site: Any, *args: Any, **options: Any) -> None:
        if not root.handlers:
            basicConfig()
        _log(site, root, *level, *args, **(defaults | options))

    return _caller.located(log)


debug, info, warning, error, critical = map(_on_root, range(DEBUG, 60, 10))
warn, fatal, exception, log = warning, critical, _on_root(ERROR, exc_info=True), _on_root()
