"""Links: their curves, arrowheads and operand numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ...scene import Box, Link, Point, Scene, text_width
from .markup import LINE, MUTED, attribute


def link_elements(scene: Scene) -> Iterator[str]:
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
        label = f'<text x="{left:.1f}" y="{baseline:.1f}" fill="{MUTED}">{link.label}</text>'
    dashes = ' stroke-dasharray="2 3"' if link.control else ""
    opacity = ' opacity="0.45"' if dimmed else ""
    return (
        f'<g class="xe-edge" data-from="{attribute(link.source)}" '
        f'data-to="{attribute(link.target)}"{opacity}>'
        f'<path class="xe-line" d="{curve}" fill="none" stroke="{LINE}"{dashes}/>'
        f'<path class="xe-head" d="{head}" fill="{LINE}"/>{label}</g>'
    )
