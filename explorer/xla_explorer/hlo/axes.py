"""Which axis of a result runs along which axis of an operand."""

from __future__ import annotations

from collections.abc import Sequence

from .attributes import integers
from .instruction import Instruction

_ELEMENTWISE_OPCODES = """
abs acos acosh add and asin asinh atan atan2 atanh cbrt ceil clamp compare complex convert copy cosh
cosine count-leading-zeros divide erf exp2 exponential exponential-minus-one floor fma imag
is-finite log log2 log-plus-one logistic map maximum minimum mulhi multiply negate not or popcnt
power real reduce-precision remainder round-nearest-afz round-nearest-even rsqrt select shift-left
shift-right-arithmetic shift-right-logical sign sine sinh sqrt stochastic-convert subtract tan tanh
xor
"""
ELEMENTWISE = frozenset(_ELEMENTWISE_OPCODES.split())

Axes = tuple[int | None, ...]


def result_axes(instruction: Instruction, ranks: Sequence[int], index: int) -> Axes:
    """For each axis of an operand, the axis of the result whose positions are the same, or None.

    `ranks` are those of all the operands. It knows the elementwise ops, `broadcast`, `transpose`,
    `reduce` and `dot`, and gives only None for any other op.
    """
    opcode, axes = instruction.opcode, range(ranks[index])
    if opcode in ELEMENTWISE:
        return tuple(axes)

    def listed(key: str) -> tuple[int, ...]:
        return integers(instruction.attributes.get(key, ""))

    order: Sequence[int | None] = ()  # The operand's axes, in the order of the result's.
    if opcode == "broadcast":
        return listed("dimensions")
    if opcode == "transpose":
        order = listed("dimensions")
    elif opcode == "reduce":
        order = [axis for axis in axes if axis not in listed("dimensions")]
    elif opcode == "dot" and len(ranks) == 2:
        side = "rhs" if index else "lhs"
        batch, contracting = listed(f"{side}_batch_dims"), listed(f"{side}_contracting_dims")
        # The result's axes are the batch, then the free ones of the left side, then of the right.
        skipped = ranks[0] - len(batch) - len(contracting) if index else 0
        free = [axis for axis in axes if axis not in (*batch, *contracting)]
        order = [*batch, *[None] * skipped, *free]
    return tuple(order.index(axis) if axis in order else None for axis in axes)
