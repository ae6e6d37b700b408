"""The colours and small elements that the parts of a picture share."""

from __future__ import annotations

import functools
import re
from html import escape

from ...scene import Area, Span

INK, MUTED, LINE, _HOT = "#1f2328", "#505862", "#7d8590", "#f0561d"
_ROLES = {
    "title": 'font-weight="bold"',
    "tag": f'fill="{MUTED}"',
    "detail": f'fill="{MUTED}"',
    "note": "",
    "root": 'font-weight="bold"',
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NEEDS_NO_ESCAPE = re.compile(r"[\w.:/~ -]*", re.ASCII)


def attribute(value: str) -> str:
    """`value` for use between double quotes. A reader of the SVG gets it back as it was."""
    if _NEEDS_NO_ESCAPE.fullmatch(value):
        return value
    safe = escape(_NOT_XML.sub("\ufffd", value))
    return safe.replace("\n", "&#10;").replace("\r", "&#13;").replace("\t", "&#9;")


@functools.lru_cache(maxsize=1024)
def tint(colour: str, share: float) -> str:
    channels = (round(255 + (channel - 255) * share) for channel in bytes.fromhex(colour[1:]))
    return "#" + bytes(channels).hex()


def heat_fill(heat: float) -> str:
    return tint(_HOT, 0.03 + 0.62 * heat)


def rect(area: Area, rest: str, offset: float = 0) -> str:
    return (
        f'<rect x="{area.x + offset:.1f}" y="{area.y + offset:.1f}" width="{area.width:.0f}" '
        f'height="{area.height:.0f}" {rest}/>'
    )


def text(x: float, y: float, spans: list[Span]) -> str:
    inside = "".join(
        f'<tspan class="xe-span-{role}" {_ROLES[role]}>{escape(words, quote=False)}</tspan>'
        for words, role in spans
    )
    return f'<text x="{x:.1f}" y="{y:.1f}" xml:space="preserve">{inside}</text>'


def sign(x: float, y: float, name: str, strokes: str) -> str:
    """A small square button whose top left corner is at x, y."""
    return (
        f'<g class="xe-sign xe-sign-{name}" stroke="{MUTED}"><rect x="{x:.1f}" y="{y:.1f}" '
        f'width="11" height="11" rx="2.5" fill="#fff" stroke-width="0.8"/>'
        f'<path d="M{x:.1f} {y:.1f}{strokes}" fill="none" stroke-width="1.3"/></g>'
    )
