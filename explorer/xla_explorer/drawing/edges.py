"""The edges between the instructions of a computation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..hlo import Computation
from ..hlo.attributes import names
from .identity_cache import cached_by_identity


class Edges(NamedTuple):
    """Two lists of equal length, so that mapping all of the ends to boxes is quick."""

    sources: list[str]
    targets: list[str]


def control_predecessors(computation: Computation, name: str) -> Sequence[str]:
    instruction = computation[name]
    if "control-predecessors" not in instruction.attribute_text:
        return ()
    found = names(instruction.attributes.get("control-predecessors", ""))
    return [each for each in found if each in computation]


def edges_into(computation: Computation, targets: Sequence[str]) -> tuple[Edges, Edges]:
    """The data edges, in the order of each target's operands, and the control edges."""
    data, control = Edges([], []), Edges([], [])
    for name in targets:
        operands = computation[name].operand_names
        data.sources.extend(operands)
        data.targets.extend([name] * len(operands))
        for predecessor in control_predecessors(computation, name):
            control.sources.append(predecessor)
            control.targets.append(name)
    return data, control


@cached_by_identity
def all_edges(computation: Computation) -> tuple[Edges, Edges]:
    return edges_into(computation, [each.name for each in computation.instructions])
