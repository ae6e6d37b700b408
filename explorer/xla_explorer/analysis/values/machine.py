"""The device, as a trace uses it. This runs in the worker."""

from __future__ import annotations

import dataclasses
import hashlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import progress
from ...engine import Program
from ...errors import Code, ExplorerError
from ...hlo import Shape
from .blame import Mark
from .statistics import Array
from .writer import Written

_REPORT_SECONDS = 0.25


@dataclass(eq=False, slots=True)
class Value:
    buffers: Sequence[Any]
    """The array on the device, followed by its sizes if they are only bounded."""
    shape: Shape
    mark: Mark | None = None

    def read(self) -> Array:
        array = np.asarray(self.buffers[0])
        for axis, size in zip(self.shape.dynamic_dimensions, self.buffers[1:], strict=True):
            array = array[(slice(None),) * axis + (slice(int(np.asarray(size))),)]
        return array


class Machine:
    """Compiles and runs programs with the device, options and callbacks of `program`."""

    def __init__(self, program: Program) -> None:
        from ...engine.worker_side import compiler, launcher

        self._backend, self._runtime = compiler, launcher
        self._program = program
        self._device = compiler.jax_devices(program.devices)[0]
        self._compiled: dict[object, tuple[Program, Any]] = {}
        self._reported = 0.0
        self.deadline = math.inf
        """When to give up. Unlike a time-out, that does not end the worker."""

    def put(self, array: Array, shape: Shape) -> Value:
        sizes = [np.int32(array.shape[axis]) for axis in shape.dynamic_dimensions]
        if sizes:
            padded = np.zeros(shape.dimensions, array.dtype)
            padded[tuple(map(slice, array.shape))] = array
            array = padded
        return Value([self._backend.put(each, self._device) for each in (array, *sizes)], shape)

    def compile(self, key: object, write: Callable[[], Written], fused: bool = False) -> Program:
        """Compile what `write` gives, unless that was done under this key before."""
        if key not in self._compiled:
            text, parameters, result = write()
            options = dict(self._program.options)
            if not fused and self._program.devices[0].platform == "cpu":
                # Each op then rounds by itself, and ops that are alike share their machine code.
                disabled = filter(None, [options.get("xla_disable_hlo_passes"), "fusion"])
                options["xla_disable_hlo_passes"] = ",".join(disabled)
            program = dataclasses.replace(
                self._program,
                text=text,
                digest=hashlib.sha256(text.encode(errors="replace")).hexdigest(),
                parameters=parameters,
                result=result,
                options=options,
            )
            executable = self._backend.compile_program(program)
            self._runtime.check_memory(program, executable)
            # A launch searches the text for donated parameters, and ours have none.
            self._compiled[key] = dataclasses.replace(program, text=""), executable
        return self._compiled[key][0]

    def launch(self, key: object, inputs: Sequence[Value], shapes: Sequence[Shape]) -> list[Value]:
        program, executable = self._compiled[key]
        buffers = [buffer for value in inputs for buffer in value.buffers]
        outputs = (
            each[0] for each in self._runtime.launch(program, executable, buffers)[0] if each
        )
        return [
            Value([next(outputs) for _ in range(1 + len(shape.dynamic_dimensions))], shape)
            for shape in shapes
        ]

    def report(self, doing: str, fraction: float | None = None) -> None:
        now = time.monotonic()
        if now > self.deadline:
            message = "This takes too long to follow unasked. Press Trace to wait for it."
            raise ExplorerError(message, Code.DEADLINE_EXCEEDED)
        if now > self._reported + _REPORT_SECONDS:
            self._reported = now
            progress.report(f"Tracing {self._program.name}{doing}", fraction)
