from typing import Any, Callable


def abstractmethod(function: Any) -> Callable:
    function.__isabstractmethod__ = True
    return function


class ABC:
    def __new__(cls, *args: Any, **kwargs: Any) -> "ABC":
        names = {name for base in cls.__mro__ for name in vars(base)}
        if missing := sorted(name for name in names if hasattr(getattr(cls, name), "__isabstractmethod__")):
            raise TypeError(f"Can't instantiate abstract class {cls.__name__} without {', '.join(missing)}")
        return object.__new__(cls)
