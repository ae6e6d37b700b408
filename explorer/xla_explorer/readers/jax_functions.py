"""Jitting a plain function for the user, without making it go stale.

jax keeps a function's trace for as long as the function lives. Someone who calls `jax.jit` accepts
that. Someone who hands us a plain function, mends a helper of it and runs it again expects the
mended program.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import sys
import threading
import zlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..user_code import is_users, running_shell
from .jax_settings import with_settings

_RECENT = 16
_MOST_OBJECTS = 5000
# Their objects cannot be changed, but do fill caches.
_UNCHANGING_PACKAGES = ("jax", "jaxlib", "xla_explorer")


@dataclass(frozen=True)
class _Surroundings:
    """What a function can reach by name, as it was at one moment."""

    cell: int | None
    """Any cell may have changed something that the search does not reach."""
    marks: list[tuple[int, int]]
    """The identity of each object, and at its first mention a figure for its size or its data."""
    objects: list[Any] = field(compare=False)
    """Held, so that no other object can take one's identity."""


_recent: OrderedDict[int, tuple[_Surroundings | None, Any]] = OrderedDict()
_lock = threading.Lock()


def jit(function: Any, settings: Sequence[Any] = ()) -> Any:
    """The same jitted function as before, unless something that it uses changed or a cell ran.

    If its arguments hold `settings`, it takes and returns trees in which those are wrapped.
    """
    import jax

    now = _surroundings(function, settings)
    with _lock:
        before, jitted = _recent.pop(id(function), (None, None))
        if now is None or now != before:
            # jax has no trace of a new object, and a partial adds no frame to the source lines.
            fresh = with_settings(function) if settings else functools.partial(function)
            functools.update_wrapper(fresh, function, updated=())
            jitted = jax.jit(fresh, keep_unused=True)
        _recent[id(function)] = now, jitted
        if len(_recent) > _RECENT:
            _recent.popitem(last=False)
    return jitted


def _surroundings(function: Any, settings: Sequence[Any]) -> _Surroundings | None:
    """None if there is too much to look through. The function is then always traced again."""
    objects, marks, seen = [function, *settings], [], set[int]()
    for each in objects:
        figure = 0
        if id(each) not in seen:
            seen.add(id(each))
            used = list(_uses(each))
            objects.extend(used)
            figure = zlib.crc32(each.tobytes()) if isinstance(each, np.ndarray) else len(used)
        if len(objects) > _MOST_OBJECTS:
            return None
        marks.append((id(each), figure))
    shell = running_shell()
    return _Surroundings(shell.execution_count if shell else None, marks, objects)


def _uses(value: Any) -> Iterator[Any]:
    if isinstance(value, FunctionType):
        yield from _used_by_function(value)
    elif isinstance(value, functools.partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, dict):
        yield from (*value, *value.values())
    elif isinstance(value, list | tuple | set):
        yield from value
    elif isinstance(value, type):
        if _is_users_module(sys.modules.get(value.__module__)):
            yield from (*vars(value).values(), *value.__bases__)
    elif not isinstance(value, ModuleType):
        yield from _held_by(value)


def _held_by(value: Any) -> Iterator[Any]:
    attributes: dict[str, Any] = {}
    with contextlib.suppress(TypeError):  # It has no `__dict__`.
        attributes = vars(value)
    if str(type(value).__module__).partition(".")[0] not in _UNCHANGING_PACKAGES:
        # The collector also knows of slots, and of what a container written in C holds.
        yield from gc.get_referents(value)
    elif callable(value):  # Such as a `jax.custom_vjp`, which holds the user's functions.
        yield from filter(callable, attributes.values())


def _used_by_function(function: FunctionType) -> Iterator[Any]:
    # An installed library does not change, but its wrappers, such as grad's, hold what does.
    held = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It is not assigned yet.
            held.append(cell.cell_contents)
    if is_users(function.__code__.co_filename):
        names = list(dict.fromkeys(_names(function.__code__)))
        held += map(function.__globals__.get, names)
        for module in list(filter(_is_users_module, held)):
            held += map(vars(module).get, names)
    yield from held


def _is_users_module(value: object) -> bool:
    if not isinstance(value, ModuleType):
        return False
    file = vars(value).get("__file__")
    return value.__name__ == "__main__" or (isinstance(file, str) and is_users(file))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
