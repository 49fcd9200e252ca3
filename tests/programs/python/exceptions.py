"""Classes, arguments, handlers and re-raising."""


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


class AppError(Exception):
    def __init__(self, code):
        super().__init__(f"code {code}")
        self.code = code


class Quiet(AppError, KeyError):
    def __init__(self, code):
        self.code = code


def throw(error):
    raise error


print(ValueError(), repr(ValueError()), str(ValueError(1, "a")), repr(ValueError("a")), str(KeyError("a")))
print(ValueError(1, 2).args, str(AppError(3)), repr(AppError(3)), Quiet("a").args, SystemExit(2).code)
print(IOError is OSError)
for kind in (
    KeyError,
    ZeroDivisionError,
    OverflowError,
    NotImplementedError,
    RecursionError,
    UnboundLocalError,
    ModuleNotFoundError,
    FileNotFoundError,
    KeyboardInterrupt,
    GeneratorExit,
):
    print(
        kind.__name__,
        [
            base.__name__
            for base in (LookupError, ArithmeticError, RuntimeError, NameError, ImportError, OSError, Exception)
            if issubclass(kind, base)
        ],
    )
for error in (None, IndexError, Quiet(1), AppError(2), SystemExit(0)):
    try:
        if error:
            raise error
    except (TypeError, LookupError) as caught:
        print("lookup", type(caught).__name__)
    except Exception as caught:
        print("exception", caught is error)
    except BaseException:
        print("base")
    else:
        print("none")
    finally:
        print("finally")


def reraise():
    try:
        throw(KeyError("first"))
    except KeyError:
        try:
            throw(ValueError("second"))
        except ValueError:
            pass
        raise


def bare():
    raise


def from_helper():
    try:
        throw(KeyError("outer"))
    except KeyError:
        bare()


def check(value):
    assert value, f"got {value}"


def bad_handler():
    try:
        throw(KeyError(1))
    except 5:
        pass


print(TimeoutError("a").args, EOFError("a").args)
fails(lambda: reraise())
fails(lambda: bare())
fails(lambda: from_helper())
fails(lambda: check(0))
fails(lambda: throw(1))
fails(lambda: throw(int))
raises(TypeError, lambda: throw(AppError))
raises(TypeError, lambda: bad_handler())
raises(TypeError, lambda: ValueError(a=1))
