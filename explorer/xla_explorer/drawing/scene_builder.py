"""From a view of a computation to the boxes and links that are on show."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from ..hlo import Computation, Module
from . import labels
from .excerpts import control_predecessors
from .grouping.groups import Group
from .grouping.outline import Outline
from .kinds import COMMUTATIVE, kind_of
from .liveness import live_names
from .scene import Box, Frame, Link, Scene, Span, clip, elide
from .view import MARKS, Overlay, View

_NUMBERED_OPERANDS = 6
_REDUCERS = ("reduce", "reduce-window")


class Stage:
    """A scene that is not yet laid out, and the box that holds each instruction."""

    def __init__(
        self,
        module: Module,
        computation: Computation,
        outline: Outline,
        view: View,
        overlay: Overlay,
    ) -> None:
        self._module, self._computation, self._outline = module, computation, outline
        self._view, self._overlay = view, overlay
        self._folded = self._constants_to_fold()
        self.scene = Scene(computation.name, legend=overlay.legend if overlay.heat else None)
        self.box_of: dict[str, str] = {}
        self._add_children(outline.top, None)
        self._add_links()
        for name in reversed(self._folded):
            user = next(each for each in computation.users[name] if each in self.box_of)
            self.box_of.setdefault(name, self.box_of[user])

    def _constants_to_fold(self) -> dict[str, str]:
        outline, overlay = self._outline, self._overlay
        if overlay.tags and not outline.groups:
            return {}  # Whoever built this graph picks operands by clicking on them.
        shown = {*self._view.unfolded, *overlay.marks}
        for name in outline.foldable:
            # A constant on show needs the broadcasts that lead from it, or it would seem unused.
            if not shown.isdisjoint(self._computation[name].operand_names):
                shown.add(name)
        return {name: value for name, value in outline.foldable.items() if name not in shown}

    def _add_children(self, group: Group, frame: str | None) -> None:
        for child in group.children:
            if isinstance(child, str):
                if child not in self._folded:
                    self._add(self._instruction_box(child), frame, [child])
            elif child.id in self._view.expanded:
                title = [
                    Span(labels.group_title(self._computation, child), "title"),
                    Span(" " + labels.group_size(child), "detail"),
                ]
                self.scene.frames[child.id] = Frame(id=child.id, frame=frame, title=title)
                self._add_children(child, child.id)
            else:
                self._add(self._group_box(child), frame, child.members)

    def _add(self, box: Box, frame: str | None, members: Sequence[str]) -> None:
        overlay, live = self._overlay, live_names(self._computation)
        box.frame = frame
        if overlay.heat:
            box.heat = _hottest(overlay.heat.get(name) for name in members)
        if marks := {overlay.marks[name] for name in members if name in overlay.marks}:
            mixed = "error" if "error" in marks else "changed"
            box.states.append(min(marks) if len(marks) == 1 else mixed)
        if "error" not in marks and all(n in overlay.dimmed or n not in live for n in members):
            box.states.append("dimmed")
        self.scene.boxes[box.id] = box
        self.box_of.update(dict.fromkeys(members, box.id))

    def _instruction_box(self, name: str) -> Box:
        instruction, overlay, view = self._computation[name], self._overlay, self._view
        tag = overlay.tags.get(name, "")
        box = Box(
            id=name,
            kind=kind_of(instruction.opcode),
            rows=labels.instruction_rows(self._module, instruction, tag, self._folded),
            tooltip=labels.instruction_tooltip(instruction, self._folded),
        )
        if instruction is self._computation.root:
            box.states.append("root")
            box.rows[1].append(Span(" ROOT", "root"))
        if any(self._module.has_computation(callee) for _, callee in instruction.callees):
            box.states.append("caller")
        if name in (view.path or (view.focus,)):
            box.states.append("centre")
            if not tag and name not in box.name:
                box.rows.append([Span(elide(name, 32), "detail")])
        if note := overlay.notes.get(name):
            box.rows.append([Span(clip(note, 32), "note")])
        if (mark := overlay.marks.get(name)) in MARKS:
            # A sign as well as a colour, for readers who cannot tell red from green.
            box.rows[0].insert(0, Span("+−~!"[MARKS.index(mark)] + " ", "title"))
        return box

    def _group_box(self, group: Group) -> Box:
        return Box(
            id=group.id,
            kind="group",
            rows=[
                [Span(labels.group_title(self._computation, group), "title")],
                [Span(labels.group_size(group), "detail")],
            ],
            tooltip=labels.group_tooltip(self._computation, group),
            states=[group.direction] if group.direction else [],
        )

    def _add_links(self) -> None:
        computation, boxes, box_of = self._computation, self.scene.boxes, self.box_of
        links: dict[tuple[str, str], Link] = {}
        partial = len(self._outline.top.members) < len(computation.instructions)
        for name, target in box_of.items():
            if name in self._folded:
                continue
            operands = computation[name].operand_names
            for index, operand in enumerate((*operands, *control_predecessors(computation, name))):
                source = box_of.get(operand)
                if operand in self._folded or source == target:
                    continue
                if source is None:
                    boxes[target].cut_in[operand] = elide(operand, 60)
                elif link := links.get((source, target)):
                    link.weight += 1
                else:
                    links[source, target] = Link(source, target, control=index >= len(operands))
            if partial:
                outside = (
                    user for user in computation.users[name] if user not in self._outline.home
                )
                boxes[target].cut_out.update((user, elide(user, 60)) for user in outside)
        for link in links.values():
            if link.target in computation and not link.control:
                link.label = self._operand_numbers(link)
        self.scene.links = list(links.values())

    def _operand_numbers(self, link: Link) -> str:
        """Which operands of its target a link is, where the order matters."""
        instruction = self._computation[link.target]
        operands = instruction.operand_names
        if len(operands) > _NUMBERED_OPERANDS:
            return ""
        shown = [n for n, name in enumerate(operands) if name not in self._folded]
        numbers = [n for n in shown if self.box_of.get(operands[n]) == link.source]
        evident = instruction.opcode in _REDUCERS and len(operands) == 2  # An array and a scalar.
        if evident or instruction.opcode in COMMUTATIVE or len(numbers) == len(shown):
            return f"×{len(numbers)}" if numbers[1:] and link.source in operands else ""
        return ",".join(map(str, numbers))


def _hottest(values: Iterable[float | None]) -> float:
    known = (value for value in values if value is not None and not math.isnan(value))
    return min(max(max(known, default=0.0), 0.0), 1.0)
