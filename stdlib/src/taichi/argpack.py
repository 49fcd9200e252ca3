"""`taichi.argpack`: an argument pack is a Python dataclass that is made from keywords."""

from dataclasses import dataclass as _dataclass
from typing import Any as _Any


class ArgPack:
    """Named arguments that a kernel takes as one. `ti.types.argpack` makes its types."""

    __dataclass_fields__: dict[str, _Any]

    @property
    def keys(self) -> list[str]:
        return list(self.__dataclass_fields__)

    @property
    def items(self) -> _Any:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}.items()

    def to_dict(self) -> dict[str, _Any]:
        return {name: _plain(getattr(self, name)) for name in self.__dataclass_fields__}

    def __getitem__(self, name: str) -> _Any:
        return getattr(self, _member(self, name))

    def __setitem__(self, name: str, value: _Any) -> None:
        setattr(self, _member(self, name), value)

    def __len__(self) -> int:
        return len(self.__dataclass_fields__)

    def __iter__(self) -> _Any:
        return (getattr(self, name) for name in self.__dataclass_fields__)


def _member(pack: ArgPack, name: str) -> str:
    if name not in pack.__dataclass_fields__:
        raise KeyError(name)
    return name


def _plain(value: _Any) -> _Any:
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return value.to_list() if hasattr(value, "to_list") else value


def _make_type(**members: _Any) -> type:
    for name in members:
        if hasattr(ArgPack, name):
            raise ValueError(f"a member of an argument pack cannot be named `{name}`")
    return _dataclass(type("ArgPack", (ArgPack,), {"__annotations__": members}), eq=False)
