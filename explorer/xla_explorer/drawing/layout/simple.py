"""A layout that needs no Graphviz: rows in order of dependence, with open groups as blocks."""

from __future__ import annotations

import itertools

from ..scene import HEADER, PADDING, Area, Frame, Link, Scene
from .long_links import cut
from .ranks import ranks

_GAP = 14
_ROW_GAP = 26
_ROW_WIDTH = 900
_ARROW = 5


def stack(scene: Scene) -> None:
    """Place everything without overlaps, in time that is linear in the size of the scene."""
    rank = ranks(scene.boxes, scene.links)
    # With no routing, a link that passed a row would seem to end at the boxes in it.
    real = {each for each, box in scene.boxes.items() if box.kind != "port"}
    long = (link for link in scene.links if rank[link.target] - rank[link.source] > 1)
    cut(scene, [link for link in long if link.source in real and link.target in real])
    for each in real:
        scene.boxes[each].measure()
    inside: dict[str | None, list[Area]] = {each: [] for each in (None, *scene.frames)}
    for box in scene.boxes.values():
        inside[box.frame].append(box)
    for frame in reversed(scene.frames.values()):
        rank[frame.id] = min(rank[each.id] for each in inside[frame.id])
        width, height = _rows(inside[frame.id], rank)
        frame.width = max(width, frame.title_width) + 2 * PADDING
        frame.height = height + HEADER + 2 * PADDING
        inside[frame.frame].append(frame)
    scene.width, scene.height = _rows(inside[None], rank)
    for frame in scene.frames.values():
        _move_into(frame, inside[frame.id])
    for link in scene.links:
        join(scene, link)


def _rows(areas: list[Area], rank: dict[str, int]) -> tuple[float, float]:
    """Place `areas` in centred rows from the origin, and return the size of them all."""
    rows: list[list[Area]] = []
    ordered = sorted(areas, key=lambda each: rank[each.id])
    for _, peers in itertools.groupby(ordered, key=lambda each: rank[each.id]):
        x = float(_ROW_WIDTH)
        for area in peers:
            if x + area.width > _ROW_WIDTH:
                rows.append([])
                x = 0
            rows[-1].append(area)
            area.x = x
            x += area.width + _GAP
    width = max(row[-1].x + row[-1].width for row in rows)
    y = 0.0
    for row in rows:
        indent = (width - row[-1].x - row[-1].width) / 2
        for area in row:
            area.x, area.y = area.x + indent, y
        y += max(area.height for area in row) + _ROW_GAP
    return width, y - _ROW_GAP


def _move_into(frame: Frame, areas: list[Area]) -> None:
    for area in areas:
        area.x += frame.x + PADDING
        area.y += frame.y + HEADER + PADDING


def join(scene: Scene, link: Link) -> None:
    """Route a link as one curve, whatever lies in between."""
    source, target = scene.boxes[link.source], scene.boxes[link.target]
    x0, y0 = source.x + source.width / 2, source.y + source.height
    # It lands on the side that it comes from, so that an op's operands stay apart.
    reach = max(target.width / 2 - 2 * PADDING, 0)
    middle = target.x + target.width / 2
    x1, y1 = middle + max(-reach, min(reach, (x0 - middle) / 3)), target.y - _ARROW
    bend = max(abs(y1 - y0) / 2, 10)
    link.points = [(x0, y0), (x0, y0 + bend), (x1, y1 - bend), (x1, y1)]
    link.tip = (x1, target.y)
