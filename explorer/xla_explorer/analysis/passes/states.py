"""The modules of a dump's states, and how to match one with the next."""

from __future__ import annotations

import dataclasses
import functools
import weakref

from ...hlo import Module, Shape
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


def called_like(original: Module, later: Module) -> Module:
    """A later state of a JAX program, which takes and returns its pytrees and has its callbacks.

    One device's share of a program has other arguments and results, so it keeps its flat ones.
    """
    convention, callbacks = original.origin.convention, original.origin.host_callbacks
    if convention is None:
        return later
    shapes = [each.entry.program_shape for each in (original, later)]
    before, after = ([*each.parameters, *each.result.leaves()] for each in shapes)
    is_alike = len(before) == len(after) and all(map(Shape.matches, before, after))
    counts = {later.attributes.get(key, "1") for key in ("num_partitions", "replica_count")}
    if not is_alike or counts != {"1"}:
        convention = None
    origin = dataclasses.replace(later.origin, convention=convention, host_callbacks=callbacks)
    return later.replace(origin=origin)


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
