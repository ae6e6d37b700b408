"""Values that stay in a worker between calls."""

from __future__ import annotations

import itertools
import weakref
from collections import deque
from typing import Any, Generic, TypeVar

from ...errors import Code, ExplorerError

T = TypeVar("T")


class Home:
    """The kernel's record of what one worker holds."""

    def __init__(self) -> None:
        self.lost_because: str | None = None
        self.handles: weakref.WeakSet[Resident[Any]] = weakref.WeakSet()
        self.released: deque[int] = deque()
        """The keys of dropped handles. The collector may add one at any time, on any thread."""

    def take_released(self) -> list[int]:
        return [self.released.popleft() for _ in range(len(self.released))]


HOMES: weakref.WeakValueDictionary[int, Home] = weakref.WeakValueDictionary()


class Resident(Generic[T]):
    """Wrap a value in this, anywhere in what a worker function returns, to keep it in the worker.

    The kernel gets a handle. A later `engine.call` with the handle among its arguments goes to
    the same worker, where `.value` is the value again. Dropping the handle frees the value.
    """

    def __init__(self, value: T) -> None:
        self._value = value
        self.home: Home | None = None
        self.key = 0

    @property
    def value(self) -> T:
        if self.home is not None:
            raise ExplorerError("This value is in the worker process.", Code.FAILED_PRECONDITION)
        return self._value

    @property
    def alive(self) -> bool:
        """False once its worker has ended. Using it then raises a DataLoss error."""
        return self.home is None or self.home.lost_because is None


_held: dict[int, Resident[Any]] = {}
_keys = itertools.count(1)


def leave_behind(resident: Resident[Any], worker_number: int) -> tuple[Any, ...]:
    """In a worker: hold on to the value, and say how to pickle a handle in its place."""
    key = next(_keys)
    _held[key] = resident
    return _handle, (worker_number, key)


def _handle(worker_number: int, key: int) -> Resident[Any]:
    handle: Resident[Any] = Resident(None)
    handle.home, handle.key = HOMES[worker_number], key
    handle.home.handles.add(handle)
    weakref.finalize(handle, handle.home.released.append, key)
    return handle


def look_up(key: int) -> Resident[Any]:
    return _held[key]


def release(keys: list[int]) -> None:
    for key in keys:
        del _held[key]
