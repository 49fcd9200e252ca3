"""Laziness, `send`, `throw`, `close` and delegation."""


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def echo():
    try:
        received = yield "ready"
        while True:
            try:
                received = yield received * 2
            except KeyError:
                received = "caught"
    finally:
        print("closed")


g = echo()
print(next(g), g.send(2), g.throw(KeyError("a")))
g.close()
print(next(g, "done"))


def flatten(tree):
    for node in tree:
        if isinstance(node, list):
            yield from flatten(node)
        else:
            yield node


def answer():
    yield 1
    return 42


def leaks():
    yield next(iter([]))


def stubborn():
    try:
        yield 1
    except GeneratorExit:
        yield 2


def close_started(g):
    next(g)
    g.close()


def selfish():
    yield next(running)


running = selfish()
print(list(flatten([1, [2, [], [3]], 4])), type(answer()).__name__)
fails(lambda: list(leaks()))
fails(lambda: answer().send(1))
fails(lambda: answer().throw(ValueError("early")))
fails(lambda: close_started(stubborn()))
fails(lambda: next(running))
fails(lambda: len(answer()))
fails(lambda: answer()[0])
