"""Protobuf's wire format, for data that is not known to be a whole message. Needs no protobuf."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

VARINT, LENGTH_DELIMITED = 0, 2
_LONGEST_VARINT = 10


class Field(NamedTuple):
    number: int
    content: memoryview | None
    """The bytes of a string or a message, as far as they go. None for a number."""
    start: int
    is_whole: bool


def fields(data: bytes | memoryview) -> Iterator[Field]:
    """A message's fields, up to and including the first that is not whole.

    That one is cut off, or is neither a varint nor has a length, which the messages here never are.
    """
    view, start = memoryview(data), 0
    while start < len(view):
        tag, after_tag = _varint(view, start)
        value, end = _varint(view, after_tag)
        number, kind, content = tag >> 3, tag & 7, None
        if kind == LENGTH_DELIMITED:
            content, end = view[end : end + value], end + value
        is_whole = number > 0 and kind in (VARINT, LENGTH_DELIMITED) and end <= len(view)
        yield Field(number, content, start, is_whole)
        if not is_whole:
            return
        start = end


def delimited(number: int, content: bytes) -> bytes:
    """A field that holds a string, a message or packed numbers."""
    return varint_bytes(number << 3 | LENGTH_DELIMITED) + varint_bytes(len(content)) + content


def varint_bytes(number: int) -> bytes:
    low, high = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + varint_bytes(high) if high else bytes([low])


def _varint(view: memoryview, position: int) -> tuple[int, int]:
    """The number and the position after it, which is past the end if the number is cut off."""
    value = 0
    for count, byte in enumerate(view[position : position + _LONGEST_VARINT]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, position + count + 1
    return 0, len(view) + 1
