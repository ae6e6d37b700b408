"""Which elements of a result are computed from which elements of an operand."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...hlo import Instruction
from ...hlo.attributes import integers
from .statistics import Array

_ELEMENTWISE_OPCODES = """
abs acos acosh add asin asinh atan atan2 atanh cbrt ceil clamp complex convert cosh cosine divide
erf exp2 exponential exponential-minus-one floor fma imag log log2 log-plus-one logistic map maximum
minimum multiply negate power real reduce-precision remainder round-nearest-afz round-nearest-even
rsqrt select sign sine sinh sqrt stochastic-convert subtract tan tanh
"""
ELEMENTWISE = frozenset(_ELEMENTWISE_OPCODES.split())

Axes = tuple[int | None, ...]


def result_axes(instruction: Instruction, ranks: Sequence[int], index: int) -> Axes:
    """For each axis of an operand, the axis of the result that runs along with it.

    None is for an axis that each element of the result depends on as a whole. `ranks` are those of
    all the operands. This is exact for elementwise ops, `reduce`, `dot` and the arrays that a
    `scatter` writes into. Elsewhere, every element is taken to depend on every element.
    """
    opcode, axes = instruction.opcode, range(ranks[index])
    if opcode in ELEMENTWISE or (opcode == "scatter" and index < len(ranks) // 2):
        return tuple(axes)
    order: list[int | None] = []  # The operand's axes, in the order of the result's.
    if opcode == "reduce":
        reduced = integers(instruction.attributes.get("dimensions", ""))
        order = [axis for axis in axes if axis not in reduced]
    elif opcode == "dot" and len(ranks) == 2:
        side = "rhs" if index else "lhs"
        batch = integers(instruction.attributes.get(f"{side}_batch_dims", ""))
        contracting = integers(instruction.attributes.get(f"{side}_contracting_dims", ""))
        # The result's axes are the batch, then the free ones of the left side, then of the right.
        skipped = ranks[0] - len(batch) - len(contracting) if index else 0
        free = [axis for axis in axes if axis not in (*batch, *contracting)]
        order = [*batch, *[None] * skipped, *free]
    return tuple(order.index(axis) if axis in order else None for axis in axes)


def reach(
    instruction: Instruction, operands: Sequence[Array], index: int, mask: Array, rank: int
) -> Array:
    """Flags, to broadcast against a result of this rank, for what depends on `mask`'s elements."""
    if instruction.opcode == "select":
        chosen: Array = mask & (operands[0] if index == 1 else ~operands[0])
        return chosen
    axes = result_axes(instruction, [each.ndim for each in operands], index)
    kept = [each for each in axes if each is not None]
    lines = np.asarray(mask.any(axis=tuple(at for at, each in enumerate(axes) if each is None)))
    others = tuple(axis for axis in range(rank) if axis not in kept)
    return np.expand_dims(lines.transpose(np.argsort(kept)), others)
