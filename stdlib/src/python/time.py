"""The calendar, and dates as text in the C locale. `datetime` is written on these too."""

from collections import namedtuple as _namedtuple
from typing import Any, Iterator

from _system import utc_offset as _offset

_DAY = 86400
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_MONTHS = "January February March April May June July August September October November December".split()
_SHORTHANDS = {"c": "%a %b %e %T %Y", "D": "%m/%d/%y", "F": "%Y-%m-%d", "h": "%b", "R": "%H:%M", "T": "%H:%M:%S"}
_SHORTHANDS |= {"r": "%I:%M:%S %p", "x": "%D", "X": "%T"}
# The fewest and the most digits, then the least and the greatest value.
_NUMBERS = {"Y": (4, 4, 0, 9999), "y": (2, 2, 0, 99), "m": (1, 2, 1, 12), "d": (1, 2, 1, 31), "j": (1, 3, 1, 366)}
_NUMBERS |= {"H": (1, 2, 0, 23), "I": (1, 2, 1, 12), "M": (1, 2, 0, 59), "S": (1, 2, 0, 61), "f": (1, 6, 0, 999999)}
_WORDS = {"A": _DAYS, "B": _MONTHS, "a": [day[:3] for day in _DAYS], "b": [month[:3] for month in _MONTHS]}
_WORDS["p"] = ["AM", "PM"]
_Parts: Any = _namedtuple("_Parts", "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst")


class struct_time(_Parts):
    def __init__(self, sequence: Any, offset: int | None = None) -> None:
        super().__init__(*sequence)
        self.tm_gmtoff = offset

    def __repr__(self) -> str:
        return "time." + super().__repr__()


def _days(year: int, month: int, day: int) -> int:
    """Since 1970. Years start in March here, which puts a leap day last."""
    year, month = divmod(12 * year + month - 3, 12)
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719469


def _date(days: int) -> tuple[int, int, int]:
    year = 1971 + days * 400 // 146097
    while _days(year, 1, 1) > days:
        year -= 1
    month = (days - _days(year, 1, 1)) // 31 + 1
    month += _days(year, month + 1, 1) <= days
    return year, month, days - _days(year, month, 0)


def _week(days: int) -> tuple[int, int, int]:
    """ISO 8601's year, week and day. A week belongs to the year of its Thursday."""
    thursday = days - (days + 3) % 7 + 3
    year = _date(thursday)[0]
    return year, (thursday - _days(year, 1, 1)) // 7 + 1, (days + 3) % 7 + 1


def _split(wall: int, is_summer: int, offset: int | None = None) -> struct_time:
    days, rest = divmod(wall, _DAY)
    date, clock = _date(days), (rest // 3600, rest // 60 % 60, rest % 60)
    return struct_time((*date, *clock, (days + 3) % 7, days - _days(date[0], 1, 0), is_summer), offset)


def _wall(t: Any) -> int:
    return _days(t[0], t[1], t[2]) * _DAY + t[3] * 3600 + t[4] * 60 + t[5]


def _local_offset(wall: int, fold: int) -> int:
    """Where the clocks repeat or skip an hour, `fold` chooses the offset from after the change."""
    around = _offset(wall - _DAY), _offset(wall + _DAY)
    fitting = [offset for offset in around if _offset(wall - offset) == offset]
    return fitting[0] if len(fitting) == 1 else around[fold]


def _seasons(moment: int) -> list[int]:
    """The offsets of standard time and of summer time in that year."""
    year = _date(moment // _DAY)[0]
    return sorted(_offset(_days(year, month, 1) * _DAY) for month in (1, 7))


def gmtime(seconds: float | None = None, /) -> struct_time:
    return _split(int((time() if seconds is None else seconds) // 1), 0, 0)


def localtime(seconds: float | None = None, /) -> struct_time:
    moment = int((time() if seconds is None else seconds) // 1)
    offset, (standard, summer) = _offset(moment), _seasons(moment)
    return _split(moment + offset, int(standard < offset == summer), offset)


def mktime(t: Any, /) -> float:
    wall = _wall(t)
    offset = _local_offset(wall, 0)
    if t[8] >= 0 and localtime(wall - offset)[8] != min(t[8], 1):
        standard, summer = _seasons(wall)
        offset = max(summer, standard + 3600 * (summer == standard)) if t[8] else standard
    return float(wall - offset)


def _field(code: str, t: Any, own: dict) -> str:
    year, month, day, hour, minute, second, weekday, yearday = t[:8]
    letter, twelve = code[-1], (hour - 1) % 12 + 1
    pairs = {"y": year % 100, "m": month, "d": day, "H": hour, "I": twelve, "M": minute, "S": second}
    pairs |= {"U": (yearday + 6 - (weekday + 1) % 7) // 7, "W": (yearday + 6 - weekday) // 7}
    others = {"Y": year, "w": (weekday + 1) % 7, "u": weekday + 1, "j": f"{yearday:03}", "e": f"{day:2}", "%": "%"}
    if letter in "GV":
        others["G"], pairs["V"], _ = _week(_days(year, month, day))
    if letter in pairs:
        return f"{pairs[letter]:0{3 - len(code)}}"
    if code in own:
        return own[code]()
    if code in others:
        return str(others[code])
    if code in _WORDS:
        return _WORDS[code][weekday if code in "aA" else hour // 12 if code == "p" else month - 1]
    if code in _SHORTHANDS:
        return _format(_SHORTHANDS[code], t, own)
    raise NotImplementedError(f"fajin does not support `%{code}` in this format of a time")


def _format(format: str, t: Any, own: dict) -> str:
    """`own` has a function for each directive that only the caller knows."""
    text, mark, rest = format.partition("%")
    if not rest:
        return text + mark
    width = 1 + rest.startswith("-")
    return text + _field(rest[:width], t, own) + _format(rest[width:], t, own)


def strftime(format: str, t: Any = None, /) -> str:
    t = localtime() if t is None else t
    offset = getattr(t, "tm_gmtoff", None)
    if not (1 <= t[1] <= 12 and 1 <= t[2] <= 31 and 0 <= t[3] < 24 and 0 <= t[4] < 60 and 0 <= t[5] < 62):
        raise ValueError("a part of the time is out of range")
    own = (
        {}
        if offset is None
        else {"z": lambda: f"{'+-'[offset < 0]}{abs(offset) // 3600:02}{abs(offset) // 60 % 60:02}"}
    )
    return _format(format, t, own)


def asctime(t: Any = None, /) -> str:
    return strftime("%c", t)


def ctime(seconds: float | None = None, /) -> str:
    return asctime(localtime(seconds))


def _readings(code: str, text: str) -> Iterator[tuple[int, int]]:
    """Each length and value that a directive could have at the start of the text, longest first."""
    if code in _NUMBERS:
        fewest, most, least, greatest = _NUMBERS[code]
        for length in range(min(most, len(text)), fewest - 1, -1):
            digits = text[:length].replace(" ", "0", code == "d" and text[0] == " ")
            if digits.isdigit() and least <= int(digits) <= greatest:
                yield length, int(digits.ljust(6, "0") if code == "f" else digits)
    elif code in _WORDS:
        yield from ((len(word), n) for n, word in enumerate(_WORDS[code]) if text.lower().startswith(word.lower()))
    elif code != "z":
        raise NotImplementedError(f"fajin does not support `%{code}` in reading a time")
    elif text[:1] == "Z":
        yield 1, 0
    elif text[:1] in ("+", "-"):
        for length in (9, 6) if text[3:4] == ":" else (7, 5):
            digits = text[1:length].replace(":", "")
            if len(text) >= length and digits.isdigit() and len(digits) in (4, 6) and max(digits[2::2]) < "6":
                yield (
                    length,
                    int(text[0] + "1") * (int(digits[:2]) * 3600 + int(digits[2:4]) * 60 + int(digits[4:] or 0)),
                )


def _match(format: str, text: str) -> dict | None:
    """The value of each directive, and under "" the text that is left."""
    if not format:
        return {"": text}
    if format[0].isspace():
        return _match(format.lstrip(), text.lstrip()) if text[:1].isspace() else None
    if format[0] != "%" or format[1:2] == "%":
        return _match(format[1 + (format[0] == "%") :], text[1:]) if text[:1].lower() == format[0].lower() else None
    for length, value in _readings(format[1:2], text):
        if (later := _match(format[2:], text[length:])) is not None:
            return {format[1]: value} | later
    return None


def _scan(text: str, format: str) -> tuple[tuple, int, int | None]:
    """Gives the parts from the year to the second, the microseconds, and the offset from UTC."""
    if (found := _match(format, text)) is None:
        raise ValueError(f"time data {text!r} does not match format {format!r}")
    if found[""]:
        raise ValueError(f"unconverted data remains: {found['']}")
    year = (found["y"] - 69) % 100 + 1969 if "y" in found else found.get("Y", 1900)
    date = year, found.get("m", found.get("b", found.get("B", 0)) + 1), found.get("d", 1)
    if "j" in found:
        date = _date(_days(year, 1, found["j"]))
    elif _date(_days(*date)) != date:
        raise ValueError("day is out of range for month")
    hour = found["I"] % 12 + 12 * found.get("p", 0) if "I" in found else found.get("H", 0)
    return (*date, hour, found.get("M", 0), found.get("S", 0)), found.get("f", 0), found.get("z")


def strptime(string: str, format: str = "%a %b %d %H:%M:%S %Y", /) -> struct_time:
    parts, _, offset = _scan(string, format)
    return struct_time(parts + _split(_days(*parts[:3]) * _DAY, -1)[6:], offset)
