"""The call graph: a box for each computation, and an arrow from caller to callee."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Mapping
from types import MappingProxyType

from ..hlo import Module
from ..hlo.wording import counted
from .child_process import warm_up
from .drawing import Drawing
from .identity_cache import cached_by_identity
from .kinds import kind_of
from .rendering import arrange
from .scene import Box, Link, Scene, Span, clip, elide
from .view import Overlay, View

_MOST_BOXES = 40
_MOST_CALLEES = 6


class _Calls:
    """Who calls whom how often, and what each computation is to its first caller."""

    def __init__(self, module: Module) -> None:
        self.callees: dict[str, Counter[str]] = {c.name: Counter() for c in module.computations}
        self.callers: dict[str, list[str]] = {name: [] for name in self.callees}
        self.role = {module.entry.name: "entry"}
        self.kind = {module.entry.name: "parameter"}
        self.weight: dict[str, int] = {}
        for computation in module.computations:
            called = self.callees[computation.name]
            for site in module.call_graph.sites_in(computation.name):
                called[site.callee] += 1
                self._note_role(site.callee, computation[site.instruction].opcode, site.attribute)
            for name in called:
                self.callers[name].append(computation.name)
            below = sum(self.weight.get(name, 0) for name in called)
            self.weight[computation.name] = min(len(computation.instructions) + below, 1 << 40)

    def _note_role(self, name: str, opcode: str, key: str) -> None:
        if name not in self.role:
            self.role[name] = f"{opcode} {key}" if opcode == "while" else opcode
            kind = kind_of(opcode)
            self.kind[name] = kind if kind in ("fusion", "control") else "reduction"


_calls_of = cached_by_identity(_Calls)


def render_calls(
    module: Module, current: str | None = None, labels: Mapping[str, str] = MappingProxyType({})
) -> Drawing:
    """Draw the call graph, with `current` stressed and `labels` in place of names.

    Of many computations it shows the way down to `current` and the largest others. The rest are
    listed behind a badge on their callers.
    """
    warm_up()
    calls = _calls_of(module)
    centre = View(current).computation_in(module).name
    chosen = _choose(module, calls, centre)
    scene = Scene(f"calls in {module.name}", start=centre, sideways=True)
    for name in chosen:
        size = len(module.computation(name).instructions)
        role = calls.role.get(name, "not called")
        box = scene.boxes[name] = Box(
            id=name,
            kind=calls.kind.get(name, "other"),
            rows=[
                [Span(elide(labels.get(name, name), 26), "title")],
                [Span(f"{clip(role, 20)}, {counted(size, 'op')}", "detail")],
            ],
            tooltip=f"{clip(name, 160)}\n{counted(size, 'instruction')}",
            states=["centre"] if name == current else [],
        )
        for callee, count in calls.callees[name].items():
            if callee in chosen:
                scene.links.append(Link(name, callee, f"×{count}" if count > 1 else "", count))
            else:
                box.cut_out[callee] = labels.get(callee, "")
        box.cut_in = {
            caller: labels.get(caller, "") for caller in calls.callers[name] if caller not in chosen
        }
    if len(chosen) < len(module.computations):
        # Those that nothing calls would otherwise be out of reach.
        unused = (name for name in calls.callers if name not in chosen and not calls.callers[name])
        scene.boxes[module.entry.name].cut_out.update(
            (name, f"{labels.get(name, name)} (not called)") for name in unused
        )
        total = len(module.computations)
        scene.notices.append(
            f"{len(chosen)} of {total:,} computations. The ↗ badges list the rest."
        )
    arrange(scene)
    return Drawing(scene, {name: name for name in chosen}, (module, View(centre), Overlay()))


def _choose(module: Module, calls: _Calls, centre: str) -> dict[str, None]:
    if len(module.computations) <= _MOST_BOXES // 2:
        return dict.fromkeys(reversed(calls.callees))
    chain = {centre: None}
    name = centre
    while calls.callers[name] and len(chain) < _MOST_BOXES // 2:
        name = calls.callers[name][-1]
        if name in chain:
            break
        chain[name] = None
    chosen = dict.fromkeys([module.entry.name, *reversed(chain)])
    waiting = list(dict.fromkeys([centre, *chosen]))
    for caller in waiting:
        unseen = [callee for callee in calls.callees[caller] if callee not in chosen]
        # Loops and calls are the program's structure. Fusions and reducers only fill it.
        if len(unseen) > _MOST_CALLEES:
            control = [callee for callee in unseen if calls.kind[callee] == "control"]
            unseen = heapq.nlargest(_MOST_CALLEES, control or unseen, calls.weight.__getitem__)
        elif caller != centre:
            unseen = [callee for callee in unseen if calls.kind[callee] == "control"]
        new = unseen[: _MOST_BOXES - len(chosen)]
        chosen.update(dict.fromkeys(new))
        waiting += new
    return chosen
