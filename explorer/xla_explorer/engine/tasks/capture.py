"""Compiling with XLA's dump switched on, into a folder that is gone when the call returns."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..failures import MissingTargetError
from ..process.calls import call
from ..program import Program
from .execution import is_registered

T = TypeVar("T")

# Each of these shorthands hides instructions from a dump. Not every jaxlib knows them all.
_SHORTHANDS = ("xla_dump_compact_gte", "xla_syntax_sugar_async_ops")
_unknown: set[str] = set()


@dataclass(frozen=True)
class Capture(Generic[T]):
    dump: T
    optimized_text: str | None
    """With every constant in full, where the dump leaves the large ones out."""
    compile_seconds: float


def capture(
    program: Program,
    read: Callable[[Path], T],
    *,
    every_pass: bool,
    large_constants: bool,
    timeout: float | None = None,
) -> Capture[T]:
    """Compile, and call `read` on the dump's folder, in the worker.

    Without `every_pass`, only the passes that say that they changed something are dumped. If the
    program has an `xla_dump_to` of its own, that folder gets a copy.
    """
    options = {
        "xla_dump_hlo_pass_re": ".+" if every_pass else ".*",
        "xla_dump_hlo_as_text": True,
        "xla_dump_large_constants": large_constants,
        "xla_dump_emitter_re": program.options.get("xla_dump_emitter_re", "llvm"),
    }
    try:
        return call(_capture, program.with_options(options), read, timeout=timeout)
    except MissingTargetError as missing:
        if program.in_process or not is_registered(missing.target, program.devices[0].platform):
            raise
    return call(_capture, program.with_options(options), read, timeout=timeout, in_process=True)


def _capture(program: Program, read: Callable[[Path], T]) -> Capture[T]:
    from ..worker_side import compiler

    with tempfile.TemporaryDirectory(prefix="xla-explorer-dump-") as folder:
        executable = _compile_in_longhand(program.with_options({"xla_dump_to": folder}))
        if wanted := program.options.get("xla_dump_to"):
            shutil.copytree(folder, wanted, dirs_exist_ok=True)
        dump = read(Path(folder))
    is_whole = program.options["xla_dump_large_constants"]
    text = None if is_whole else compiler.optimized_text(executable)
    return Capture(dump, text, executable.compile_seconds)


def _compile_in_longhand(program: Program) -> Any:
    from ..worker_side import compiler

    while True:
        options = {name: False for name in _SHORTHANDS if name not in _unknown}
        try:
            return compiler.compile_program(program.with_options(options))
        except Exception as error:
            if not (refused := {name for name in options if name in str(error)}):
                raise
            _unknown.update(refused)
