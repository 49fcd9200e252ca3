"""Lengths of time and moments are whole microseconds here, and moments count from 1970."""

import time as _time
from math import modf as _modf
from numbers import Integral
from typing import Any

MINYEAR, MAXYEAR = 1, 9999
_SECOND = 10**6
_DAY = 86400 * _SECOND
_ORDINAL_OF_1970 = 719163


def _nearest(numerator: int, denominator: int) -> int:
    """A tie goes to the even quotient."""
    quotient, rest = divmod(2 * numerator + denominator, 2 * denominator)
    return quotient - (rest == 0 and quotient % 2)


def _ratio(number: float) -> tuple[int, int]:
    denominator = 1
    while number != int(number):
        number, denominator = number * 2, denominator * 2
    return int(number), denominator


def _part(position: int) -> Any:
    return property(lambda self: self._parts[position])


def _check(name: str, value: int, least: int, greatest: int, message: str = "") -> int:
    if not isinstance(value, Integral):
        raise TypeError(f"{type(value).__name__!r} object cannot be interpreted as an integer")
    if not least <= value <= greatest:
        raise ValueError(message or f"{name} must be in {least}..{greatest}")
    return int(value)


class _Ordered:
    """Compares by `_key()`: a kind, which must agree, and a number."""

    _key: Any

    def _gap(self, other: Any) -> int:
        if not isinstance(other, _Ordered):
            raise TypeError(f"can't compare {type(self).__name__} to {type(other).__name__}")
        (kind, number), (other_kind, other_number) = self._key(), other._key()
        if kind != other_kind:
            raise TypeError(f"can't compare {kind} to {other_kind}")
        if kind.startswith("offset-aware") and vars(self)["_zone"] is vars(other)["_zone"]:
            return vars(self)["_wall"] - vars(other)["_wall"]
        return number - other_number

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, _Ordered) and self._key()[0] == other._key()[0] and self._gap(other) == 0

    def __hash__(self) -> int:
        return hash(self._key()[1])

    def _call(self, *arguments: Any) -> str:
        name = type(self).__name__
        return f"{'datetime.' * (type(self).__module__ == __name__)}{name}({', '.join(map(str, arguments))})"

    def __lt__(self, other: Any) -> bool:
        return self._gap(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._gap(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._gap(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._gap(other) >= 0


class timedelta(_Ordered):
    days, seconds, microseconds = _part(0), _part(1), _part(2)

    def __init__(
        self,
        days: float = 0,
        seconds: float = 0,
        microseconds: float = 0,
        milliseconds: float = 0,
        minutes: float = 0,
        hours: float = 0,
        weeks: float = 0,
    ) -> None:
        total, left = 0, 0.0
        units = 1, 1000, _SECOND, 60 * _SECOND, 3600 * _SECOND, _DAY, 7 * _DAY
        for count, unit in zip((microseconds, milliseconds, seconds, minutes, hours, days, weeks), units):
            if isinstance(count, float):
                fraction, whole = _modf(_modf(count)[0] * unit)
                total, left = total + int(whole), left + fraction
            elif not isinstance(count, int):
                raise TypeError(f"unsupported type for a part of a timedelta: {type(count).__name__}")
            total += int(count) * unit
        odd = total % 2 if left % 1 == 0.5 else 0
        self._length = total + round(left + odd) - odd
        self._parts = self._length // _DAY, *divmod(self._length % _DAY, _SECOND)
        if abs(self.days) > 999999999:
            raise OverflowError(f"days={self.days}; must have magnitude <= 999999999")

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, (Integral, float)):
            return NotImplemented
        numerator, denominator = _ratio(other if isinstance(other, float) else int(other))
        return _span(_nearest(self._length * numerator, denominator))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        if not isinstance(other, (Integral, float)):
            return self._length / other._length if _is_span(other) else NotImplemented
        numerator, denominator = _ratio(other if isinstance(other, float) else int(other))
        return _span(_nearest(self._length * denominator, numerator))

    def __floordiv__(self, other: Any) -> Any:
        if isinstance(other, Integral):
            return _span(self._length // int(other))
        return self._length // other._length if _is_span(other) else NotImplemented

    def __str__(self) -> str:
        days = f"{self.days} day{'s' * (abs(self.days) != 1)}, " * bool(self.days)
        return days + _clock(self._length % _DAY).isoformat().removeprefix("0")

    def __repr__(self) -> str:
        named = [f"{name}={part}" for name, part in zip(("days", "seconds", "microseconds"), self._parts) if part]
        return self._call(*named or ["0"])

    def _key(self) -> tuple[str, int]:
        return ("timedelta", self._length)

    def total_seconds(self) -> float:
        return self._length / _SECOND

    def __add__(self, other: Any) -> Any:
        return _span(self._length + other._length) if _is_span(other) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return _span(self._length - other._length) if _is_span(other) else NotImplemented

    def __mod__(self, other: Any) -> Any:
        return _span(self._length % other._length) if _is_span(other) else NotImplemented

    def __divmod__(self, other: Any) -> tuple:
        return (self // other, self % other)

    def __neg__(self) -> Any:
        return _span(-self._length)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return _span(abs(self._length))

    def __bool__(self) -> bool:
        return self._length != 0


def _span(length: int) -> timedelta:
    return timedelta(microseconds=length)


def _is_span(value: Any) -> bool:
    return isinstance(value, timedelta)


def _offset_text(offset: timedelta | None, colon: str = ":") -> str:
    if offset is None:
        return ""
    text = _clock(abs(offset._length)).isoformat()
    return "+-"[offset._length < 0] + (text[:5] + text[5:].removesuffix(":00")).replace(":", colon)


class tzinfo:
    def utcoffset(self, dt: Any) -> Any:
        raise NotImplementedError("a tzinfo needs the methods utcoffset, dst and tzname")

    dst = tzname = utcoffset

    def fromutc(self, dt: "datetime") -> "datetime":
        standard = dt + (dt.utcoffset() - dt.dst())
        return standard + standard.dst()


class timezone(tzinfo):
    utc: "timezone"

    def __init__(self, offset: timedelta, name: str | None = None) -> None:
        if abs(offset) >= timedelta(1):
            raise ValueError("the offset of a timezone must be less than 24 hours")
        self._offset, self._name = offset, name

    def tzname(self, dt: Any) -> str:
        return "UTC" + _offset_text(self._offset or None) if self._name is None else self._name

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, timezone) and self._offset == other._offset

    def __hash__(self) -> int:
        return hash(self._offset)

    def __str__(self) -> str:
        return self.tzname(None)

    def __repr__(self) -> str:
        if self._name is not None:
            return f"datetime.timezone({self._offset!r}, {self.tzname(None)!r})"
        return f"datetime.timezone({self._offset!r})" if self._offset else "datetime.timezone.utc"

    def utcoffset(self, dt: Any) -> Any:
        return self._offset

    def dst(self, dt: Any) -> Any:
        return None

    def fromutc(self, dt: Any) -> Any:
        return dt + self._offset


class _LocalZone(timezone):
    def tzname(self, dt: Any) -> str:
        raise NotImplementedError("fajin knows the local time zone's offset, but not its name")


class _Printable(_Ordered):
    """What dates and times share. `_wall` is the reading of the clock, whatever its zone."""

    _names: tuple
    _wall: int
    isoformat: Any

    def replace(self, *values: Any, **named: Any) -> Any:
        old = {name: getattr(self, name) for name in self._names}
        return type(self)(**(old | dict(zip(self._names, values)) | named))

    def _directives(self) -> dict:
        return {"f": lambda: "000000", "z": str, "Z": str}

    def strftime(self, format: str) -> str:
        wall = self._wall // _SECOND + _time._wall((1900, 1, 1, 0, 0, 0)) * isinstance(self, time)
        return _time._format(format, _time._split(wall, -1), self._directives())

    def __format__(self, spec: str) -> str:
        return self.strftime(spec) if spec else str(self)

    def __str__(self) -> str:
        return self.isoformat()


def _digits(text: str, mark: str, *widths: int) -> list[int]:
    """The numbers of `12:30:59` or `123059`, of which later ones may be missing."""
    starts = [sum(widths[:count]) for count in range(len(widths))]
    parts = text.split(mark) if mark in text else [text[a:b] for a, b in zip(starts, [*starts[1:], None]) if text[a:]]
    if not text.replace(mark, "").isdigit() or tuple(map(len, parts)) != widths[: len(parts)]:
        raise ValueError
    return [int(part) for part in parts]


def _iso_date(text: str) -> tuple:
    if "W" in text[4:6]:
        raise NotImplementedError("fajin does not support ISO dates that name a week")
    year, month, day = _digits(text, "-", 4, 2, 2)
    return year, month, day


def _iso_time(text: str) -> tuple:
    """The arguments of `time`."""
    zone = None
    if text.endswith("Z"):
        text, zone = text[:-1], UTC
    elif "+" in text or "-" in text:
        text, sign, offset = text.partition("+" if "+" in text else "-")
        hours, minutes, seconds, fraction, second_zone = _iso_time(offset)
        if second_zone:
            raise ValueError
        zone = timezone(timedelta(0, seconds, fraction, 0, minutes, hours) * int(sign + "1"))
    whole, point, digits = text.replace(",", ".").partition(".")
    if point and not digits.isdigit():
        raise ValueError
    return *(_digits(whole, ":", 2, 2, 2) + [0, 0])[:3], int(digits[:6].ljust(6, "0")), zone


def _iso_moment(text: str) -> tuple:
    cut = 10 if text[4:5] == "-" else 8
    return _iso_date(text[:cut]) + (_iso_time(text[cut + 1 :]) if text[cut:] else ())


def _from_iso(cls: Any, read: Any, text: str) -> Any:
    try:
        parts = read(text)
    except ValueError:
        raise ValueError(f"Invalid isoformat string: {text!r}") from None
    return cls(*parts)


class date(_Printable):
    _names: tuple = ("year", "month", "day")
    year, month, day = _part(0), _part(1), _part(2)

    def __init__(self, year: int, month: int, day: int) -> None:
        year, month = (
            _check("year", year, MINYEAR, MAXYEAR, f"year {year} is out of range"),
            _check("month", month, 1, 12),
        )
        before = _time._days(year, month, 0)
        day = _check("day", day, 1, _time._days(year, month + 1, 0) - before, "day is out of range for month")
        self._parts: tuple = (year, month, day)
        self._wall = (before + day) * _DAY

    @classmethod
    def fromtimestamp(cls, timestamp: float) -> Any:
        return cls(*_time.localtime(timestamp)[:3])

    @classmethod
    def today(cls) -> Any:
        return cls.fromtimestamp(_time.time())

    @classmethod
    def fromordinal(cls, ordinal: int) -> Any:
        return cls(*_time._date(ordinal - _ORDINAL_OF_1970))

    @classmethod
    def fromisoformat(cls, text: str) -> Any:
        return _from_iso(cls, _iso_date, text)

    def _moved(self, wall: int) -> Any:
        return type(self)(*_time._date(wall // _DAY))

    def _plus(self, length: int) -> Any:
        if not 1 <= (self._wall + length) // _DAY + _ORDINAL_OF_1970 <= 3652059:
            raise OverflowError("date value out of range")
        return self._moved(self._wall + length)

    def _counted(self, span: timedelta) -> int:
        return span.days * _DAY

    def __add__(self, other: Any) -> Any:
        return self._plus(self._counted(other)) if _is_span(other) else NotImplemented

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, date):
            return _span(self._gap(other))
        return self._plus(-self._counted(other)) if _is_span(other) else NotImplemented

    def isoformat(self) -> str:
        return f"{self.year:04}-{self.month:02}-{self.day:02}"

    def isocalendar(self) -> Any:
        return _Week(*_time._week(self._wall // _DAY))

    def timetuple(self) -> Any:
        return _time._split(self._wall // _SECOND, -1)

    def __repr__(self) -> str:
        return self._call(*self._parts)

    def _key(self) -> tuple[str, int]:
        return ("date", self._wall)

    def toordinal(self) -> int:
        return self._wall // _DAY + _ORDINAL_OF_1970

    def weekday(self) -> int:
        return (self._wall // _DAY + 3) % 7

    def isoweekday(self) -> int:
        return self.weekday() + 1

    def ctime(self) -> str:
        return self.strftime("%a %b %e %T ") + f"{self.year:04}"


class _Clock(_Printable):
    """What `time` and `datetime` share: the last five of `_parts`, and a zone."""

    _parts: tuple
    hour, minute, second, microsecond, fold = _part(-5), _part(-4), _part(-3), _part(-2), _part(-1)
    tzinfo: Any = property(lambda self: self._zone)

    def _set_clock(self, zone: Any, *values: int) -> None:
        if zone is not None and not isinstance(zone, tzinfo):
            raise TypeError(f"tzinfo must be None or a tzinfo, not {type(zone).__name__!r}")
        names = "hour", "minute", "second", "microsecond", "fold"
        self._parts += tuple(map(_check, names, values, [0] * 5, (23, 59, 59, 999999, 1)))
        self._wall += ((self.hour * 60 + self.minute) * 60 + self.second) * _SECOND + self.microsecond
        self._zone = zone

    def _ask(self, method: str) -> Any:
        return self._zone and getattr(self._zone, method)(self if isinstance(self, date) else None)

    def _key(self) -> tuple[str, int]:
        offset, kind = self.utcoffset(), "datetime" if isinstance(self, date) else "time"
        return (
            (f"offset-naive {kind}", self._wall)
            if offset is None
            else (f"offset-aware {kind}", self._wall - offset._length)
        )

    def _directives(self) -> dict:
        offset = _offset_text(self.utcoffset(), "")
        return {"f": lambda: f"{self.microsecond:06}", "z": lambda: offset, "Z": lambda: self.tzname() or ""}

    def _iso_clock(self, timespec: str) -> str:
        lengths = {"hours": 2, "minutes": 5, "seconds": 8, "milliseconds": 12, "microseconds": 15}
        if (length := (lengths | {"auto": 15 if self.microsecond else 8}).get(timespec)) is None:
            raise ValueError("Unknown timespec value")
        text = f"{self.hour:02}:{self.minute:02}:{self.second:02}.{self.microsecond:06}"
        return text[:length] + _offset_text(self.utcoffset())

    def __repr__(self) -> str:
        numbers = self._parts[: -1 if self.microsecond else -2 if self.second else -3]
        named = [f"tzinfo={self._zone!r}"] * bool(self._zone) + ["fold=1"] * self.fold
        return self._call(*numbers, *(named[::-1] if isinstance(self, date) else named))

    def utcoffset(self) -> Any:
        return self._ask("utcoffset")

    def tzname(self) -> Any:
        return self._ask("tzname")

    def dst(self) -> Any:
        return self._ask("dst")


class time(_Clock):
    _names = ("hour", "minute", "second", "microsecond", "tzinfo", "fold")

    def __init__(
        self,
        hour: int = 0,
        minute: int = 0,
        second: int = 0,
        microsecond: int = 0,
        tzinfo: Any = None,
        *,
        fold: int = 0,
    ) -> None:
        self._parts, self._wall = (), 0
        self._set_clock(tzinfo, hour, minute, second, microsecond, fold)

    @classmethod
    def fromisoformat(cls, text: str) -> Any:
        return _from_iso(cls, _iso_time, text.removeprefix("T"))

    def isoformat(self, timespec: str = "auto") -> str:
        return self._iso_clock(timespec)


def _clock(length: int) -> time:
    seconds, fraction = divmod(length, _SECOND)
    return time(seconds // 3600, seconds // 60 % 60, seconds % 60, fraction)


class datetime(_Clock, date):
    _names = date._names + time._names

    def __init__(
        self,
        year: int,
        month: int,
        day: int,
        hour: int = 0,
        minute: int = 0,
        second: int = 0,
        microsecond: int = 0,
        tzinfo: Any = None,
        *,
        fold: int = 0,
    ) -> None:
        date.__init__(self, year, month, day)
        self._set_clock(tzinfo, hour, minute, second, microsecond, fold)

    @classmethod
    def _at(cls: Any, wall: int, zone: Any = None, fold: int = 0) -> Any:
        return cls(*_time._date(wall // _DAY), *_clock(wall % _DAY)._parts[:4], zone, **({"fold": 1} if fold else {}))

    @classmethod
    def _in_zone(cls, moment: int, zone: Any) -> Any:
        if zone is not None:
            return zone.fromutc(cls._at(moment, zone))
        offset = _time._offset(moment // _SECOND)
        is_repeat = _time._local_offset(moment // _SECOND + offset, 0) != offset
        return cls._at(moment + offset * _SECOND, None, is_repeat)

    @classmethod
    def fromtimestamp(cls, timestamp: float, tz: Any = None) -> Any:
        fraction, whole = _modf(timestamp)
        return cls._in_zone(int(whole) * _SECOND + round(fraction * 1e6), tz)

    @classmethod
    def now(cls, tz: Any = None) -> Any:
        return cls._in_zone(_time.time_ns() // 1000, tz)

    @classmethod
    def utcfromtimestamp(cls, timestamp: float) -> Any:
        return cls.fromtimestamp(timestamp, UTC).replace(tzinfo=None)

    @classmethod
    def utcnow(cls) -> Any:
        return cls.now(UTC).replace(tzinfo=None)

    @classmethod
    def combine(cls: Any, date: Any, time: Any, tzinfo: Any = ...) -> Any:
        return cls(*date._parts[:3], *time._parts[:4], time._zone if tzinfo is ... else tzinfo, fold=time.fold)

    @classmethod
    def fromisoformat(cls, text: str) -> Any:
        return _from_iso(cls, _iso_moment, text)

    @classmethod
    def strptime(cls, text: str, format: str, /) -> Any:
        parts, fraction, offset = _time._scan(text, format)
        arguments = *parts, fraction, None if offset is None else timezone(timedelta(0, offset))
        return cls(*arguments)

    def _moment(self) -> int:
        if self.utcoffset() is not None:
            return self._key()[1]
        return self._wall - _time._local_offset(self._wall // _SECOND, self.fold) * _SECOND

    def timestamp(self) -> float:
        seconds, fraction = divmod(self._moment(), _SECOND)
        return seconds + fraction / 1e6 if self._zone is None else self._moment() / _SECOND

    def astimezone(self, tz: Any = None) -> Any:
        moment = self._moment()
        return self._in_zone(moment, tz or _LocalZone(timedelta(0, _time._offset(moment // _SECOND)), ""))

    def timetuple(self) -> Any:
        return _time._split(self._wall // _SECOND, -1 if self.dst() is None else int(bool(self.dst())))

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        return date.isoformat(self) + sep + self._iso_clock(timespec)

    def __str__(self) -> str:
        return self.isoformat(" ")

    def _moved(self, wall: int) -> Any:
        return self._at(wall, self._zone)

    def _counted(self, span: timedelta) -> int:
        return span._length

    def date(self) -> Any:
        return date(*self._parts[:3])

    def time(self) -> Any:
        return time(*self._parts[3:7], fold=self.fold)

    def timetz(self) -> Any:
        return self.time().replace(tzinfo=self._zone)


def _set_limits(cls: Any, least: Any, greatest: Any, resolution: int = 1) -> None:
    cls.min, cls.max, cls.resolution = least, greatest, _span(resolution)


_Week = _time._namedtuple("datetime.IsoCalendarDate", "year week weekday")  # type: ignore[name-match]
UTC = timezone.utc = timezone(timedelta())
_set_limits(timedelta, timedelta(-999999999), timedelta(10**9, 0, -1))
_set_limits(date, date(1, 1, 1), date(9999, 12, 31), _DAY)
_set_limits(time, time(), _clock(_DAY - 1))
_set_limits(datetime, datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999999))
