"""Parameters and results with a bounded size, such as `f32[<=8]`.

jax's arrays have no such sizes: an argument would be misread, and a result would come with
whatever lies beyond its end. So the entry is wrapped in one that passes the sizes separately.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...hlo import Computation, Instruction, Module, Shape
from ..rewrites.editor import Editor

_SIZE = Shape("s32", ())


def has_bounds(module: Module) -> bool:
    entry = module.entry
    return module.origin.has_hlo_form and any(
        leaf.dynamic_dimensions
        for each in (*entry.parameters, entry.root)
        for leaf in each.shape.leaves()
    )


def wrap(module: Module) -> Module:
    """A module that takes and returns flat leaves, each followed by its dynamic sizes."""
    entry = module.entry
    edit, numbers = Editor(entry), iter(range(1 << 31))

    def parameter(shape: Shape) -> Instruction:
        return edit.add("parameter", shape, payload=str(next(numbers)))

    def take(shape: Shape) -> Instruction:
        if shape.is_tuple:
            return edit.tuple([take(each) for each in shape.tuple_shapes])
        value = parameter(Shape(shape.element_type, shape.dimensions))
        for count, axis in enumerate(shape.dynamic_dimensions, 1):
            sized = Shape(
                shape.element_type, shape.dimensions, None, shape.dynamic_dimensions[:count]
            )
            operands = [value, parameter(_SIZE)]
            value = edit.add("set-dimension-size", sized, operands, {"dimensions": f"{{{axis}}}"})
        return value

    def give(value: Instruction) -> Iterator[Instruction]:
        if value.shape.is_tuple:
            for index in range(len(value.shape.tuple_shapes)):
                yield from give(edit.element(value, index))
            return
        yield value
        for axis in value.shape.dynamic_dimensions:
            yield edit.add("get-dimension-size", _SIZE, [value], {"dimensions": f"{{{axis}}}"})

    operands = [take(each.shape) for each in entry.parameters]
    result = edit.add("call", entry.root.shape, operands, {"to_apply": f"%{entry.name}"})
    edit.tuple(list(give(result)))
    wrapper = Computation(f"{entry.name}.with_sizes", edit.instructions)
    return module.replace(
        computations=[*module.computations, wrapper],
        entry=wrapper.name,
        attribute_text="",
        origin=dataclasses.replace(module.origin, stablehlo=None),
    )


def pad(shapes: Sequence[Shape], leaves: Sequence[Any]) -> list[Any]:
    """The wrapper's arguments, from the leaves of the entry's."""
    flat = []
    for shape, leaf in zip(shapes, leaves, strict=True):
        if shape.dynamic_dimensions:
            full = np.zeros(shape.dimensions, leaf.dtype)
            full[tuple(map(slice, leaf.shape))] = leaf
            flat += [full, *(np.array(leaf.shape[a], np.int32) for a in shape.dynamic_dimensions)]
        else:
            flat.append(leaf)
    return flat


def cut(result: Shape, flat: Sequence[Any]) -> list[Any]:
    """The leaves of the entry's result, from the wrapper's."""
    values, leaves = iter(flat), []
    for shape in result.leaves():
        leaf = next(values)
        for axis in shape.dynamic_dimensions:
            leaf = leaf[(slice(None),) * axis + (slice(int(next(values))),)]
        leaves.append(leaf)
    return leaves
