"""Dates, times and lengths of time, in any local time zone."""

import copy
from datetime import date, datetime, time, timedelta, timezone


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


step = timedelta(days=1.5, milliseconds=-0.0025, hours=2)
print(step, repr(-step), step.total_seconds(), step * 0.1, step / 7, step // 7, step / timedelta(hours=1), 2 * step)
print(divmod(step, timedelta(minutes=7)), timedelta(seconds=75), timedelta(-2, 1), repr(timedelta()), timedelta.max)
day = date(2024, 2, 29)
print(day, repr(day + step), day - step, day - date(1, 1, 1), day.weekday(), day.toordinal(), date.fromordinal(60))
print(
    date(2021, 1, 3).isocalendar(),
    day.replace(day=1),
    day.ctime(),
    f"{day:%d.%m.%y %H}",
    day < date.max,
    day.timetuple(),
)
moment = datetime(2023, 12, 31, 23, 5, 0, 120)
print(moment, repr(moment + step), moment.isoformat(timespec="milliseconds"), repr(moment.time()), moment.date())
print(moment.strftime("%a %A %b %B %c|%I%p %j %U %W %G-%V %f %z%Z %-d %x %X %%"), moment == moment.date())
east = timezone(timedelta(hours=5, minutes=30))
aware = moment.replace(tzinfo=timezone.utc)
print(aware, repr(aware.astimezone(east)), aware.timestamp(), aware == aware.astimezone(east), east, f"{aware:%z %Z}")
print(datetime.fromtimestamp(-1.0000005, east), datetime.utcfromtimestamp(1e9), {aware: 1}[aware.astimezone(east)])
print(datetime.combine(day, time(1, 2)), copy.deepcopy(aware) == aware, time(1, tzinfo=east), time(3).strftime("%Y %H"))
print(datetime.fromtimestamp(1e9 + 0.5).timestamp(), datetime.now() - datetime.now() < timedelta(seconds=1))
for text in "2024-02-29", "2024-02-29 01:02:03.5-03:00", "20240229T0102Z", "2023-02-29", "2024-2-9", "2024-02-29T":
    fails(lambda: repr(datetime.fromisoformat(text)))
for text, form in [
    ("5 mar  68, 12:07 AM", "%d %b %y, %I:%M %p"),
    ("2024131", "%Y%m%d"),
    ("1.25+0130", "%S.%f%z"),
    ("2023-02-30", "%Y-%m-%d"),
    ("13/01", "%m/%d"),
    ("2024 ", "%Y"),
]:
    fails(lambda: datetime.strptime(text, form))
fails(lambda: date(2024, 13, 1))
fails(lambda: date(2024.0, 1, 1))
fails(lambda: time(24))
fails(lambda: date.max + step)
raises(TypeError, lambda: moment < aware)
raises(TypeError, lambda: moment - day)
raises(AttributeError, lambda: setattr(day, "year", 1))
