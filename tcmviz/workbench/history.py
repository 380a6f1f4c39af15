"""Undo and redo."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

State = TypeVar("State")

_MOST_STEPS = 200


class History(Generic[State]):
    def __init__(self) -> None:
        self._past: deque[State] = deque(maxlen=_MOST_STEPS)
        self._future: list[State] = []
        self._gesture: object = None

    def record(self, before: State, gesture: object = None) -> None:
        """Changes in a row that name the same `gesture`, such as one drag, are undone together."""
        if gesture is None or gesture is not self._gesture:
            self._past.append(before)
        self._gesture = gesture
        self._future.clear()

    def forget_since(self, is_the_state: Callable[[State], bool]) -> None:
        """Drop the steps that led away from a state, as when what they led to could not be run."""
        if any(map(is_the_state, self._past)):
            while not is_the_state(self._past.pop()):
                pass
        self._gesture = None

    @property
    def states(self) -> list[State]:
        return [*self._past, *self._future]

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self, present: State) -> State:
        self._gesture = None
        self._future.append(present)
        return self._past.pop()

    def redo(self, present: State) -> State:
        self._gesture = None
        self._past.append(present)
        return self._future.pop()
