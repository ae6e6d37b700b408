"""A module in the form in which it travels to the compiler."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from ..hlo import Shape
from .hardware import DeviceInfo
from .process.worker import call_back


@dataclass(frozen=True)
class Program:
    """Made by `engine.prepare`, and compiled in the worker by `compiler.compile_program`."""

    name: str
    language: Literal["hlo", "stablehlo"]
    text: str
    digest: str
    parameters: tuple[Shape, ...]
    result: Shape
    devices: tuple[DeviceInfo, ...]
    """One for each replica and partition; the partitions of a replica are next to each other."""
    replicas: int = 1
    partitions: int = 1
    partitioned: bool = False
    """Whether the SPMD partitioner has already run, so that the shapes are those of one tile."""
    options: Mapping[str, Any] = field(default_factory=dict)
    callbacks: tuple[Callable[..., Any], ...] = ()
    in_process: bool = False
    keeps_layouts: bool = False
    """Whether `main` keeps the layouts that it asks for. Arrays passed to it would be misread."""
    largest_dot_operand: int = 0
    """In bytes."""

    @property
    def copies(self) -> int:
        """How many times the module as written runs, each time on arguments of its own."""
        return self.replicas * (self.partitions if self.partitioned else 1)

    def with_options(self, options: Mapping[str, Any]) -> Program:
        """The same program with more compiler options, such as where to dump."""
        return dataclasses.replace(self, options={**self.options, **options})

    def __getstate__(self) -> dict[str, Any]:
        # Callbacks stay in the kernel, with the objects that they use. The worker gets stand-ins.
        stand_ins = tuple(partial(call_back, index) for index in range(len(self.callbacks)))
        return self.__dict__ | {"callbacks": stand_ins}


@dataclass(frozen=True)
class Outcome:
    """What the worker sends back from a run."""

    leaves: list[Any]
    leaves_per_device: tuple[list[Any], ...]
    """Empty for a run on one device."""
    compile_seconds: float
    run_seconds: float
    cache_hit: bool
