"""The checker for the exercises of the course in `notebooks/`."""

from .checking import Verdict, check

__all__ = ["Verdict", "check"]
