"""Searching and inserting in sorted lists."""

import bisect


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


marks = [1, 2, 2, 2, 5]
print(bisect.bisect_left(marks, 2), bisect.bisect_right(marks, 2), bisect.bisect(marks, 9))
print(bisect.bisect_left([], 1), bisect.bisect_left(marks, 2, 2), bisect.bisect(marks, 5, hi=3))
bisect.insort(marks, 2.0)
print(marks)
raises(TypeError, lambda: bisect.bisect(marks, "a"))
