"""Which instructions are not dead code."""

from __future__ import annotations

from ..hlo import Computation, Instruction
from .excerpts import control_predecessors
from .identity_cache import per_object

_EFFECTS = frozenset({"infeed", "outfeed", "send", "send-done", "recv", "recv-done"})
_CALLERS = frozenset({"call", "while", "conditional"})


@per_object
def live_names(computation: Computation) -> frozenset[str]:
    """The root, whatever has a side effect, and all that those depend on."""
    live = set(computation.reachable)
    for instruction in reversed(computation.instructions):
        name = instruction.name
        if name not in computation.reachable and (name in live or _has_effect(instruction)):
            live.update((name,), instruction.operand_names, control_predecessors(computation, name))
    return frozenset(live)


def _has_effect(instruction: Instruction) -> bool:
    if instruction.opcode in _CALLERS:
        return any(leaf.is_token for leaf in instruction.shape.leaves())
    return instruction.opcode in _EFFECTS or "has_side_effect=true" in instruction.attribute_text
