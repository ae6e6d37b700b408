"""The one model that every source becomes and every feature reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ..errors import Code, ExplorerError
from .attributes import split_attributes
from .call_graph import CallGraph
from .computation import Computation
from .instruction import Instruction
from .lookup import named, nearest
from .origin import Origin
from .printer import Listing, print_module
from .stack_frames import SourceLine, StackFrames
from .wording import did_you_mean

if TYPE_CHECKING:
    import pandas as pd


class Module:
    """An HLO module: computations, callees first, one of which is the entry. Immutable.

    Modules are equal when their HLO is, whatever their warnings and origin.
    """

    def __init__(
        self,
        name: str,
        computations: Iterable[Computation],
        entry: str | None = None,
        *,
        attribute_text: str = "",
        stack_frames: StackFrames | None = None,
        warnings: Iterable[str] = (),
        origin: Origin | None = None,
    ) -> None:
        self.name = name
        self.computations = tuple(computations)
        self._by_name = {computation.name: computation for computation in self.computations}
        if not self.computations:
            raise ExplorerError(f"Module {name} has no computations.")
        if len(self._by_name) != len(self.computations):
            raise ExplorerError(f"Module {name} has two computations of the same name.")
        self.entry = self.computations[-1] if entry is None else self.computation(entry)
        self.attribute_text = attribute_text
        self.stack_frames = stack_frames or StackFrames()
        self.warnings = tuple(warnings)
        self.origin = origin or Origin()

    def computation(self, name: str) -> Computation:
        """The computation of this name."""
        if not self.has_computation(name):
            hint = did_you_mean(str(name), self._by_name)
            message = f"{self.name} has no computation named {name!r}.{hint}"
            raise ExplorerError(message, Code.NOT_FOUND)
        return self._by_name[name]

    def has_computation(self, name: str) -> bool:
        return isinstance(name, str) and name in self._by_name

    def find(self, name: str) -> tuple[Computation, Instruction]:
        """The instruction called `name` or `computation/name`, with its computation.

        The entry comes first. A name that several other computations have is an error.
        """
        if not isinstance(name, str):
            raise ExplorerError(f"Give an instruction's name, not {name!r:.80}.")
        return nearest(self, named(self, name, self.entry), self.entry)

    @property
    def attributes(self) -> Mapping[str, str]:
        """The header's attributes, such as `is_scheduled`, as HLO text."""
        return MappingProxyType(self._attributes)

    @cached_property
    def _attributes(self) -> dict[str, str]:
        return split_attributes(self.attribute_text)

    @property
    def stablehlo(self) -> str | None:
        """The StableHLO text that it came from, which is what gets compiled. None for HLO."""
        return self.origin.stablehlo

    @cached_property
    def call_graph(self) -> CallGraph:
        return CallGraph(self)

    @property
    def instruction_count(self) -> int:
        """The number of instructions in all computations."""
        return sum(len(computation.instructions) for computation in self.computations)

    def source_stack(self, instruction: Instruction) -> tuple[SourceLine, ...]:
        """The source lines that made `instruction`, innermost first; empty if unknown."""
        return self.stack_frames.stack(instruction.metadata)

    def replace(self, **changes: Any) -> Module:
        """A copy with some constructor arguments changed.

        New computations drop the origin, whose StableHLO would be compiled in their place.
        """
        is_new = changes.keys() & {"computations", "entry"}
        bare = Origin(label=self.origin.label, incomplete=self.origin.incomplete)
        arguments: dict[str, Any] = {
            "name": self.name,
            "computations": self.computations,
            "entry": self.entry.name,
            "attribute_text": self.attribute_text,
            "stack_frames": self.stack_frames,
            "warnings": self.warnings,
            "origin": bare if is_new else self.origin,
        }
        return Module(**(arguments | changes))

    @cached_property
    def listing(self) -> Listing:
        """The lines of `to_text()`, with the instruction that each one holds."""
        return print_module(self)

    def to_text(self) -> str:
        """The module as HLO text, which XLA and `xe.load` read back."""
        return self.listing.text

    def to_frame(self) -> pd.DataFrame:
        """One row for each instruction."""
        import pandas as pd

        return pd.DataFrame(
            {
                "computation": computation.name,
                "name": each.name,
                "opcode": each.opcode,
                "shape": str(each.shape),
                "bytes": each.shape.byte_size,
                "operands": each.operand_names,
                "root": each is computation.root,
                "op_name": each.metadata.get("op_name", ""),
                "source": "".join(map(str, self.source_stack(each)[:1])),
            }
            for computation in self.computations
            for each in computation.instructions
        )

    def _key(self) -> tuple[Any, ...]:
        return self.name, self.entry.name, self.attribute_text, self.stack_frames, self.computations

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Module) and self._key() == other._key())

    def __hash__(self) -> int:
        return hash((self.name, len(self.computations), self.entry))

    def __repr__(self) -> str:
        return (
            f"<Module {self.name}: {self.instruction_count:,} instructions "
            f"in {len(self.computations):,} computations>"
        )

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from ..ui.static import picture_bundle

        return picture_bundle(self)
