"""Arrays and executables that stay on a device, in the worker, from one call to the next."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import ExplorerError
from ...hlo import Shape
from ..arguments import leaves as leaves_of
from ..arguments import nest
from ..hardware import DeviceInfo
from ..preparation import bounded
from ..process.calls import call
from ..process.resident import Resident
from ..program import Program

HostLeaf = list[Any]
"""An array, or None for a token, followed by the true size of each of its bounded dimensions."""
Buffer = Resident[list[Any]]
"""The same, on a device."""


@dataclass(frozen=True)
class Loaded:
    """A compiled program."""

    program: Program
    """Without its text, which has no need to travel again."""
    executable: Resident[Any]
    size: int


@dataclass(frozen=True)
class Launch:
    """One run: its result's leaves, and what it compiled if it had to."""

    buffers: tuple[Buffer, ...]
    loaded: Loaded
    compile_seconds: float
    run_seconds: float


class Store:
    """Keeps all that it makes in one worker, so that any of it can meet in a run."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._anchors: dict[bool, Resident[None]] = {}

    def _anchor(self, device: DeviceInfo) -> Resident[None]:
        in_process = device.platform == "tpu"
        with self._lock:
            anchor = self._anchors.get(in_process)
            if anchor is None or not anchor.alive:
                anchor = self._anchors[in_process] = call(_new_anchor, in_process=in_process)
            return anchor

    def put(self, leaves: Sequence[HostLeaf], device: DeviceInfo) -> tuple[Buffer, ...]:
        """Hold what `host_leaves` gave."""
        return call(_put, self._anchor(device), leaves, device)

    def get(self, shape: Shape, buffers: Sequence[Buffer]) -> Any:
        """The value on the host: an array, None for a token, or a nested tuple of those."""
        return nest(shape, iter(bounded.cut(shape, call(_get, *buffers))))

    def launch(
        self,
        program: Program | Loaded,
        inputs: Sequence[Buffer | HostLeaf],
        result: Shape,
        timeout: float | None,
    ) -> Launch:
        """Run, and hold the result. With bounded sizes, `program` is that of `bounded.wrap`."""
        known = program if isinstance(program, Loaded) else None
        program = program.program if isinstance(program, Loaded) else program
        anchor, compiled = self._anchor(program.devices[0]), known.executable if known else None
        buffers, executable, size, compiling, running = call(
            _launch, anchor, program, compiled, inputs, result, timeout=timeout
        )
        if known is None:
            assert executable is not None
            known = Loaded(dataclasses.replace(program, text=""), executable, size)
        return Launch(buffers, known, compiling, running)

    def collect(self) -> None:
        """Have the worker free what was dropped, without waiting for it to be idle."""

        def visit(anchor: Resident[None]) -> None:
            # The worker hears of dropped handles with its next call, whatever that is.
            with contextlib.suppress(ExplorerError):
                call(_visit, anchor)

        if (anchor := self._anchors.get(False)) is not None and anchor.alive:
            threading.Thread(target=visit, args=(anchor,), daemon=True).start()


def host_leaves(value: Any, shape: Shape) -> list[HostLeaf]:
    """A checked value's leaves, as copies that its owner cannot change."""
    return [
        bounded.pad([leaf], [None if array is None else np.array(array)])
        for leaf, array in zip(shape.leaves(), leaves_of(value), strict=True)
    ]


def count_operations(text: str, timeout: float | None = None) -> tuple[float, float]:
    """XLA's count of the flops and the transcendentals in HLO text, as it stands."""
    return call(_count_operations, text, timeout=timeout)


def _new_anchor() -> Resident[None]:
    return Resident(None)


def _visit(anchor: Resident[None]) -> None:
    pass


def _put(
    anchor: Resident[None], leaves: Sequence[HostLeaf], device: DeviceInfo
) -> tuple[Buffer, ...]:
    from ..worker_side import compiler

    (target,) = compiler.jax_devices((device,))

    def put(array: Any) -> Any:
        return None if array is None else compiler.put(array, target).block_until_ready()

    return tuple(Resident(list(map(put, leaf))) for leaf in leaves)


def _get(*buffers: Buffer) -> list[Any]:
    return [None if array is None else np.array(array) for each in buffers for array in each.value]


def _launch(
    anchor: Resident[None],
    program: Program,
    compiled: Resident[Any] | None,
    inputs: Sequence[Buffer | HostLeaf],
    result: Shape,
) -> tuple[tuple[Buffer, ...], Resident[Any] | None, int, float, float]:
    import jax

    from ..worker_side import compiler, launcher

    started = time.perf_counter()
    executable = compiled.value if compiled else compiler.compile_program(program)
    compile_seconds = time.perf_counter() - started
    launcher.check_memory(program, executable)
    leaves = [each.value if isinstance(each, Resident) else each for each in inputs]
    arrays = [compiler.put(array, executable.devices[0]) for leaf in leaves for array in leaf]
    stats = executable.loaded.get_compiled_memory_stats()
    if stats.alias_size_in_bytes:
        # The program writes its result over an argument, whose handle must stay good.
        with jax.enable_x64(True):
            arrays = jax.device_put(arrays, may_alias=False)
    outputs, run_seconds = launcher.launch(program, executable, arrays, keep_inputs=False)
    flat = (None if each is None else each[0] for each in outputs)

    def hold(leaf: Shape) -> Buffer:
        array, *sizes = itertools.islice(flat, 1 + len(leaf.dynamic_dimensions))
        if sizes:  # XLA would refuse its own dynamic buffer as the wrapper's static parameter.
            # A GPU gives it back at its true size, and a CPU at its bound.
            array = compiler.put(bounded.pad([leaf], [np.array(array)])[0], executable.devices[0])
        return Resident([array, *sizes])

    buffers = tuple(map(hold, result.leaves()))
    size = stats.generated_code_size_in_bytes
    return buffers, None if compiled else Resident(executable), size, compile_seconds, run_seconds


def _count_operations(text: str) -> tuple[float, float]:
    from jax.extend.backend import get_backend
    from jaxlib import _hlo, _jax

    counts = _jax.hlo_module_cost_analysis(get_backend("cpu"), _hlo.hlo_module_from_text(text))
    return float(counts.get("flops", 0)), float(counts.get("transcendentals", 0))
