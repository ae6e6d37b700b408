"""Checks that bounded axes which go together have the same true size.

XLA does not: it uses one of the sizes, and so drops elements or reads past an array's end. The
sizes are followed here from the arguments. One that a loop or arithmetic gives is not known.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import Code, ExplorerError
from ...hlo import Computation, Instruction, Module, Shape
from ...hlo.attributes import integers
from ...hlo.axes import Axes, result_axes

_DEEPEST_CALL = 100
_SAME_RANK = frozenset({"concatenate", "pad", "reverse", "slice", "sort"})


class _Known(NamedTuple):
    """What is known of a value. `_Known()` fits any."""

    sizes: tuple[tuple[int, int], ...] = ()
    """Bounded axes, each with its true size."""
    number: int | None = None
    """The value of an integer or boolean scalar."""
    elements: tuple[_Known, ...] = ()

    def element(self, index: int) -> _Known:
        return self.elements[index] if self.elements else _Known()


def has_bounded_axes(module: Module) -> bool:
    shapes = (each.shape for part in module.computations for each in part.instructions)
    return module.origin.has_hlo_form and any(shape.dynamic_dimensions for shape in shapes)


def matters(shape: Shape) -> bool:
    """Whether an argument of this shape can decide a size. Any other may be given as None."""
    return any(leaf.dynamic_dimensions or _is_number(leaf) for leaf in shape.leaves())


def check_true_sizes(module: Module, arguments: Sequence[Any]) -> None:
    """Raise if an op would get unequal sizes, or a size outside its bound."""
    given = tuple(map(_of_value, arguments, module.entry.program_shape.parameters))
    # These come only from a module that is not valid, of which XLA gives the better account.
    with contextlib.suppress(LookupError, ValueError):
        _Walk(module).result(module.entry, given, 0)


def _is_number(shape: Shape) -> bool:
    return shape.kind in ("pred", "signed", "unsigned") and not shape.dimensions


def _of_value(value: Any, shape: Shape) -> _Known:
    if value is None:
        return _Known()
    if shape.is_tuple:
        return _Known(elements=tuple(map(_of_value, value, shape.tuple_shapes)))
    sizes = tuple((axis, np.shape(value)[axis]) for axis in shape.dynamic_dimensions)
    return _Known(sizes, int(value) if _is_number(shape) and not np.ndim(value) else None)


class _Walk:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._results: dict[tuple[str, tuple[_Known, ...]], _Known] = {}

    def result(self, computation: Computation, given: tuple[_Known, ...], depth: int) -> _Known:
        key = computation.name, given
        if key not in self._results:
            known: dict[str, _Known] = {}
            for each in computation.instructions:
                if each.opcode == "parameter":
                    known[each.name] = given[int(each.payload)]
                elif each.name in computation.reachable:
                    operands = tuple(known[name] for name in each.operand_names)
                    known[each.name] = self._after(each, operands, depth)
            self._results[key] = known[computation.root.name]
        return self._results[key]

    def _after(self, instruction: Instruction, operands: tuple[_Known, ...], depth: int) -> _Known:
        opcode, attributes = instruction.opcode, instruction.attributes
        if opcode == "constant":
            is_number = _is_number(instruction.shape) and instruction.payload.strip().isdecimal()
            return _Known(number=int(instruction.payload) if is_number else None)
        if opcode == "tuple":
            return _Known(elements=operands)
        if opcode == "get-tuple-element":
            return operands[0].element(int(attributes["index"]))
        if opcode == "get-dimension-size":
            (axis,), shape = integers(attributes["dimensions"]), instruction.operands[0].shape
            fixed = None if axis in shape.dynamic_dimensions else shape.dimensions[axis]
            return _Known(number=dict(operands[0].sizes).get(axis, fixed))
        if opcode == "set-dimension-size":
            (axis,) = integers(attributes["dimensions"])
            return _with_sizes(instruction, {**dict(operands[0].sizes), axis: operands[1].number})
        if opcode == "dynamic-reshape":
            return _with_sizes(instruction, dict(enumerate(each.number for each in operands[1:])))
        if (call := _call(instruction, operands)) and depth < _DEEPEST_CALL:
            return self.result(self._module.computation(call[0]), call[1], depth + 1)
        return _along_axes(instruction, operands) if any(x.sizes for x in operands) else _Known()


def _call(
    instruction: Instruction, operands: tuple[_Known, ...]
) -> tuple[str, tuple[_Known, ...]] | None:
    """The computation that gives the instruction's result, and its arguments."""
    if instruction.opcode in ("call", "fusion"):
        return instruction.callees[0][1], operands
    if instruction.opcode != "conditional" or (choice := operands[0].number) is None:
        return None
    branches = [name for _, name in instruction.callees]
    if instruction.operands[0].shape.kind == "pred":
        choice = 1 - choice
    taken = choice if 0 <= choice < len(branches) else len(branches) - 1
    return branches[taken], (operands[1 + taken],)


def _with_sizes(instruction: Instruction, sizes: dict[int, int | None]) -> _Known:
    def of(shape: Shape) -> _Known:
        if shape.is_tuple:
            return _Known(elements=tuple(map(of, shape.tuple_shapes)))
        known = [
            (axis, n) for axis in shape.dynamic_dimensions if (n := sizes.get(axis)) is not None
        ]
        for axis, size in known:
            if not 0 <= size <= shape.dimensions[axis]:
                message = f"{instruction.name} would give axis {axis} of {shape} the size {size}."
                raise ExplorerError(message, Code.OUT_OF_RANGE)
        return _Known(tuple(known))

    return of(instruction.shape)


def _along_axes(instruction: Instruction, operands: tuple[_Known, ...]) -> _Known:
    """The sizes that an op hands on, once those that go together are seen to be equal."""
    together: dict[object, list[tuple[str, int, int]]] = defaultdict(list)
    for index, (name, known) in enumerate(zip(instruction.operand_names, operands, strict=True)):
        axes, consumed = _axes(instruction, index), _consumed(instruction, index)
        for axis, size in known.sizes:
            if axes[axis] is not None:
                together[axes[axis]].append((name, axis, size))
            elif axis in consumed:
                together["consumed", consumed.index(axis)].append((name, axis, size))
    for first, *others in together.values():
        if other := next((each for each in others if each[2] != first[2]), None):
            both = " and ".join("axis {1} of {0} has {2}".format(*each) for each in (first, other))
            raise ExplorerError(
                f"{instruction.name} needs the same true size in two bounded axes, but {both}."
            )
    sizes: dict[int, int | None] = {k: v[0][2] for k, v in together.items() if isinstance(k, int)}
    if instruction.opcode == "concatenate":
        (axis,) = integers(instruction.attributes["dimensions"])
        parts = [
            dict(known.sizes).get(axis)
            if axis in shape.dynamic_dimensions
            else shape.dimensions[axis]
            for known, shape in zip(operands, (x.shape for x in instruction.operands), strict=True)
        ]
        sizes[axis] = None if None in parts else sum(filter(None, parts))
    return _with_sizes(instruction, sizes)


def _axes(instruction: Instruction, index: int) -> Axes:
    """For each axis of an operand, the result's axis that has the same true size."""
    shapes = [each.shape for each in instruction.operands]
    if instruction.opcode not in _SAME_RANK:
        return result_axes(instruction, [each.rank for each in shapes], index)
    bounds = next(iter(instruction.shape.leaves())).dimensions
    joined = instruction.attributes["dimensions"] if instruction.opcode == "concatenate" else ""
    return tuple(
        axis if bound == bounds[axis] and axis not in integers(joined) else None
        for axis, bound in enumerate(shapes[index].dimensions)
    )


def _consumed(instruction: Instruction, index: int) -> tuple[int, ...]:
    """The operand's axes that are summed over, in the order that pairs them with the others'."""
    keys = {"reduce": "dimensions", "dot": f"{'rhs' if index else 'lhs'}_contracting_dims"}
    return integers(instruction.attributes.get(keys.get(instruction.opcode, ""), ""))
