"""HLO to and from XLA's other forms. See `tasks.translation`."""

from __future__ import annotations

from jax.extend import mlir as jax_mlir
from jax.extend.backend import get_backend
from jax.interpreters import mlir
from jaxlib import _hlo, _jax
from jaxlib.mlir import ir

from .compiler import hlo_text


def proto_to_text(data: bytes) -> str:
    return hlo_text(_hlo.HloModule.from_serialized_hlo_module_proto(data))


def rewrite_proto(data: bytes) -> bytes:
    return bytes(_hlo.XlaComputation(data).as_serialized_hlo_module_proto())


def text_to_proto(text: str) -> bytes:
    return bytes(_hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto())


def text_to_stablehlo(text: str) -> str:
    with mlir.make_ir_context():
        module = ir.Module.parse(jax_mlir.hlo_to_stablehlo(text_to_proto(text)))
        return str(module.operation.get_asm(enable_debug_info=True))


def count_operations(text: str) -> tuple[float, float]:
    counts = _jax.hlo_module_cost_analysis(get_backend("cpu"), _hlo.hlo_module_from_text(text))
    return float(counts.get("flops", 0)), float(counts.get("transcendentals", 0))


def stablehlo_to_text(module: ir.Module) -> str:
    computation = _jax.mlir.mlir_module_to_xla_computation(
        mlir.module_to_bytecode(module), use_tuple_args=False, return_tuple=False
    )
    return hlo_text(computation.get_hlo_module())
