# case: bad syntax
def area(side:
    return side * side

# case: a no-break space
side = 1

# case: listing the environment
import os
dict(os.environ)

# case: the source ends too soon
sides = [1, 2,

# case: syntax that fajin lacks
def count():
    print((yield 1))

# case: a module that fajin lacks
import matplotlib.pyplot as plt

# case: a builtin that fajin lacks
eval("1 + 1")

# case: a chain of calls
def mean(values):
    return sum(values) / len(values)

def report(groups):
    return [mean(group) for group in groups]

report([[1, 2], []])

# case: runaway recursion
def forever(n):
    return forever(n + 1)

forever(0)

# case: a local that is read too early
total = 0

def add(n):
    total += n

add(1)

# case: a missing argument
def move(x, y, *, speed=1):
    pass

move(1, speed=2)

# case: a missing key, after text that is not ASCII
größen = {"é": 1}
print("→", größen["è"])
