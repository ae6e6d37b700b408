"""Where NaNs and infinities arise, and which of those places each array owes its own to.

A NaN arises at an element that depends on no NaN, and an infinity at one that depends only on
finite numbers. So an infinity that is written in the program, such as a mask or the initial value
of a reduction, arises nowhere, while the NaN of `inf - inf` arises at the subtraction. A mask
that comes out as +inf in the result, as the loss of a masked label does, arose where its sign
turned.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...hlo.axes import ELEMENTWISE
from .dependence import leaks_nans, reach
from .places import Path
from .plan import Op
from .statistics import Array, as_native, is_inexact

Kind = Literal["nan", "inf"]
Cause = Literal["computed", "argument", "constant"]
Site = tuple[tuple[tuple[str, str], ...], str, Kind]
_ONLY_RESHAPE = frozenset({"broadcast", "reshape", "transpose", "convert", "slice", "reverse"})


@dataclass(frozen=True, eq=False)
class Birth:
    order: int
    path: Path
    instruction: str
    kind: Kind
    cause: Cause
    index: tuple[int, ...]
    count: int
    element: Any
    operand_elements: tuple[Any, ...] = ()
    dormant: bool = False
    """Probably meant: a NaN constant, a negated mask, or an argument that has only -inf."""

    @property
    def site(self) -> Site:
        """Where it is in the program, whatever the iteration."""
        return tuple(step[:2] for step in self.path), self.instruction, self.kind


Sources = Mapping[Site, Birth]


@dataclass(frozen=True, eq=False)
class Mark:
    """What an array that is not all finite owes its NaNs and its infinities to."""

    nan: Sources
    inf: Sources


def _merged(many: Iterable[Sources]) -> Sources:
    """Of several births at one site the earliest is kept, so that a loop adds nothing new."""
    found = [each for each in many if each]
    if len(found) == 1:
        return found[0]
    merged: dict[Site, Birth] = {}
    for site, birth in itertools.chain(*(each.items() for each in found)):
        if site not in merged or birth.order < merged[site].order:
            merged[site] = birth
    return merged


def _flags(array: Array) -> tuple[Array, Array] | None:
    """Where the NaNs and the infinities are; None if there are none."""
    if not is_inexact(array):
        return None
    array = as_native(array)
    if np.isfinite(array).all():
        return None
    nan = np.asarray(np.isnan(array))
    return nan, np.asarray(np.isinf(array) & ~nan)


def _turned_positive(array: Array, operands: Sequence[Array]) -> Array:
    """Where it is +inf, if no operand is anywhere."""
    given = any((as_native(each) == np.inf).any() for each in operands if is_inexact(each))
    return np.asarray((as_native(array) == np.inf) & (not given))


class Blame:
    """Judges arrays in the order in which they are computed."""

    def __init__(self) -> None:
        self._first: dict[Site, Birth] = {}
        self._order = itertools.count()

    def _born(
        self,
        path: Path,
        op: Op,
        kind: Kind,
        cause: Cause,
        array: Array,
        at: Array,
        operands: Sequence[Array] = (),
        dormant: bool = False,
    ) -> Sources:
        """Note a birth at the elements `at`. Only an elementwise op has `operands` to show."""
        index = tuple(map(int, np.unravel_index(int(at.argmax()), at.shape)))
        elements = tuple(each[index] if each.ndim else each[()] for each in operands)
        name, order, count = op.instruction.name, next(self._order), int(np.count_nonzero(at))
        birth = Birth(order, path, name, kind, cause, index, count, array[index], elements, dormant)
        if not birth.dormant:
            self._first.setdefault(birth.site, birth)
        return {birth.site: birth}

    def given(self, path: Callable[[], Path], op: Op, array: Array) -> Mark | None:
        """Judge an argument of the entry, or a constant."""
        if (flags := _flags(array)) is None:
            return None
        nan, inf = flags
        if op.instruction.opcode == "constant":
            if not nan.any():
                return Mark({}, {})
            return Mark(self._born(path(), op, "nan", "constant", array, nan, dormant=True), {})
        if nan.any():
            sources = self._born(path(), op, "nan", "argument", array, nan)
            return Mark(sources, sources if inf.any() else {})
        is_mask = bool((as_native(array)[inf] == -np.inf).all())
        return Mark({}, self._born(path(), op, "inf", "argument", array, inf, dormant=is_mask))

    def computed(
        self,
        path: Callable[[], Path],
        op: Op,
        array: Array,
        inputs: Callable[[], tuple[Sequence[Array], Sequence[Mark | None]]],
    ) -> Mark | None:
        """Judge one of an op's results. `inputs` gives its operands and their marks."""
        if (flags := _flags(array)) is None:
            return None
        nan, inf = flags
        operands, marks = inputs()
        reached: list[tuple[Mark, Array, Array]] = []
        for index, mark in enumerate(marks):
            if mark is not None and (own := _flags(operands[index])) is not None:
                by_nan, by_inf = (
                    reach(op.instruction, operands, index, each, array.ndim, of_nans=of_nans)
                    for each, of_nans in zip(own, (True, False), strict=True)
                )
                reached.append((mark, by_nan, by_inf))
        new_nan, new_inf = nan, inf
        for _, by_nan, by_inf in reached:
            new_nan, new_inf = new_nan & ~by_nan, new_inf & ~by_nan & ~by_inf
        nans = [mark.nan for mark, by_nan, _ in reached if (by_nan & nan).any()]
        infs = [mark.inf for mark, _, by_inf in reached if (by_inf & inf).any()]
        shown = operands if op.instruction.opcode in ELEMENTWISE else ()

        def born(kind: Kind, cause: Cause, at: Array, dormant: bool = False) -> Sources:
            at = np.asarray(at)
            return self._born(path(), op, kind, cause, array, at, operands=shown, dormant=dormant)

        if op.instruction.opcode not in _ONLY_RESHAPE and any(map(_is_dormant, nans)):
            # A NaN constant counts from where it joins the data, as when a select chooses it.
            written = (by_nan for mark, by_nan, _ in reached if _is_dormant(mark.nan))
            at = nan & np.logical_or.reduce(np.broadcast_arrays(nan & False, *written))
            nans = [*(each for each in nans if not _is_dormant(each)), born("nan", "constant", at)]
        if new_nan.any():
            nans.append(sources := born("nan", "computed", new_nan))
            leaks = leaks_nans(op.instruction)
            overflows = _merged(
                mark.inf for mark, _, by_inf in reached if leaks or (by_inf & new_nan).any()
            )
            nans.append({site: each for site, each in overflows.items() if not each.dormant})
            if new_inf.any():
                infs.append(sources)
        elif new_inf.any():
            infs.append(born("inf", "computed", new_inf))
        elif not any(infs) and (turned := _turned_positive(array, operands)).any():
            infs.append(born("inf", "constant", turned, dormant=True))
        return Mark(_merged(nans), _merged(infs))

    def carried(
        self, path: Path, loop: Op, array: Array, own: Mark | None, state: Sequence[Mark | None]
    ) -> Mark | None:
        """Judge part of a loop's state after iterations that were not watched one by one.

        `own` is the latest mark that this part was seen with, and `state` has those of all parts.
        """
        if (flags := _flags(array)) is None:
            return None
        nan, inf = flags
        marks = [each for each in state if each is not None]
        nans = own.nan if own and own.nan else _merged(each.nan for each in marks)
        infs = own.inf if own else _merged(each.inf for each in marks)
        # Where nothing explains it, XLA rounded differently from the iterations that were watched.
        if nan.any() and not nans:
            nans = self._born(path, loop, "nan", "computed", array, nan)
        if inf.any() and not marks:
            infs = self._born(path, loop, "inf", "computed", array, inf)
        return Mark(nans if nan.any() else {}, infs if inf.any() else {})

    def verdict(self, result: Iterable[Mark | None]) -> list[tuple[Birth, bool]]:
        """The first birth at each site, and those that reach the result, with whether they do."""
        reaching = set(_merged(s for m in result if m for s in (m.nan, m.inf)).values())
        births = sorted(reaching.union(self._first.values()), key=lambda each: each.order)
        return [(birth, birth in reaching) for birth in births]


def _is_dormant(sources: Sources) -> bool:
    return bool(sources) and all(birth.dormant for birth in sources.values())
