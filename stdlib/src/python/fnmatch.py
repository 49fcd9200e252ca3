from typing import Iterable

from _system import fspath as _text


def _step(pattern: str, at: int, character: str) -> int:
    """Where the pattern goes on, if its item at `at` takes the character. Otherwise 0."""
    first = at + 1 + (pattern[at + 1 : at + 2] == "!")
    close = pattern.find("]", first + 1) if pattern[at] == "[" else -1
    if close < 0:
        return at + 1 if pattern[at] in ("?", character) else 0
    members, is_member = pattern[first:close], False
    while members:
        width = 3 if members[1:2] == "-" and len(members) > 2 else 1
        is_member, members = is_member or members[0] <= character <= members[width - 1], members[width:]
    return close + 1 if is_member == (first == at + 1) else 0


def fnmatchcase(name: str, pat: str) -> bool:
    # Only the latest star ever needs to take more.
    at, taken, after_star, star_end = 0, 0, 0, 0
    while taken < len(name):
        if pat[at : at + 1] == "*":
            at, after_star, star_end = at + 1, at + 1, taken
        elif at < len(pat) and (following := _step(pat, at, name[taken])):
            at, taken = following, taken + 1
        elif after_star:
            at, taken, star_end = after_star, star_end + 1, star_end + 1
        else:
            return False
    return not pat[at:].strip("*")


def fnmatch(name: str, pat: str) -> bool:
    return fnmatchcase(_text(name), _text(pat))


def filter(names: Iterable[str], pat: str) -> list[str]:
    return [name for name in names if fnmatch(name, pat)]
