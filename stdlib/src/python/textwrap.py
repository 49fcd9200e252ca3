from typing import Any, Callable

_SPACE = " \t\n\v\f\r"


def dedent(text: str) -> str:
    lines = [line if line.strip(" \t") else "" for line in text.split("\n")]
    margins = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line]
    common = min(margins, default="")
    while not max(margins, default="").startswith(common):
        common = common[:-1]
    return "\n".join(line[len(common) :] for line in lines)


def indent(text: str, prefix: str, predicate: Callable | None = None) -> str:
    return "".join(prefix + line if (predicate or str.strip)(line) else line for line in text.splitlines(True))


def _kind(c: str) -> str:
    """A letter, a digit, a hyphen, a mark that can end a word, or anything else."""
    return (
        "0" if c.isdigit() else "a" if c.isalnum() or c == "_" else c if c == "-" else "." if c in "!\"'&.,?" else " "
    )


def _at_hyphens(word: str) -> list[str]:
    """Cuts after a hyphen between letters, and on both sides of a dash such as `--`."""
    kinds, cuts = "   " + "".join(map(_kind, word)) + "   ", [0]
    for at, c in enumerate(word):
        before = kinds[at : at + 3]
        if c != "-" or before[2] not in "a0.":
            continue
        end = at + 1
        while kinds[end + 3] == "-":
            end += 1
        after = kinds[end + 3 : end + 6]
        if end > at + 1:
            cuts += [at, end] * (after[0] in "a0")
        elif (before[1:] == "aa" or before == "a-a") and (after[:2] == "aa" or after == "a-a"):
            cuts.append(end)
    return [word[start:end] for start, end in zip(cuts, [*cuts[1:], len(word)])]


class TextWrapper:
    def __init__(
        self,
        width: int = 70,
        initial_indent: str = "",
        subsequent_indent: str = "",
        expand_tabs: bool = True,
        replace_whitespace: bool = True,
        *,
        break_long_words: bool = True,
        drop_whitespace: bool = True,
        break_on_hyphens: bool = True,
        tabsize: int = 8,
        max_lines: int | None = None,
        placeholder: str = " [...]",
    ) -> None:
        self.width, self.initial_indent, self.subsequent_indent = width, initial_indent, subsequent_indent
        self.expand_tabs, self.tabsize, self.replace_whitespace = expand_tabs, tabsize, replace_whitespace
        self.break_long_words, self.break_on_hyphens = break_long_words, break_on_hyphens
        self.drop_whitespace, self.max_lines, self.placeholder = drop_whitespace, max_lines, placeholder

    def _pieces(self, text: str) -> list[str]:
        """Words and runs of white space, the last one first."""
        runs: list[list[str]] = []
        column = 0
        for c in text:
            if c == "\t" and self.expand_tabs:
                written = " " * (self.tabsize - column % self.tabsize if self.tabsize > 0 else 0)
            else:
                written = " " if c in _SPACE and self.replace_whitespace else c
            column = 0 if c in "\r\n" else column + len(written)
            if written and not (runs and (runs[-1][0] in _SPACE) == (c in _SPACE)):
                runs.append([])
            if written:
                runs[-1].extend(written)
        words = ["".join(run) for run in runs]
        return [p for word in words for p in (_at_hyphens(word) if self.break_on_hyphens and "-" in word else [word])][
            ::-1
        ]

    def _take_line(self, pieces: list[str], room: int) -> list[str]:
        line, left = [], room
        while pieces and len(pieces[-1]) <= left:
            line.append(pieces.pop())
            left -= len(line[-1])
        if pieces and len(word := pieces[-1]) > room:
            if self.break_long_words:
                cut = left if room > 0 else 1
                hyphen = word.rfind("-", 0, cut) if self.break_on_hyphens and len(word) > cut else -1
                cut = hyphen + 1 if word[: max(hyphen, 0)].strip("-") else cut
                line.append(word[:cut])
                pieces[-1:] = [word[cut:]] * (len(word) > cut)
            elif not line:
                line.append(pieces.pop())
        return line[:-1] if self.drop_whitespace and line and not line[-1].strip() else line

    def _cut_short(self, lines: list[str], margin: str, line: list[str]) -> list[str]:
        while line and not (line[-1].strip() and len(margin + "".join(line) + self.placeholder) <= self.width):
            line.pop()
        if line:
            return [*lines, margin + "".join(line) + self.placeholder]
        if lines and len(last := lines[-1].rstrip() + self.placeholder) <= self.width:
            return [*lines[:-1], last]
        return [*lines, margin + self.placeholder.lstrip()]

    def wrap(self, text: str) -> list[str]:
        if self.width <= 0:
            raise ValueError(f"invalid width {self.width!r} (must be > 0)")
        if self.max_lines is not None:
            margin = self.subsequent_indent if self.max_lines > 1 else self.initial_indent
            if len(margin + self.placeholder.lstrip()) > self.width:
                raise ValueError("placeholder too large for max width")
        lines: list[str] = []
        pieces = self._pieces(text)
        while pieces:
            margin = self.subsequent_indent if lines else self.initial_indent
            if lines and self.drop_whitespace and not pieces[-1].strip():
                pieces.pop()
            if line := self._take_line(pieces, self.width - len(margin)):
                is_all = not pieces or self.drop_whitespace and len(pieces) == 1 and not pieces[0].strip()
                is_last = self.max_lines is not None and len(lines) + 1 >= self.max_lines
                if is_last and not (is_all and len(margin + "".join(line)) <= self.width):
                    return self._cut_short(lines, margin, line)
                lines.append(margin + "".join(line))
        return lines

    def fill(self, text: str) -> str:
        return "\n".join(self.wrap(text))


def wrap(text: str, width: int = 70, **options: Any) -> list[str]:
    return TextWrapper(width, **options).wrap(text)


def fill(text: str, width: int = 70, **options: Any) -> str:
    return TextWrapper(width, **options).fill(text)


def shorten(text: str, width: int, **options: Any) -> str:
    return fill(" ".join(text.split()), width, max_lines=1, **options)
