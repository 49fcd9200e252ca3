"""Comprehensions, generator expressions and their scopes."""


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


x = "outer"
print([x * x for x in range(4) if x if x != 2], x, [(i, j) for i in range(3) for j in range(i)])
print({k: v for k, v in zip("aba", range(3))}, [[i * j for j in range(2)] for i in range(2)], [x for x in x])
print([f() for f in [lambda: i for i in range(3)]], [f() for f in [lambda i=i: i for i in range(3)]])
print([f() for f in (lambda: i for i in range(3))])


def running():
    total = 0
    return [total := total + i for i in range(4)], total, any((hit := i) > 1 for i in range(9)), hit


def late():
    source, factor = [1, 2], 1
    lazy = (item * factor for item in source)
    source, factor = [5], 10
    return list(lazy), list(lazy)


def in_class():
    size = "function"

    class Table:
        size = 2
        seen = [size for _ in range(size)]

    return Table.seen


print(running(), late(), in_class())
fails(lambda: (i for i in 1))
fails(lambda: [hidden for hidden in "a"] and hidden)
