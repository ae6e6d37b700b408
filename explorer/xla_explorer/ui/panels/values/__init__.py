"""The Values tab."""

from .panel import ValuesPanel

__all__ = ["ValuesPanel"]
