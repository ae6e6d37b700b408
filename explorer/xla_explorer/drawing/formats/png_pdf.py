"""Our own SVG as PNG or PDF. Matplotlib paints it, since it needs no program or font installed.

This reads only what `to_svg` writes: groups, rectangles, paths and monospaced text.
"""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from ..scene import FONT_SIZE, text_width

_PNG_SCALE = 2.0
_MOST_PIXELS = 60_000_000
_LONGEST_SIDE = 60_000
_LONGEST_PAGE = 14_400
_COMMAND = re.compile(r"([MLCmlhvz])([^MLCmlhvz]*)")


def convert(svg: str, file_format: str) -> bytes:
    """`png` at twice the size, or `pdf` with real text. A vast picture is scaled down to fit."""
    root = ElementTree.fromstring(svg)
    x, y, width, height = map(float, root.attrib["viewBox"].split())
    longest = max(width, height)
    # A point stands for one of the SVG's pixels, and `shrink` keeps a page within PDF's limit.
    shrink = min(_LONGEST_PAGE / longest, 1) if file_format == "pdf" else 1
    pixels = min(_PNG_SCALE, _LONGEST_SIDE / longest, math.sqrt(_MOST_PIXELS / (width * height)))
    inches = width * shrink / 72, height * shrink / 72
    figure = Figure(inches, dpi=72 * pixels, facecolor="white")
    figure.set_layout_engine("none")  # Whatever the user's own settings for plots say.
    place = Affine2D().translate(-x, -y - height).scale(shrink / 72, -shrink / 72)
    for order, artist in enumerate(_artists(root, {}, shrink)):
        artist.set(transform=place + figure.dpi_scale_trans, zorder=order)
        figure.add_artist(artist)
    output = io.BytesIO()
    if file_format == "pdf":
        FigureCanvasPdf(figure).print_pdf(output, metadata={"CreationDate": None})  # type: ignore[no-untyped-call]
    else:
        FigureCanvasAgg(figure).print_png(output)  # type: ignore[no-untyped-call]
    return output.getvalue()


def _artists(element: ElementTree.Element, outer: dict[str, str], scale: float) -> Iterator[Any]:
    style = outer | element.attrib
    tag = element.tag.rpartition("}")[2]
    if tag == "text":
        x = float(style["x"])
        for span in list(element) or [element]:
            yield _text(x, span.text or "", style | span.attrib, scale)
            x += text_width(span.text or "")
    elif tag in ("rect", "path"):
        dashes = [float(each) for each in style.get("stroke-dasharray", "").split()]
        yield PathPatch(
            _rectangle(element.attrib) if tag == "rect" else _path(style["d"]),
            facecolor=_colour(style, "fill"),
            edgecolor=_colour(style, "stroke"),
            linewidth=float(style.get("stroke-width", 1)) * scale,
            linestyle=(0, tuple(dashes)) if dashes else "solid",
            snap=False,
        )
    else:
        for child in element:
            yield from _artists(child, style, scale)


def _colour(style: dict[str, str], paint: str) -> tuple[float, float, float, float]:
    opacity = float(style.get("opacity", 1)) * float(style.get(f"{paint}-opacity", 1))
    return to_rgba(style.get(paint, "none"), opacity)


def _text(x: float, text: str, style: dict[str, str], scale: float) -> Text:
    weight = style.get("font-weight", "normal")
    font = FontProperties(
        family=["DejaVu Sans Mono"], style="normal", weight=weight, size=FONT_SIZE * scale
    )
    colour = _colour(style, "fill")
    # Neither TeX nor a dollar sign may make markup of a user's text.
    return Text(
        x,
        float(style["y"]),
        text,
        color=colour,
        fontproperties=font,
        usetex=False,
        parse_math=False,
    )


def _rectangle(attributes: dict[str, str]) -> Path:
    x, y, width, height = (float(attributes[name]) for name in ("x", "y", "width", "height"))
    corners = BoxStyle.Round(pad=0, rounding_size=float(attributes.get("rx", 0)))
    return corners(x, y, width, height, 1)


def _path(data: str) -> Path:
    points: list[tuple[float, float]] = []
    codes = []
    kinds = {"m": Path.MOVETO, "c": Path.CURVE4, "z": Path.CLOSEPOLY}
    for command, arguments in _COMMAND.findall(data):
        numbers = [float(each) for each in arguments.split()]
        if command in "hvz":
            numbers = [sum(numbers) * (command == "h"), sum(numbers) * (command == "v")]
        for x, y in zip(numbers[::2], numbers[1::2], strict=True):
            from_x, from_y = points[-1] if command.islower() else (0, 0)
            points.append((from_x + x, from_y + y))
            codes.append(kinds.get(command.lower(), Path.LINETO))
    return Path(points, codes)
