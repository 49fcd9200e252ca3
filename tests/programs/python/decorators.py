"""Decorators of functions, methods and classes."""


def tag(name):
    print("made", name)

    def decorate(function):
        print("applied", name)
        return lambda *args: f"{name}({function(*args)})"

    return decorate


@tag("outer")
@tag("inner")
def greet(who):
    return who


class Counted:
    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, *args):
        self.calls += 1
        return self.function(*args)


@Counted
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def labelled(target):
    target.label = target.__name__.lower()
    return target


@labelled
class Shape:
    @tag("method")
    def area(self):
        return 4

    @classmethod
    @labelled
    def make(cls):
        return cls()


print(greet("x"), fibonacci(6), fibonacci.calls, Shape.label, Shape.make().area(), Shape.make.label)
