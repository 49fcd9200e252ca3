"""When names are read, and how often operands run."""


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def note(value):
    print("note", value)
    return value


class Truth:
    def __init__(self, value):
        self.value = value

    def __bool__(self):
        print("tested", self.value)
        return self.value


def late_default():
    size = 1

    def inner(a=note(size), *, b=note(size + 1)):
        return a, b

    size = 5
    return inner()


def read_before_call():
    total = 1

    def bump():
        nonlocal total
        total += 10
        return 1

    total += bump()
    return total, [total, bump(), total]


def method_first():
    holder = type("Holder", (), {"run": lambda self, x: "old"})()
    return holder.run(setattr(holder, "run", lambda x: "new"))


def star_is_copied():
    items = [1, 2]
    return [*items, items.pop()], (lambda *a: a)(*items, items.append(3))


def swap_inside():
    items = [1, 2]
    items[1], items[0] = items
    return items


def keywords_after_star():
    return (lambda *a, **k: (a, k))(k=note("keyword"), *note("s"))


def loop_variable():
    for i in range(3):
        i += 10
    return i


def quiet_assert():
    assert True, note("never")


def finally_replaces():
    try:
        raise KeyError(1)
    finally:
        raise ValueError(2)


def else_not_handled():
    try:
        pass
    except KeyError:
        return "handled"
    else:
        raise KeyError("else")


def delete_twice():
    items = [0, 1, 2, 3]
    del items[0], items[1]
    return items


def exhausted_stays():
    items = []
    cursor = iter(items)
    next(cursor, None)
    items.append(1)
    return list(cursor)


print(late_default(), read_before_call(), method_first(), star_is_copied(), swap_inside(), keywords_after_star())
print(loop_variable(), quiet_assert(), delete_twice(), exhausted_stays())
print(not Truth(True), any(map(note, [0, 1, 2])), 1 in map(note, [0, 1, 2]), note(1) in note([1]))
print(f"{note(1):{note(2)}}", dict(zip(map(note, "a"), map(note, "b"))))
fails(lambda: finally_replaces())
fails(lambda: else_not_handled())
