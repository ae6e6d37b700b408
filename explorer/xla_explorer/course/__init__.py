"""The checker for the exercises of the course in `notebooks/`."""

from .checking import check

__all__ = ["check"]
