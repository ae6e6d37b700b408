"""The built-in graph builders. Importing this package registers them."""

from . import (
    activations,
    control,
    convolutions,
    elementwise,
    images,
    indexing,
    lists,
    matrices,
    normalization,
    products,
    reductions,
    searching,
    shapes,
    signals,
    slicing,
    sources,
)

__all__ = [
    "activations",
    "control",
    "convolutions",
    "elementwise",
    "images",
    "indexing",
    "lists",
    "matrices",
    "normalization",
    "products",
    "reductions",
    "searching",
    "shapes",
    "signals",
    "slicing",
    "sources",
]
