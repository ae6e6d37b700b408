"""The hook through which custom ops get their kernels, from a layer that the engine cannot see."""

from __future__ import annotations

from collections.abc import Callable

from ...hlo import Module

LINKERS: list[Callable[[Module], Module]] = []
"""Each replaces the custom calls that it has code for, or else returns the same module."""


def link(module: Module) -> Module:
    for linker in LINKERS:
        module = linker(module)
    return module
