"""Attributes that are computed on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class cached(Generic[_Value]):  # noqa: N801 (a decorator)
    """`functools.cached_property` without the lock that it has on Python 3.11.

    That lock is shared by all instances, and a child that is forked while it is held waits for
    ever. Threads that race here each compute the value, and all get the first to be stored.
    """

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value: _Value = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value
