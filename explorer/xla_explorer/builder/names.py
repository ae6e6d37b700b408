"""Names that XLA's parser accepts, and that differ from one another."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..hlo.element_types import ELEMENT_TYPES

_TYPE_NAMES = {*ELEMENT_TYPES, "token", "opaque", "opaque_type", "buffer"}


def hlo_name(name: str) -> str:
    """The nearest name that XLA's parser accepts."""
    name = re.sub(r"[^A-Za-z0-9_.\-]", "_", name)
    name = name if re.match("[A-Za-z_]", name) else f"_{name}"
    if name.startswith("__"):  # Reserved for XLA's backends.
        name = f"a{name[1:]}"
    return f"{name}_" if name in _TYPE_NAMES else name


class Names:
    """Hands out names, each once."""

    def __init__(self, taken: Iterable[str] = (), separator: str = ".", first: int = 1) -> None:
        self._taken = set(taken)
        self._separator = separator
        self._first = first
        # Where each search resumes, so that many requests for one name take linear time.
        self._next_suffix: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        """`wanted`, or else `wanted` with the lowest suffix from `first` that makes it free."""
        name = wanted
        while name in self._taken:
            suffix = self._next_suffix.get(wanted, self._first)
            self._next_suffix[wanted] = suffix + 1
            name = f"{wanted}{self._separator}{suffix}"
        self._taken.add(name)
        return name
