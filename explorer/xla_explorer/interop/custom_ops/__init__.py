"""Ops that XLA does not have: their definitions, and the JAX functions that compute them."""

from ...engine.preparation.linking import LINKERS
from .context import KernelContext, NodeDesc, TensorInfo
from .definitions import custom_op
from .facts import wiring_facts
from .kernels import kernel
from .linking import link_kernels

LINKERS.append(link_kernels)

__all__ = ["KernelContext", "NodeDesc", "TensorInfo", "custom_op", "kernel", "wiring_facts"]
