"""Which scopes belong together by their names, for a level that has too many."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from typing import NamedTuple

from .groups import MAX_CHILDREN, Group

_WORD_END = re.compile(r"[_.\-/]")
_NUMBER = re.compile(r"\d+")
_MOST_FAMILIES_IN_A_SERIES = 14


class Family(NamedTuple):
    label: str
    """Empty for a run of numbered scopes."""
    direction: str
    number: tuple[int, int] = (0, 0)
    """Of a run of numbered scopes: which series it is in, and its place there."""


def families_of(groups: list[Group]) -> dict[Group, Family]:
    return _by_prefix(groups) or _by_tens(groups)


def family_label(family: Family, groups: list[Group]) -> str:
    first, last = min(groups, key=_by_number), max(groups, key=_by_number)
    return family.label or f"{first.label} … {last.label}"


def _by_prefix(groups: list[Group]) -> dict[Group, Family]:
    """`conv2_a` and `conv2_b` belong to `conv2`. Empty if such prefixes tell too little apart."""
    letters = zip(*(group.label for group in groups), strict=False)
    shared = len(list(itertools.takewhile(lambda each: len(set(each)) == 1, letters)))
    family_of = {
        group: Family(
            group.label[:shared] + _WORD_END.split(group.label[shared:])[0], group.direction
        )
        for group in groups
    }
    sizes = Counter(family_of.values())
    useful = len(sizes) <= MAX_CHILDREN // 2 and 3 * max(sizes.values()) < 2 * len(groups)
    return family_of if useful else {}


def _by_number(group: Group) -> tuple[int, str]:
    return len(group.label), group.label


def _by_tens(groups: list[Group]) -> dict[Group, Family]:
    """`layer0` to `layer9` belong together, and so do `layer10` to `layer19`."""
    series: dict[tuple[str, str], list[Group]] = {}
    for group in groups:
        series.setdefault((_NUMBER.sub("", group.label), group.direction), []).append(group)
    family_of = {}
    for number, members in enumerate(series.values()):
        step = 10 * math.ceil(len(members) / (10 * _MOST_FAMILIES_IN_A_SERIES))
        # Counted from the lowest number in both directions, so that their runs correspond.
        ordered = sorted(members, key=_by_number)
        for index, group in enumerate(ordered):
            family_of[group] = Family("", group.direction, (number, index // step))
    return family_of
