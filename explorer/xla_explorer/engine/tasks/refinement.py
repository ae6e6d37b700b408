"""Making StableHLO static: fixing its argument shapes and its platform, and resolving the rest."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from ...errors import ExplorerError
from ...hlo import Shape
from ..process.calls import call

Constants = tuple[tuple[int, int], ...]


def specialize(
    stablehlo: str,
    shapes: Sequence[Shape],
    platforms: Sequence[str] = (),
    platform: str | None = None,
    values: Sequence[Any] = (),
) -> str:
    """Static text for these argument shapes. Shape assertions are checked.

    With several `platforms`, `main` loses its platform index, and `shapes` has none for it.
    `values` are the arguments themselves, needed only where a size is passed as an argument.
    """
    return specialize_with_result(stablehlo, shapes, platforms, platform, values)[0]


def specialize_with_result(
    stablehlo: str,
    shapes: Sequence[Shape],
    platforms: Sequence[str] = (),
    platform: str | None = None,
    values: Sequence[Any] = (),
) -> tuple[str, tuple[Shape, ...]]:
    """As `specialize`, along with the shapes of `main`'s results."""
    index = None
    if len(platforms) > 1:
        index = platforms.index(platform) if platform in platforms else 0
    constants = tuple(
        (position, int(value))
        for position, (shape, value) in enumerate(zip(shapes, values, strict=False))
        if shape.kind in ("signed", "unsigned") and not shape.rank
    )
    return _cached(stablehlo, tuple(shapes), index, constants)


@functools.lru_cache(maxsize=16)
def _cached(
    text: str, shapes: tuple[Shape, ...], index: int | None, constants: Constants
) -> tuple[str, tuple[Shape, ...]]:
    return call(_refine, text, shapes, index, constants)


def _refine(
    text: str, shapes: tuple[Shape, ...], platform_index: int | None, constants: Constants
) -> tuple[str, tuple[Shape, ...]]:
    from jax.extend import mlir as jax_mlir
    from jax.interpreters import mlir
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    from ..worker_side import mlir_edits

    def fix(main: Any, position: int, value: int) -> None:
        argument = main.entry_block.arguments[position]
        with ir.InsertionPoint.at_block_begin(main.entry_block):
            number = ir.IntegerAttr.get(argument.type.element_type, value)
            constant = stablehlo.constant(ir.DenseElementsAttr.get_splat(argument.type, number))
        argument.replace_all_uses_with(constant)

    def attempt(known: Constants) -> Any:
        module = ir.Module.parse(text)
        main = mlir_edits.find_main(module)
        if platform_index is not None:
            fix(main, 0, platform_index)
            main.entry_block.erase_argument(0)
            if "arg_attrs" in main.attributes:
                main.attributes["arg_attrs"] = ir.ArrayAttr.get([*main.attributes["arg_attrs"]][1:])
        for position, value in known:
            fix(main, position, value)
        declared = list(main.entry_block.arguments.types)
        if len(declared) != len(shapes):
            raise ExplorerError(f"main takes {len(declared)} arguments, but got {len(shapes)}.")
        static = [
            ir.RankedTensorType.get(shape.dimensions, kind.element_type)
            if mlir_edits.is_unbounded(kind)
            else kind
            for shape, kind in zip(shapes, declared, strict=True)
        ]
        mlir_edits.fix_argument_types(main, static)
        return ir.Module.parse(jax_mlir.refine_polymorphic_shapes(mlir_edits.bytecode(module)))

    with mlir.make_ir_context(), ir.Location.unknown():
        # Integer arguments are fixed only if they must be, since then each value compiles anew.
        for known in dict.fromkeys([(), constants]):
            try:
                refined = attempt(known)
            except RuntimeError as error:
                cause = str(error).partition(": ")[2][:1500]
                continue
            results = map(mlir_edits.describe, mlir_edits.find_main(refined).type.results)
            return refined.operation.get_asm(enable_debug_info=True), (*map(Shape.parse, results),)
    raise ExplorerError(f"The program does not accept ({', '.join(map(str, shapes))}). {cause}")
