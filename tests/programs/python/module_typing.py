"""Annotations, which leave values alone."""

import typing
from typing import Any, Callable, Dict, List, Optional, Tuple, Union


def first(items: List[int], default: Optional[int] = None, *rest: "Unknown") -> Union[int, None]:
    chosen: Dict[str, Tuple[int, ...]] = items[0] if items else default
    return chosen


Handler = Callable[[int], Any]
count: int = "not checked"


class Record:
    name: str
    size: int = 0


print(first([1]), first([], 2), count, list(Record.__annotations__), Record.__annotations__)
print(hasattr(Record, "name"), typing.TYPE_CHECKING, list[int]("ab"), List[int] == List[str])
