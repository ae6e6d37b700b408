"""Which instructions were added, removed and changed between two modules."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ...hlo import Instruction, Module
from ..dataflow import Place, predecessors
from .essence import Settings, attribute_values, essence, shape_text
from .matching import Evidence, Matching
from .union import Union


class Delta:
    """What `Diff` and the widget show. `removed` are places of `before`, the rest of `after`."""

    def __init__(self, before: Module, after: Module, evidence: Evidence = "structure") -> None:
        self.before, self.after = before, after
        self._matching = matching = Matching(before, after, evidence)
        self.earlier = {new: old for old, new in matching.pairs()}
        """For each instruction that is in both modules, its place in `before`."""
        self.added = [place for place in _places(after) if place not in self.earlier]
        self.removed = [p for p in _places(before) if p[1] not in matching.names.get(p[0], ())]
        self.changed = {
            new: how for new, old in self.earlier.items() if (how := self._compare(old, new))
        }
        """Each with a list of what changed in it, such as `operands, layout`."""

    def _compare(self, old: Place, new: Place) -> str:
        first, second = self.before.computation(old[0]), self.after.computation(new[0])
        a, b = first[old[1]], second[new[1]]
        renamed = self._matching.names[old[0]].get
        found = []
        if tuple(map(renamed, a.operand_names)) != b.operand_names:
            found.append("operands")
        if (a.shape, a.payload, a.attribute_text) != (b.shape, b.payload, b.attribute_text):
            if shape_text(a.shape) != shape_text(b.shape):
                found.append("layout" if a.shape.matches(b.shape) else "shape")
            was, now = essence(a), essence(b)
            if was.payload != now.payload:
                found.append("number" if a.opcode == "parameter" else "value")
            found += _differing_keys(was.settings, now.settings)
        if {renamed(name) for name in predecessors(a)} != set(predecessors(b)):
            found.append("control-predecessors")
        if not self._same_callees(a, b):
            found.append("callee")
        if (a is first.root) != (b is second.root):
            found.append("root")
        return ", ".join(found)

    def _same_callees(self, a: Instruction, b: Instruction) -> bool:
        paired, prints = self._matching.computations, self._matching.prints
        return len(a.callees) == len(b.callees) and all(
            paired.get(old) == new or prints[0].whole(old) == prints[1].whole(new)
            for (_, old), (_, new) in zip(a.callees, b.callees, strict=True)
        )

    @cached_property
    def header_changes(self) -> list[str]:
        """The attributes of the `HloModule` line that differ."""
        old, new = (
            dict(attribute_values(each.attribute_text)) for each in (self.before, self.after)
        )
        # Text need not state the entry's layout, which the parameters and the root show anyway.
        if not ("entry_computation_layout" in old and "entry_computation_layout" in new):
            old["entry_computation_layout"] = new["entry_computation_layout"] = ""
        return _differing_keys(tuple(old.items()), tuple(new.items()))

    @cached_property
    def is_reordered(self) -> bool:
        """Whether both modules have a schedule, and what they share runs in another order."""
        if any(each.attributes.get("is_scheduled") != "true" for each in (self.before, self.after)):
            return False
        for old, new in self._matching.computations.items():
            paired = self._matching.names[old]
            first = [paired.get(each.name) for each in self.before.computation(old).instructions]
            second = [each.name for each in self.after.computation(new).instructions]
            if list(filter(None, first)) != [n for n in second if (new, n) in self.earlier]:
                return True
        return False

    @property
    def is_empty(self) -> bool:
        in_instructions = self.added or self.removed or self.changed
        return not (in_instructions or self.header_changes or self.is_reordered)

    @property
    def summary(self) -> str:
        counts = {"added": self.added, "removed": self.removed, "changed": self.changed}
        parts = [f"{len(found):,} {word}" for word, found in counts.items() if found]
        if self.header_changes:
            parts.append(f"{', '.join(self.header_changes)} changed in the header")
        if self.is_reordered:
            parts.append("the schedule changed")
        return ", ".join(parts) or "no difference but for names and metadata"

    @cached_property
    def union(self) -> Union:
        return Union(self._matching)

    @cached_property
    def marks(self) -> dict[str, dict[str, str]]:
        """The union's marks, by computation and name. A change in a callee marks its callers."""
        module = self.union.module
        marks: dict[str, dict[str, str]] = {each.name: {} for each in module.computations}
        kinds = {"added": self.added, "removed": self.union.removed, "changed": self.changed}
        for mark, places in kinds.items():
            for computation, name in places:
                marks[computation][name] = mark
        for computation in marks:
            for site in module.call_graph.sites_in(computation):
                if marks[site.callee]:
                    marks[computation].setdefault(site.instruction, "changed")
        return marks


def _places(module: Module) -> Iterator[Place]:
    for computation in module.computations:
        for each in computation.instructions:
            yield computation.name, each.name


def _differing_keys(old: Settings, new: Settings) -> list[str]:
    return sorted({key for key, _ in set(old) ^ set(new)})
