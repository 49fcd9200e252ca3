"""Loops with `else`, and jumps through `finally`."""

for limit in (0, 2, 5):
    for i in range(limit):
        if i == 3:
            break
    else:
        print("complete", limit)
n = 0
while (n := n + 1) < 4:
    if n == 2:
        continue
    print(n)
else:
    print("ended", n)
for i in range(3):
    try:
        if i == 0:
            continue
        break
    finally:
        print("finally", i)


def overridden():
    try:
        return 1
    finally:
        return 2


def swallowed():
    for _ in range(2):
        try:
            raise ValueError
        finally:
            break
    return "swallowed"


def saved():
    value = 1
    try:
        return value
    finally:
        value = 2


def outer_break():
    for i in range(3):
        for _ in ():
            pass
        else:
            break
    return i


print(overridden(), swallowed(), saved(), outer_break())
