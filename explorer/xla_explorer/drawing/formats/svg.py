"""A laid-out scene as SVG.

Colours are plain attributes, so the picture stands alone; `widgets/graph.css` overrides them by
class. There are no ids, markers or scripts, so any number of pictures can share a page.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from html import escape

from ..kinds import COLOURS
from ..scene import (
    FONT_SIZE,
    HEADER,
    PADDING,
    ROW,
    Area,
    Box,
    Frame,
    Link,
    Point,
    Scene,
    Span,
    clip,
    printable,
    text_width,
)

MARGIN = 8
FONTS = "'DejaVu Sans Mono',Menlo,Consolas,'Liberation Mono',monospace"
_INK, _MUTED, _LINE, _HOT = "#1f2328", "#505862", "#7d8590", "#f0561d"
_STATE_COLOURS = {
    "forward": COLOURS["fusion"],
    "backward": COLOURS["communication"],
    "added": "#009e73",
    "removed": "#d55e00",
    "changed": "#e69f00",
    "error": "#d1242f",
}
_ROLES = {
    "title": 'font-weight="bold"',
    "tag": f'fill="{_MUTED}"',
    "detail": f'fill="{_MUTED}"',
    "note": "",
    "root": 'font-weight="bold"',
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LEGEND_STEPS = 8
_LEGEND_STEP = 10


def to_svg(scene: Scene) -> str:
    top = min([0.0, *(y for link in scene.links for _, y in link.points)])
    footer, footer_width, footer_height = _footer(scene)
    x, y = -MARGIN, math.floor(top) - MARGIN
    width = math.ceil(max(scene.width, footer_width)) + 2 * MARGIN
    height = math.ceil(scene.height + footer_height) + MARGIN - y
    bounds = f"{x} {y} {math.ceil(scene.width) + 2 * MARGIN} {math.ceil(scene.height) + MARGIN - y}"
    start = "" if scene.start is None else f' data-start="{_attribute(scene.start)}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="xe-drawing" width="{width}" '
            f'height="{height}" viewBox="{x} {y} {width} {height}" font-family="{FONTS}" '
            f'font-size="{FONT_SIZE}" fill="{_INK}" role="img" '
            f'aria-label="{_attribute(scene.title)}" data-bounds="{bounds}"{start}>',
            _rect(
                Area(id="", x=x, y=y, width=width, height=height), 'class="xe-paper" fill="#fff"'
            ),
            *map(_frame, scene.frames.values()),
            *_links(scene),
            *map(_frame_title, scene.frames.values()),
            *map(_box, scene.boxes.values()),
            *footer,
            "</svg>",
        ]
    )


def _attribute(text: str) -> str:
    safe = escape(_NOT_XML.sub("\ufffd", text))
    return safe.replace("\n", "&#10;").replace("\r", "&#13;").replace("\t", "&#9;")


def tint(colour: str, share: float) -> str:
    channels = (round(255 + (channel - 255) * share) for channel in bytes.fromhex(colour[1:]))
    return "#" + bytes(channels).hex()


def _heat_fill(heat: float) -> str:
    return tint(_HOT, 0.03 + 0.62 * heat)


def _rect(area: Area, rest: str, offset: float = 0) -> str:
    return (
        f'<rect x="{area.x + offset:.1f}" y="{area.y + offset:.1f}" width="{area.width:.0f}" '
        f'height="{area.height:.0f}" {rest}/>'
    )


def _text(x: float, y: float, spans: list[Span]) -> str:
    inside = "".join(
        f'<tspan class="xe-span-{role}" {_ROLES[role]}>{escape(text, quote=False)}</tspan>'
        for text, role in spans
    )
    return f'<text x="{x:.1f}" y="{y:.1f}" xml:space="preserve">{inside}</text>'


def _sign(x: float, y: float, name: str, strokes: str) -> str:
    """A small square button whose top left corner is at x, y."""
    return (
        f'<g class="xe-sign xe-sign-{name}" stroke="{_MUTED}"><rect x="{x:.1f}" y="{y:.1f}" '
        f'width="11" height="11" rx="2.5" fill="#fff" stroke-width="0.8"/>'
        f'<path d="M{x:.1f} {y:.1f}{strokes}" fill="none" stroke-width="1.3"/></g>'
    )


def _frame(frame: Frame) -> str:
    paint = f'rx="7" fill="{_LINE}" fill-opacity="0.07" stroke="{tint(_LINE, 0.6)}"'
    return _rect(frame, f'class="xe-frame" data-frame="{_attribute(frame.id)}" {paint}')


def _frame_title(frame: Frame) -> str:
    """Drawn over the links, which would otherwise strike it through."""
    width = min(frame.title_width + PADDING, frame.width - 4)
    plate = Area(id="", x=frame.x + 2, y=frame.y + 2, width=round(width), height=HEADER - 2)
    return (
        f'<g class="xe-frame-title" data-id="{_attribute(frame.id)}">'
        + _rect(plate, 'class="xe-plate" rx="5" fill="#f6f6f7" fill-opacity="0.9"')
        + _sign(frame.x + 6, frame.y + 4.5, "close", "m2.5 5.5h6")
        + _text(frame.x + 21, frame.y + 14, frame.title)
        + "</g>"
    )


def _box(box: Box) -> str:
    colour = COLOURS[box.kind]
    outline = next((_STATE_COLOURS[s] for s in reversed(box.states) if s in _STATE_COLOURS), colour)
    fill = tint(outline if box.is_group else colour, 0.08 if box.kind == "parameter" else 0.18)
    classes = " ".join(["xe-node", f"xe-kind-{box.kind}", *(f"xe-is-{s}" for s in box.states)])
    extra = ' opacity="0.55"' if "dimmed" in box.states else ""
    if box.heat is not None:
        fill, classes = _heat_fill(box.heat), f"{classes} xe-is-heated"
        extra += f' style="--xe-heat:{box.heat:.2f}"'
    strong = not {"root", "centre", "added", "removed", "changed", "error"}.isdisjoint(box.states)
    paint = f'rx="{11 if box.kind == "parameter" else 4}" fill="{fill}" stroke="{outline}"'
    paint += ' stroke-width="2"' if strong else ""
    paint += ' stroke-dasharray="4 2"' if {"dimmed", "removed"} & set(box.states) else ""
    parts = [
        f'<g class="{classes}" data-id="{_attribute(box.id)}"{extra}>',
        f"<title>{escape(box.tooltip, quote=False)}</title>",
        _rect(box, f'class="xe-under" {paint}', 2.5) if box.is_group else "",
        _rect(box, f'class="xe-body" {paint}'),
    ]
    if box.is_group:
        parts.append(_sign(box.x + PADDING - 1, box.y + 4, "open", "m2.5 5.5h6m-3 -3v6"))
    elif "caller" in box.states:
        parts.append(_sign(box.x + PADDING - 1, box.y + 4, "enter", "m4 2.5l3.2 3l-3.2 3"))
    for row, spans in enumerate(box.rows):
        x = box.x + PADDING + (0 if row else box.indent)
        parts.append(_text(x, box.y + ROW * (row + 1), spans))
    for row, (text, ends) in enumerate(zip(box.badges(), (box.cut_in, box.cut_out), strict=True)):
        if text:
            parts.append(_badge(box, row, text, ends))
    return "".join(parts) + "</g>"


def _badge(box: Box, row: int, text: str, ends: dict[str, str]) -> str:
    width = round(text_width(text)) + 6
    x, y = box.x + box.width - width - 3, box.y + 3 + ROW * row
    listed = json.dumps([[end, label] if label else [end] for end, label in ends.items()])
    # In single quotes, the JSON's many double quotes need no escape.
    listed = escape(listed, quote=False).replace("'", "&#39;")
    return (
        f"<g class=\"xe-badge xe-badge-{'out' if row else 'in'}\" data-ends='{listed}'>"
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width}" height="12" rx="6" fill="#fff" '
        f'stroke="{_LINE}" stroke-width="0.6"/>'
        f'<text x="{x + 3:.1f}" y="{y + 10:.1f}" fill="{_MUTED}">{text}</text></g>'
    )


def _links(scene: Scene) -> Iterator[str]:
    taken: dict[str, list[tuple[float, float]]] = {}
    for link in scene.links:
        taken.setdefault(link.target, []).append((link.tip[0] - 3, link.tip[0] + 3))
    for link in sorted(scene.links, key=lambda each: each.tip[0]):
        yield _link(scene, link, taken[link.target])


def _label_place(link: Link, target: Box, taken: list[tuple[float, float]]) -> Point:
    """Where an operand's number goes: beside its arrowhead, clear of the stretches `taken`."""
    (x, y), width = link.tip, text_width(link.label)
    if y > target.y + 2:  # The link arrives at a side.
        return (x - 4 - width if x < target.x + target.width / 2 else x + 4), y - 5
    lean = link.points[-1][0] - x
    sides = [x - 4 - width + min(lean, 0) / 2, x + 4 + max(lean, 0) / 2]
    # Under a leaning line there is least room, so a number goes on the other side if it can.
    if lean < -3 or (lean <= 3 and x > target.x + target.width / 2):
        sides.reverse()

    def overlap(left: float) -> float:
        return sum(max(min(left + width, end) - max(left, start), 0) for start, end in taken)

    left = min(sides, key=overlap)
    taken.append((left - 1, left + width + 1))
    return left, target.y - 2.5


def _link(scene: Scene, link: Link, taken: list[tuple[float, float]]) -> str:
    (x0, y0), *rest = link.points
    curve = f"M{x0:.1f} {y0:.1f}C" + " ".join(f"{x:.1f} {y:.1f}" for x, y in rest)
    (x, y), (tip_x, tip_y) = link.points[-1], link.tip
    length = math.hypot(tip_x - x, tip_y - y) or 1
    dx, dy = (tip_x - x) / length, (tip_y - y) / length
    head = (
        f"M{tip_x:.1f} {tip_y:.1f}L{x - 2.8 * dy:.1f} {y + 2.8 * dx:.1f} "
        f"{x + 2.8 * dy:.1f} {y - 2.8 * dx:.1f}z"
    )
    dimmed = "dimmed" in scene.boxes[link.target].states
    label = ""
    if link.label:
        left, baseline = _label_place(link, scene.boxes[link.target], taken)
        label = f'<text x="{left:.1f}" y="{baseline:.1f}" fill="{_MUTED}">{link.label}</text>'
    dashes = ' stroke-dasharray="2 3"' if link.control else ""
    opacity = ' opacity="0.45"' if dimmed else ""
    return (
        f'<g class="xe-edge" data-from="{_attribute(link.source)}" '
        f'data-to="{_attribute(link.target)}"{opacity}>'
        f'<path class="xe-line" d="{curve}" fill="none" stroke="{_LINE}"{dashes}/>'
        f'<path class="xe-head" d="{head}" fill="{_LINE}"/>{label}</g>'
    )


def _footer(scene: Scene) -> tuple[list[str], float, float]:
    """The legend, heading and notices under the picture, and their size. A canvas shows its own."""
    parts, width, y = [], 0.0, scene.height + 4
    if scene.legend:
        title, low, high = (clip(str(each), 60) for each in scene.legend)
        y += ROW + 6
        x = text_width(f"{title}  {low} ")
        steps = "".join(
            f'<rect x="{x + n * _LEGEND_STEP:.1f}" y="{y - 9:.1f}" width="{_LEGEND_STEP}" '
            f'height="10" fill="{_heat_fill(n / (_LEGEND_STEPS - 1))}"/>'
            for n in range(_LEGEND_STEPS)
        )
        end = x + _LEGEND_STEPS * _LEGEND_STEP + 6
        texts = (
            _text(0, y, [Span(title, "title")]),
            _text(text_width(f"{title}  "), y, [Span(low, "detail")]),
            _text(end, y, [Span(high, "detail")]),
        )
        parts.append(f'<g class="xe-legend">{"".join(texts)}{steps}</g>')
        width = end + text_width(high)
    for index, line in enumerate(map(printable, scene.heading.splitlines())):
        y += ROW + (0 if index else 6)
        parts.append(f'<g class="xe-provenance">{_text(0, y, [Span(line, "detail")])}</g>')
        width = max(width, text_width(line))
    for notice in map(printable, scene.notices):
        y += ROW + 6
        parts.append(f'<g class="xe-caption">{_text(0, y, [Span(notice, "detail")])}</g>')
        width = max(width, text_width(notice))
    return parts, width, y - scene.height if parts else 0
