"""Finds the layers of an unrolled model, and other series of like blocks, in a sequence of ops.

A few ops in a row that recur at steady intervals suggest a series. It is accepted if each interval
is much like the next, and its blocks are then cut apart where fewest values pass between them.
"""

from __future__ import annotations

import itertools
import statistics
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

_FEWEST_BLOCKS = 3
_SHORTEST_BLOCK = 5
# A short phrase survives differences between blocks, and a long one is more often unique in each.
_PHRASE_LENGTHS = (3, 12)
_COMPARED_PHRASE = 4
_STEADY = 1.5
"""How many times longer or shorter than the last an interval may be."""
_ALIKE = 0.6
_MOST_TRIALS = 12


class Flow(NamedTuple):
    """Steps in the order of their dependence. They are known by their positions."""

    kinds: Sequence[Hashable]
    """Equal for steps that do the same thing."""
    users: Sequence[Sequence[int]]
    """The later steps that take each step's value."""

    def traffic(self, span: range, reach: int) -> Counter[int]:
        """How many values pass just before each position, to a user at most `reach` steps on.

        Further users are left out, because saved activations pass everywhere.
        """
        change = [0] * (len(span) + reach + 2)
        for offset, step in enumerate(span):
            distances = [user - step for user in self.users[step] if user - step <= reach]
            if distances:
                change[offset + 1] += 1
                change[offset + 1 + max(distances)] -= 1
        return Counter(dict(zip(span, itertools.accumulate(change), strict=False)))


def narrowest(traffic: Counter[int], near: int, slack: int) -> int:
    """The position within `slack` of `near` at which fewest values pass."""
    places = (each for each in range(near - slack, near + slack + 1) if each in traffic)
    return min(places, key=lambda each: (traffic[each], abs(each - near)), default=near)


def longest_series(flow: Flow, span: range, shortest: int) -> list[int]:
    """Where each block of the longest series in `span` starts, and where the last one ends.

    Empty if no series has `shortest` steps.
    """
    trials: dict[tuple[int, int], list[int]] = {}
    for marks in sorted(_steady_marks(flow.kinds, span), key=_extent, reverse=True):
        if len(trials) == _MOST_TRIALS or 2 * _extent(marks) < shortest:
            break
        # Every phrase of a block suggests the same series, and one trial serves for them all.
        trials.setdefault((len(marks), marks[0] * len(marks) // _extent(marks)), marks)
    marks = []
    for trial in trials.values():
        if _extent(trial) > _extent(marks):
            marks = max(marks, _longest_streak(flow.kinds, trial), key=_extent)
    cuts = _cuts(flow, span, marks) if len(marks) >= _FEWEST_BLOCKS else []
    return cuts if len(cuts) > _FEWEST_BLOCKS and _extent(cuts) >= shortest else []


def _extent(positions: Sequence[int]) -> int:
    return positions[-1] - positions[0] if positions else 0


def _blocks(cuts: Sequence[int]) -> list[range]:
    return [range(start, end) for start, end in itertools.pairwise(cuts)]


def _phrases(kinds: Sequence[Hashable], span: range, length: int) -> Iterator[Hashable]:
    part = kinds[span.start : span.stop]
    return zip(*(part[skipped:] for skipped in range(length)), strict=False)


def _steady_marks(kinds: Sequence[Hashable], span: range) -> Iterator[list[int]]:
    """The positions of one phrase, for as long as it recurs at steady intervals."""
    for length in _PHRASE_LENGTHS:
        positions: dict[Hashable, list[int]] = {}
        for position, phrase in enumerate(_phrases(kinds, span, length), span.start):
            positions.setdefault(phrase, []).append(position)
        for found in positions.values():
            start, last = 0, 0
            for index in range(1, len(found) + 1):
                gap = found[index] - found[index - 1] if index < len(found) else 0
                if gap < _SHORTEST_BLOCK or not last / _STEADY <= gap <= last * _STEADY:
                    if index - start >= _FEWEST_BLOCKS:
                        yield found[start:index]
                    start = index if gap < _SHORTEST_BLOCK else index - 1
                last = gap


def _likeness(kinds: Sequence[Hashable], block: range, neighbour: range) -> float:
    """The share of their phrases that two blocks have in common."""
    one, other = (Counter(_phrases(kinds, each, _COMPARED_PHRASE)) for each in (block, neighbour))
    return (one & other).total() / max(one.total(), other.total(), 1)


def _longest_streak(kinds: Sequence[Hashable], marks: list[int]) -> list[int]:
    """The longest run of `marks` whose intervals are each like the next."""
    streaks = [marks[:2]]
    for index in range(2, len(marks)):
        if _likeness(kinds, *_blocks(marks[index - 2 : index + 1])) >= _ALIKE:
            streaks[-1].append(marks[index])
        else:
            streaks.append(marks[index - 1 : index + 1])
    return max((each for each in streaks if len(each) > 2), key=_extent, default=[])


def _cuts(flow: Flow, span: range, marks: list[int]) -> list[int]:
    """The edges of the blocks, given that each block holds one mark."""
    gaps = [end - start for start, end in itertools.pairwise(marks)]
    period = round(statistics.median(gaps))
    traffic = flow.traffic(span, period)
    marks = [*marks, marks[-1] + gaps[-1]]
    passing = {
        lead: statistics.fmean(traffic[mark - lead] for mark in marks[1:-1])
        for lead in range(min(gaps))
    }
    least = min(passing.values())
    leads = sorted(
        (lead for lead in passing if passing[lead] < least + 0.5), key=passing.__getitem__
    )

    def shifted(lead: int) -> list[int]:
        return [min(max(mark - lead, span.start), span.stop) for mark in marks]

    def ends_alike(cuts: list[int]) -> tuple[float, float]:
        return _likeness(flow.kinds, *_blocks(cuts[:3])), _likeness(flow.kinds, *_blocks(cuts[-3:]))

    # A layer is as narrow between its halves as at its ends. Only the right place makes the first
    # and last blocks like the rest.
    cuts = max(map(shifted, leads[:_MOST_TRIALS]), key=lambda each: sum(ends_alike(each)))
    first, last = ends_alike(cuts)
    slack = min(max(gaps) - min(gaps), min(gaps) // 5)
    cuts[1:-1] = (narrowest(traffic, cut, slack) for cut in cuts[1:-1])
    if first < _ALIKE:
        del cuts[0]
    elif cuts[0] > span.start:
        cuts[0] = narrowest(traffic, cuts[0], slack)
    return cuts[:-1] if last < _ALIKE else [*cuts[:-1], _end(flow, span, cuts[:-1])]


def _end(flow: Flow, span: range, starts: list[int]) -> int:
    """Where the last block ends: no mark says, so it takes the length of the one most like it."""

    def last(model: range) -> range:
        return range(starts[-1], min(starts[-1] + len(model), span.stop))

    models = _blocks(starts)[-_MOST_TRIALS:]
    return last(max(models, key=lambda model: _likeness(flow.kinds, model, last(model)))).stop
