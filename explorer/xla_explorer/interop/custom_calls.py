"""Turning a module's custom calls into calls of other modules."""

from __future__ import annotations

from collections.abc import Callable

from ..builder.lowering import embed
from ..builder.names import Names
from ..hlo import Computation, Instruction, Module

_KEPT_ATTRIBUTES = ("metadata", "sharding", "control-predecessors")


def link_custom_calls(module: Module, callee_for: Callable[[Instruction], Module | None]) -> Module:
    """`callee_for` gives a module with a custom call's operands and shape, or None to keep it.

    Every instruction keeps its name. If there is nothing to link, `module` itself comes back.
    """
    taken = Names(each.name for each in module.computations)
    entries: dict[Module, str] = {}
    computations: list[Computation] = []

    def link(instruction: Instruction) -> Instruction:
        if instruction.opcode != "custom-call" or (callee := callee_for(instruction)) is None:
            return instruction
        if callee not in entries:
            names = {each.name: taken.take(each.name) for each in callee.computations}
            computations.extend(embed(callee, names))
            entries[callee] = names[callee.entry.name]
        kept = {k: text for k, text in instruction.attributes.items() if k in _KEPT_ATTRIBUTES}
        attributes = {"to_apply": f"%{entries[callee]}"} | kept
        return instruction.replace(opcode="call", attributes=attributes)

    for old in module.computations:
        linked = [link(each) for each in old.instructions]
        changed = any(a is not b for a, b in zip(linked, old.instructions, strict=True))
        new = Computation(old.name, linked, old.root.name, old.attribute_text) if changed else old
        computations.append(new)
    return module.replace(computations=computations) if entries else module
