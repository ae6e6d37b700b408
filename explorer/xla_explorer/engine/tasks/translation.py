"""Conversions between HLO text, HLO protos and StableHLO.

XLA does them in the worker, with caps on time and memory, since a damaged file can make it crash,
hang or allocate without end. These functions are the kernel's side, and do not import jax.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ... import progress
from ...errors import Code, ExplorerError
from ...hlo import Module
from ..process.calls import call
from ..process.worker import in_worker

BASE_SECONDS, SECONDS_PER_MIB = 120, 5
BASE_BYTES, BYTES_PER_BYTE = 2 << 30, 100


@dataclass(frozen=True)
class MlirReading:
    text: str
    """MLIR text whose entry is `@main`, unless it is a catalogue of functions."""
    program: str | Module
    """HLO text; or, where there is no HLO form, a graph of the MLIR ops themselves."""
    warnings: tuple[str, ...] = ()


def read_mlir(code: str | bytes, *, convert: bool = True) -> MlirReading:
    """Read MLIR text, bytecode or a portable artifact, and convert it to HLO if possible."""
    try:
        reading: MlirReading = _convert("mlir_reading", "read", code, convert)
    except ExplorerError as error:
        if not convert or error.code != Code.ABORTED:
            raise
        reading = _convert("mlir_reading", "read", code, False)
        note = "XLA crashes when it converts this program to HLO, so its own ops are shown."
        return MlirReading(reading.text, reading.program, (*reading.warnings, note))
    return reading


def proto_to_text(data: bytes) -> str:
    """A serialized `HloModuleProto` as HLO text, with every constant in full."""
    return str(_convert("hlo_conversion", "proto_to_text", data))


def text_to_proto(text: str) -> bytes:
    return bytes(_convert("hlo_conversion", "text_to_proto", text))


def text_to_stablehlo(text: str) -> str:
    return str(_convert("hlo_conversion", "text_to_stablehlo", text))


def _convert(module: str, function: str, code: str | bytes, *options: Any) -> Any:
    seconds = BASE_SECONDS + SECONDS_PER_MIB * (len(code) >> 20)
    with progress.time_limit(seconds, "XLA's conversion of this program"):
        return call(_capped, module, function, code, *options)


def _capped(module: str, function: str, code: str | bytes, *options: Any) -> Any:
    convert = getattr(importlib.import_module(f"..worker_side.{module}", __package__), function)
    allowance = BASE_BYTES + BYTES_PER_BYTE * len(code)
    try:
        with _memory_cap(allowance):
            return convert(code, *options)
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and "RESOURCE_EXHAUSTED" not in str(error):
            raise
        message = f"XLA wants more than {allowance / 2**30:.1f} GiB to convert this program."
        raise ExplorerError(message, Code.RESOURCE_EXHAUSTED) from None


@contextlib.contextmanager
def _memory_cap(allowance: int) -> Iterator[None]:
    # The limit holds for a whole process, so it must never be put on the kernel.
    if sys.platform != "linux" or not in_worker():
        yield
        return
    import resource

    import psutil

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    cap = psutil.Process().memory_info().data + allowance
    lowest = cap if soft == resource.RLIM_INFINITY else min(cap, soft)
    resource.setrlimit(resource.RLIMIT_DATA, (lowest, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
