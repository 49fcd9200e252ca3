from typing import Any, Callable, Iterable


def reduce(function: Callable, iterable: Iterable, *initial: Any) -> Any:
    if not (items := [*initial, *iterable]):
        raise TypeError("reduce() of empty iterable with no initial value")
    total = items[0]
    for item in items[1:]:
        total = function(total, item)
    return total


def partial(function: Callable, /, *args: Any, **keywords: Any) -> Callable:
    return staticmethod(lambda *more, **overrides: function(*args, *more, **(keywords | overrides)))


def wraps(wrapped: Callable) -> Callable:
    def decorate(wrapper: Any) -> Callable:
        for name in ("__name__", "__qualname__", "__module__", "__doc__"):
            if hasattr(wrapped, name):
                setattr(wrapper, name, getattr(wrapped, name))
        wrapper.__wrapped__ = wrapped
        return wrapper

    return decorate


def lru_cache(maxsize: Any = 128) -> Callable:
    def decorate(function: Callable) -> Callable:
        results: dict = {}

        @wraps(function)
        def cached(*args: Any, **kwargs: Any) -> Any:
            key = (args, *kwargs.items())
            if key not in results:
                results[key] = function(*args, **kwargs)
            if maxsize is None:
                return results[key]
            result = results[key] = results.pop(key)
            if len(results) > maxsize:
                del results[next(iter(results))]
            return result

        cached.cache_clear = results.clear
        return cached

    return lru_cache()(maxsize) if callable(maxsize) else decorate


cache = lru_cache(None)
