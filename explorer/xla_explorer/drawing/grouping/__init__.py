"""Nested groups of instructions, so that no level of a large computation has many boxes."""
