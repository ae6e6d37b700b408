"""The whole SVG, with the legend and captions under the picture."""

from __future__ import annotations

import math

from ...scene import FONT_SIZE, ROW, Area, Scene, Span, clip, printable, text_width
from .boxes import box_element, frame_outline, frame_title
from .links import link_elements
from .markup import INK, attribute, heat_fill, rect, text

_MARGIN = 8
_FONTS = "'DejaVu Sans Mono',Menlo,Consolas,'Liberation Mono',monospace"
_LEGEND_STEPS = 8
_LEGEND_STEP = 10


def to_svg(scene: Scene) -> str:
    top = min([0.0, *(y for link in scene.links for _, y in link.points)])
    footer, footer_width, footer_height = _footer(scene)
    x, y = -_MARGIN, math.floor(top) - _MARGIN
    width = math.ceil(max(scene.width, footer_width)) + 2 * _MARGIN
    height = math.ceil(scene.height + footer_height) + _MARGIN - y
    bounds = (
        f"{x} {y} {math.ceil(scene.width) + 2 * _MARGIN} {math.ceil(scene.height) + _MARGIN - y}"
    )
    start = "" if scene.start is None else f' data-start="{attribute(scene.start)}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="xe-drawing" width="{width}" '
            f'height="{height}" viewBox="{x} {y} {width} {height}" font-family="{_FONTS}" '
            f'font-size="{FONT_SIZE}" fill="{INK}" role="img" '
            f'aria-label="{attribute(scene.title)}" data-bounds="{bounds}"{start}>',
            rect(Area(id="", x=x, y=y, width=width, height=height), 'class="xe-paper" fill="#fff"'),
            *map(frame_outline, scene.frames.values()),
            *link_elements(scene),
            *map(frame_title, scene.frames.values()),
            *map(box_element, scene.boxes.values()),
            *footer,
            "</svg>",
        ]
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
            f'height="10" fill="{heat_fill(n / (_LEGEND_STEPS - 1))}"/>'
            for n in range(_LEGEND_STEPS)
        )
        end = x + _LEGEND_STEPS * _LEGEND_STEP + 6
        texts = (
            text(0, y, [Span(title, "title")]),
            text(text_width(f"{title}  "), y, [Span(low, "detail")]),
            text(end, y, [Span(high, "detail")]),
        )
        parts.append(f'<g class="xe-legend">{"".join(texts)}{steps}</g>')
        width = end + text_width(high)
    for index, line in enumerate(map(printable, scene.heading.splitlines())):
        y += ROW + (0 if index else 6)
        parts.append(f'<g class="xe-provenance">{text(0, y, [Span(line, "detail")])}</g>')
        width = max(width, text_width(line))
    for notice in map(printable, scene.notices):
        y += ROW + 6
        parts.append(f'<g class="xe-caption">{text(0, y, [Span(notice, "detail")])}</g>')
        width = max(width, text_width(notice))
    return parts, width, y - scene.height if parts else 0
