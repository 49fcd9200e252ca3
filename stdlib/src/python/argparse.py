"""Options and positional arguments. There are no subcommands."""

import sys as _sys
from os.path import basename as _basename
from typing import Any, Callable

_SWITCHES = {"store_true": False, "store_false": True, "store_const": None, "count": None, "help": None}


class ArgumentTypeError(Exception):
    pass


class Namespace:
    def __init__(self, **values: Any) -> None:
        self.__dict__.update(values)

    def __contains__(self, name: str) -> bool:
        return name in vars(self)

    def __repr__(self) -> str:
        return "Namespace(" + ", ".join(f"{name}={value!r}" for name, value in vars(self).items()) + ")"


class _Argument:
    def __init__(
        self,
        *names: str,
        action: str = "store",
        nargs: int | str | None = None,
        const: Any = None,
        default: Any = None,
        type: Callable = str,
        choices: Any = None,
        required: bool = False,
        help: str = "",
        metavar: str | None = None,
        dest: str | None = None,
    ) -> None:
        if action not in ("store", "append", *_SWITCHES):
            raise NotImplementedError(f"fajin does not support the argparse action {action!r}")
        self.flags = [name for name in names if name.startswith("-")]
        spelling = next((flag for flag in self.flags if flag.startswith("--")), names[0])
        self.dest = dest or (spelling.lstrip("-").replace("-", "_") if self.flags else spelling)
        self.action, self.const, self.type, self.choices, self.help = action, const, type, choices, help
        self.nargs = 0 if action in _SWITCHES else nargs
        counts: dict = {None: (1, 1), "?": (0, 1), "*": (0, _sys.maxsize), "+": (1, _sys.maxsize)}
        self.least, self.most = counts.get(self.nargs, (self.nargs, self.nargs))
        self.default = _SWITCHES.get(action) if default is None else default
        self.required = required or not self.flags and self.least > 0
        self.label = "/".join(self.flags) or self.dest
        self.metavar = metavar or (self.dest.upper() if self.flags else self.dest)

    def synopsis(self) -> str:
        return " ".join([", ".join(self.flags)] * bool(self.flags) + [self.metavar] * bool(self.most))


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-" and not word[1:].replace(".", "", 1).isdigit()


class ArgumentParser:
    def __init__(self, prog: str = "", *, description: str = "", epilog: str = "", add_help: bool = True) -> None:
        self.prog, self.description, self.epilog = prog or _basename(_sys.argv[0]), description, epilog
        self._arguments: list[_Argument] = []
        self._defaults: dict = {}
        if add_help:
            self.add_argument("-h", "--help", action="help", help="show this help message and exit")

    def add_argument(self, *names: str, **options: Any) -> None:
        self._arguments.append(_Argument(*names, **options))

    def add_argument_group(self, title: str = "", description: str = "") -> "ArgumentParser":
        return self

    def set_defaults(self, **defaults: Any) -> None:
        self._defaults.update(defaults)

    def format_usage(self) -> str:
        parts = [each.synopsis() if each.required else f"[{each.synopsis()}]" for each in self._arguments]
        return f"usage: {self.prog} {' '.join(parts)}\n"

    def print_help(self) -> None:
        rows = "".join(f"  {each.synopsis():22} {each.help % vars(each)}\n" for each in self._arguments)
        parts = [self.format_usage(), self.description, rows, self.epilog]
        print("\n\n".join(part.rstrip() for part in parts if part))

    def error(self, message: str) -> None:
        _sys.stderr.write(f"{self.format_usage()}{self.prog}: error: {message}\n")
        _sys.exit(2)

    def parse_args(self, args: list[str] | None = None) -> Namespace:
        values, unknown = self.parse_known_args(args)
        if unknown:
            self.error("unrecognized arguments: " + " ".join(unknown))
        return values

    def parse_known_args(self, args: list[str] | None = None) -> tuple[Namespace, list[str]]:
        words = list(_sys.argv[1:] if args is None else args)
        loose: list[str] = []
        values, given, unknown = {}, set(), []
        for each in self._arguments:
            if each.action != "help" and each.dest not in values:
                default = self._defaults.get(each.dest, each.default)
                values[each.dest] = each.type(default) if isinstance(default, str) else default
        values = values | {name: value for name, value in self._defaults.items() if name not in values}
        while words:
            word = words.pop(0)
            if word == "--":
                loose, words = loose + words, []
            elif not _is_flag(word):
                loose.append(word)
            elif option := self._take_option(word, words, values):
                given.add(option)
            else:
                unknown.append(word)
        positionals = [each for each in self._arguments if not each.flags]
        for position, each in enumerate(positionals):
            spare = len(loose) - sum(later.least for later in positionals[position + 1 :])
            count = max(each.least, min(each.most, spare))
            if 0 < count <= len(loose) or each.nargs == "*" and values[each.dest] is None:
                self._store(each, loose[:count], values)
                given.add(each)
                del loose[:count]
        if missing := [each.label for each in self._arguments if each.required and each not in given]:
            self.error("the following arguments are required: " + ", ".join(missing))
        return Namespace(**values), unknown + loose

    def _take_option(self, word: str, words: list[str], values: dict) -> _Argument | None:
        """Stores the option that `word` names, taking its operands from the front of `words`."""
        known = {flag: each for each in self._arguments for flag in each.flags}
        flag, equals, attached = word.partition("=")
        operands = [attached] if equals else []
        if flag not in known and flag.startswith("--"):
            longer = [name for name in known if name.startswith(flag)]
            if len(longer) > 1:
                self.error(f"ambiguous option: {flag} could match {', '.join(longer)}")
            flag = longer[0] if longer else flag
        elif flag not in known and word[:2] in known:
            flag, operands = word[:2], [word[2:]]
            if known[flag].most == 0:
                words.insert(0, "-" + operands.pop())
        if (option := known.get(flag)) is None:
            return None
        if not operands:
            while words and len(operands) < option.most and not _is_flag(words[0]):
                operands.append(words.pop(0))
        if not option.least <= len(operands) <= option.most:
            self.error(f"argument {option.label}: expected {option.least} argument(s)")
        self._store(option, operands, values)
        return option

    def _store(self, argument: _Argument, operands: list[str], values: dict) -> None:
        action = argument.action
        value: Any = [self._convert(argument, word) for word in operands]
        if action == "help":
            self.print_help()
            _sys.exit(0)
        if argument.nargs in (None, "?", 0):
            value = value[0] if value else {"store_true": True, "store_false": False}.get(action, argument.const)
        if action == "count":
            value = (values[argument.dest] or 0) + 1
        if action == "append":
            value = [*(values[argument.dest] or []), value]
        values[argument.dest] = value

    def _convert(self, argument: _Argument, word: str) -> Any:
        try:
            value = argument.type(word)
        except ArgumentTypeError as error:
            self.error(f"argument {argument.label}: {error}")
        except (TypeError, ValueError):
            self.error(f"argument {argument.label}: invalid {argument.type.__name__} value: {word!r}")
        if argument.choices is not None and value not in argument.choices:
            listed = ", ".join(map(repr, argument.choices))
            self.error(f"argument {argument.label}: invalid choice: {value!r} (choose from {listed})")
        return value
