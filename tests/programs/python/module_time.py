"""The calendar of `time`, in any local time zone."""

import time

then = time.gmtime(951782400.9)
print(then, then.tm_yday, then[:3], time.asctime(then), time.strftime("%F %T %z", then), time.gmtime(-1)[:6])
print(
    time.strptime("2001-366", "%Y-%j")[:3], time.strptime("Tue Feb 29 01:02:03 2000"), time.mktime(time.localtime(1e9))
)
print(len(time.strftime("%H:%M:%S")), time.perf_counter() <= time.perf_counter())
