"""A module as a StableHLO portable artifact, which other releases of XLA can read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...errors import Code, ExplorerError
from ...hlo import Module
from ..preparation.programs import prepare
from ..process.calls import call
from ..program import Program

# The oldest release that can express a module is the one that the most readers know.
# Before 1.5, `tan` would be rewritten as a quotient, which rounds differently.
_TARGETS = ("1.5.0", "1.8.0", "1.10.0", "1.13.0", "1.16.0", "1.20.0")


@dataclass(frozen=True)
class Artifact:
    code: bytes
    results: tuple[tuple[str, tuple[int | None, ...] | None], ...]
    """The element type and the sizes of each array that `main` returns. None is unknown."""
    one_leading_token: bool
    has_shardy_ops: bool


def to_artifact(module: Module, *, add_platform_index: bool, timeout: float | None) -> Artifact:
    """Tuples are flattened. `add_platform_index` gives `main` a first argument that it ignores."""
    if module.origin.host_callbacks:
        raise ExplorerError(
            f"{module.name} calls back into Python, so it cannot leave this process.",
            Code.FAILED_PRECONDITION,
        )
    # StableHLO goes as it is, since it may be polymorphic. `prepare` refuses what is incomplete.
    whole = None if module.origin.incomplete else module.origin.stablehlo
    source = whole or prepare(module, device="cpu", to_run=False)
    return call(_serialize, source, add_platform_index, timeout=timeout)


def _serialize(source: str | Program, add_platform_index: bool) -> Artifact:
    from jax.interpreters import mlir
    from jaxlib.mlir import ir

    from ..worker_side import compiler, mlir_edits, mlir_fixes

    with mlir.make_ir_context(), ir.Location.unknown():
        module = mlir_fixes.parse(
            source if isinstance(source, str) else compiler.to_stablehlo(source)
        )
        main = mlir_edits.find_main(module)
        if add_platform_index:
            mlir_edits.add_platform_index(main)
        if any(isinstance(each, ir.TupleType) for each in main.type.results):
            mlir_edits.return_arrays_only(main)
        if any(map(mlir_edits.is_unbounded, main.type.inputs)):
            module.operation.attributes["jax.uses_shape_polymorphism"] = ir.BoolAttr.get(True)
        tokens = list(map(mlir_edits.is_token, main.type.inputs))
        return Artifact(
            results=tuple(
                (mlir_edits.element_name(each), mlir_edits.sizes_of(each))
                for each in main.type.results
                if not mlir_edits.is_token(each)
            ),
            one_leading_token=sum(tokens) == 1 and tokens[0],
            has_shardy_ops=mlir_edits.has_shardy_ops(module),
            code=_oldest_artifact(module),
        )


def _oldest_artifact(module: Any) -> bytes:
    from jax.extend import mlir as jax_mlir
    from jaxlib.mlir.dialects import stablehlo

    from ..worker_side.mlir_edits import bytecode

    code, current = bytecode(module), stablehlo.get_current_version()
    targets = [each for each in _TARGETS if stablehlo.get_smaller_version(each, current) == each]
    for target in (*targets, current):
        try:
            return bytes(jax_mlir.serialize_portable_artifact(code, target, True))
        except RuntimeError as error:
            cause = str(error)[:1000]
    raise ExplorerError(f"The module has no portable form. XLA says: {cause}", Code.UNIMPLEMENTED)
