"""The modules of a dump's states, and how to match one with the next."""

from __future__ import annotations

import functools
import weakref

from ...hlo import Module
from ..diffs.matching import Evidence
from .dump import CONVERSION, State

_MOST_REUSED_NAMES = 0.05
_in_use: weakref.WeakValueDictionary[State, Module] = weakref.WeakValueDictionary()


@functools.lru_cache(maxsize=4)
def module_of(state: State) -> Module:
    """Parsed on demand. It is the same object for as long as anyone holds it."""
    if isinstance(state.content, Module):
        return state.content
    module = _in_use.get(state)
    if module is None:
        module = _in_use[state] = state.content.load()
    return module


def evidence_for(before: Module, after: Module, cause: str) -> Evidence:
    """Names can be trusted, unless a trip through MLIR has dealt them out anew.

    `cause` is the name of the step between the two modules.
    """
    old, new = before.entry, after.entry
    common = [(each, new[each.name]) for each in old.instructions if each.name in new]
    reused = sum(a.opcode != b.opcode for a, b in common)
    if cause == CONVERSION or "shardy" in cause:
        intact = len(common) == len(old.instructions) == len(new.instructions) and not reused
        intact = intact and all(a.operand_names == b.operand_names for a, b in common)
        return "names" if intact else "labels"
    return "labels" if reused > _MOST_REUSED_NAMES * len(common) + 1 else "names"
