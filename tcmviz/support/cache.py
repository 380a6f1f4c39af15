"""A cache of recently used values, which is kept within a budget of bytes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")

_MOST_ENTRIES = 48


class Cache(Generic[_Key, _Value]):
    """Drops the least recently used values when it is over its budget, but always keeps the newest.

    It is safe to use from any thread. `size_of` gives the size of a value in bytes.
    """

    def __init__(self, budget: int, size_of: Callable[[_Value], int]) -> None:
        self._budget, self._size_of = budget, size_of
        self._values: OrderedDict[_Key, _Value] = OrderedDict()
        self._lock = Lock()

    def get(self, key: _Key) -> _Value | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def put(self, key: _Key, value: _Value) -> None:
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            total = sum(map(self._size_of, self._values.values()))
            while len(self._values) > 1 and (total > self._budget or len(self._values) > _MOST_ENTRIES):
                total -= self._size_of(self._values.popitem(last=False)[1])

    def get_or_make(self, key: _Key, make: Callable[[], _Value]) -> _Value:
        """Return the value for a key, making it if need be. Two threads that ask at once may both make it."""
        value = self.get(key)
        if value is None:
            value = make()
            self.put(key, value)
        return value
