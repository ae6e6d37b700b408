"""The HLO tab: the module as text, with the StableHLO that it came from beside it."""

from __future__ import annotations

import bisect
import re
from collections.abc import Sequence
from functools import cached_property

from ...hlo import Module
from ...readers.mlir_links import MlirLinks
from ..panel import Json, Panel, action

_LONGEST_LINE = 3000
_METADATA = re.compile(r', metadata=\{(?:[^{}"]|"(?:[^"\\]|\\.)*+"|\{[^{}]*\})*+\}')
_LOCATION = re.compile(r" loc\((?:#\w+|unknown|\"(?:[^\"\\]|\\.)*+\")\)")
_LOCATION_ALIAS = re.compile(r"#\w+ = loc\(")


class _Texts:
    """One module's lines, and how they point at its instructions."""

    def __init__(self, module: Module) -> None:
        self.module = module

    @cached_property
    def mlir(self) -> list[str]:
        return (self.module.origin.stablehlo or "").removesuffix("\n").split("\n")

    @cached_property
    def mlir_code(self) -> list[int]:
        """The numbers of the lines that are more than the definition of a location."""
        return [at for at, line in enumerate(self.mlir) if not _LOCATION_ALIAS.match(line)]

    @cached_property
    def at_line(self) -> dict[int, tuple[str, str | None]]:
        return {line: place for place, line in self.module.listing.line_of.items()}

    @cached_property
    def links(self) -> MlirLinks:
        return MlirLinks(self.module, self.mlir)


class HloPanel(Panel):
    id = "hlo"
    title = "HLO"
    order = 20

    _texts: _Texts | None = None
    _revision = 0
    _metadata = False
    _stablehlo = True

    @property
    def _current(self) -> _Texts:
        module = self.bench.require_shown()
        if self._texts is None or self._texts.module is not module:
            self._texts = _Texts(module)
            self._revision += 1
        return self._texts

    @property
    def _mlir_rows(self) -> Sequence[int]:
        """The line of the StableHLO that each row of its pane shows."""
        texts = self._current
        return range(len(texts.mlir)) if self._metadata else texts.mlir_code

    def data(self) -> Json:
        texts = self._current
        module, key = texts.module, [self._revision, self._metadata]
        selection = self.bench.selection
        line_of = module.listing.line_of
        marked = [line_of[selection[0].name, selection[1].name]] if selection else []
        heading = line_of[self.bench.computation_shown.name, None]
        here = selection is not None and selection[0] is self.bench.computation_shown
        state: Json = {
            "hlo": {
                "key": str(key),
                "count": len(module.listing.lines),
                "marked": marked,
                "reveal": marked[0] if here else heading,
            },
            "metadata": self._metadata,
            "stablehlo": self._stablehlo,
            "has_stablehlo": module.origin.stablehlo is not None,
        }
        if self._stablehlo and module.origin.stablehlo:
            place = (selection[0].name, selection[1].name) if selection else None
            lines = texts.links.lines_of.get(place, []) if place else []
            rows = self._mlir_rows
            marked = [bisect.bisect_left(rows, line) for line in lines]
            state["mlir"] = {"key": str(key), "count": len(rows), "marked": marked}
        return state

    @action
    def set_option(self, name: str, on: bool) -> None:
        if name == "metadata":
            self._metadata = on
        else:
            self._stablehlo = on

    @action
    def lines(self, language: str, start: int, stop: int) -> list[str]:
        texts = self._current
        if language == "mlir":
            lines: Sequence[str] = [texts.mlir[at] for at in self._mlir_rows[start:stop]]
        else:
            lines = texts.module.listing.lines[start:stop]
        if not self._metadata:
            clutter = _LOCATION if language == "mlir" else _METADATA
            lines = [clutter.sub("", line) for line in lines]
        return [_cut(line) for line in lines]

    @action
    def text(self, language: str) -> str:
        module = self.bench.require_shown()
        return (module.origin.stablehlo or "") if language == "mlir" else module.to_text()

    @action
    def choose(self, language: str, line: int) -> None:
        texts = self._current
        if language == "hlo" and line in texts.at_line:
            computation, name = texts.at_line[line]
            self.bench.go_to(computation)
            self.bench.select(computation, name)
        elif language == "mlir" and (places := texts.links.places_at.get(self._mlir_rows[line])):
            shown = self.bench.computation_shown.name
            self.bench.select(*next((p for p in reversed(places) if p[0] == shown), places[-1]))


def _cut(line: str) -> str:
    extra = len(line) - _LONGEST_LINE
    return line if extra <= 0 else f"{line[:_LONGEST_LINE]} … and {extra:,} more characters"
