"""Nested groups of instructions, so that no level of a large computation has many boxes."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..scopes import Scope

MAX_CHILDREN = 56
_PART_SIZE = 40
_MAX_PARTS = 20
_SMALLEST_GROUP = 3
_SPARSE = 16
_WORD_END = re.compile(r"[_.\-/]")
_NUMBER = re.compile(r"\d+")


@dataclass(eq=False)
class Group:
    """A scope, a run of scopes, or (with no label) a stretch of the instruction order."""

    label: str
    direction: str
    children: list[Group | str]
    scope: str = ""
    id: str = ""
    members: list[str] = field(init=False)
    ops: list[tuple[str, int]] = field(default_factory=list)
    """Its opcodes with their counts, once a label has needed them."""

    def __post_init__(self) -> None:
        self.members = [name for child in self.children for name in _members(child)]

    def descendants(self) -> Iterator[tuple[Group, Group | str]]:
        """Each group and instruction inside, after its parent and paired with it."""
        for child in self.children:
            yield self, child
            if isinstance(child, Group):
                yield from child.descendants()


Child = Group | str
_Family = tuple[str, str, int]
"""A label, if it has one, a direction, and a number that tells it from others."""


def _members(child: Child) -> Sequence[str]:
    return child.members if isinstance(child, Group) else (child,)


def by_scope(
    names: Sequence[str], paths: Mapping[str, tuple[Scope, ...]], outer: tuple[Scope, ...] = ()
) -> list[Child]:
    """`names`, nested by their scopes below `outer`. A level may come out at any length."""
    depth = len(outer)
    inside: dict[Scope | str, list[str]] = {}
    for name in names:
        path = paths[name]
        inside.setdefault(path[depth] if len(path) > depth else name, []).append(name)
    children: list[Child] = []
    for scope, members in inside.items():
        if isinstance(scope, str) or len(members) < (2 if scope.direction else _SMALLEST_GROUP):
            children += members
            continue
        path = (*outer, scope)
        nested = by_scope(members, paths, path)
        direction = "".join(each.direction for each in path)
        if len(members) == len(names) and not (scope.direction and depth):
            children += nested  # A scope around everything tells nothing apart.
        else:
            full = "/".join(each.name for each in path if each.name)
            children.append(Group(scope.name or direction, direction, nested, full))
    return children


def hoist(children: list[Child]) -> list[Child]:
    """Replace the few large groups of a sparse level by their own, which say more."""
    total = sum(len(_members(child)) for child in children)
    while len(groups := [each for each in children if isinstance(each, Group)]) < _SPARSE:
        wrappers = [each for each in groups if _is_wrapper(each, total)]
        if not wrappers:
            break
        largest = max(wrappers, key=lambda group: len(group.members))
        # The two directions of one scope open together, or the picture would be lopsided.
        opening = [each for each in groups if each.scope == largest.scope]
        others = {(each.label, each.direction) for each in groups if each not in opening}
        for group in opening:
            for child in group.children:
                if isinstance(child, Group) and (
                    (child.label, child.direction) in others or len(wrappers) > len(opening)
                ):
                    child.label = f"{group.label.rpartition('/')[2]}/{child.label}"
        children = [
            inner
            for child in children
            for inner in (
                child.children if isinstance(child, Group) and child in opening else [child]
            )
        ]
    return children


def _is_wrapper(group: Group, total: int) -> bool:
    nested = [len(child.members) for child in group.children if isinstance(child, Group)]
    size = len(group.members)
    if size > 0.6 * total:
        return True
    return size >= 0.25 * total and len(nested) > 2 and sum(nested) >= 0.7 * size


def bounded(children: list[Child], position: Mapping[str, int], top: bool = False) -> list[Child]:
    """The same instructions, with at most `MAX_CHILDREN` children at this and every lower level."""
    for child in children:
        if isinstance(child, Group):
            child.children = bounded(child.children, position)
    return _shortened(children, position, top)


def _shortened(children: list[Child], position: Mapping[str, int], top: bool) -> list[Child]:
    def middle(child: Child) -> int:
        members = _members(child)
        return sorted(position[name] for name in members)[len(members) // 2]

    children = sorted(children, key=middle)
    if len(children) <= MAX_CHILDREN:
        return children
    groups = [child for child in children if isinstance(child, Group)]
    loose: list[Child] = [child for child in children if isinstance(child, str)]
    scoped = sum(len(group.members) for group in groups)
    if scoped < len(loose):
        # The scopes say too little to be the structure, but a large one is still worth its name.
        large = [group for group in groups if 12 * len(group.members) > scoped + len(loose)]
        rest = [child for child in children if child not in large]
        return sorted([*large, *_parts(rest, top)], key=middle)
    if len(groups) > MAX_CHILDREN - min(len(loose), 8):
        children = sorted(_families(children, position), key=middle)
        groups = [child for child in children if isinstance(child, Group)]
        loose = [child for child in children if isinstance(child, str)]
    if len(children) > MAX_CHILDREN:
        children = _with_runs_grouped(children)
    if len(children) > MAX_CHILDREN and len(groups) < MAX_CHILDREN - 4:
        room = MAX_CHILDREN - len(groups)
        rest = _parts(loose, top=False)
        children = sorted([*groups, *(rest if len(rest) <= room else [_part(rest)])], key=middle)
    return children if len(children) <= MAX_CHILDREN else _parts(children, top)


def _with_runs_grouped(children: list[Child]) -> list[Child]:
    """Gather the instructions that lie between one scope and the next."""
    result: list[Child] = []
    run: list[Child] = []
    for child in (*children, None):
        if isinstance(child, str):
            run.append(child)
            continue
        result += run if len(run) < _SMALLEST_GROUP else [_part(run)]
        result += [child] if child else []
        run = []
    return result


def _parts(children: list[Child], top: bool) -> list[Child]:
    """Consecutive stretches of about equal size. Stretches of a topological order form no cycle."""
    count = len(children)
    wanted = round(0.7 * math.sqrt(count)) if top else math.ceil(count / _PART_SIZE)
    parts = min(wanted, _MAX_PARTS)
    return [_part(children[count * n // parts : count * (n + 1) // parts]) for n in range(parts)]


def _part(children: list[Child]) -> Group:
    part = Group("", "", children if len(children) <= MAX_CHILDREN else _parts(children, False))
    scopes = [child for child in children if isinstance(child, Group) and child.label]
    if scopes and sum(len(scope.members) for scope in scopes) > 0.8 * len(part.members):
        first, last = scopes[0].label.split(" → ")[0], scopes[-1].label.split(" → ")[-1]
        part.label = first if first == last else f"{first} → {last}"
        if len({scope.direction for scope in scopes}) == 1:
            part.direction = scopes[0].direction
    return part


def _families(children: list[Child], position: Mapping[str, int]) -> list[Child]:
    """Fewer groups: those of like names gather, with the instructions that lie between them."""
    groups = [child for child in children if isinstance(child, Group)]
    family_of = _by_prefix(groups) or _by_tens(groups)
    families: dict[_Family, list[Child]] = {}
    result: list[Child] = []
    between: list[Child] = []
    last = None
    for child in children:
        if isinstance(child, str):
            between.append(child)
            continue
        family = families.setdefault(family_of[child], [])
        (family if family is last else result).extend(between)
        family.append(child)
        last, between = family, []
    if len(families) < 2:
        return children
    for (label, direction, _), family in families.items():
        if not family[1:]:
            result += family
        else:
            members = sorted((each for each in family if isinstance(each, Group)), key=_by_number)
            title = label or f"{members[0].label} … {members[-1].label}"
            result.append(Group(title, direction, _shortened(family, position, top=False)))
    return result + between


def _by_prefix(groups: list[Group]) -> dict[Group, _Family]:
    """`conv2_a` and `conv2_b` belong to `conv2`. Empty if such prefixes tell too little apart."""
    letters = zip(*(group.label for group in groups), strict=False)
    shared = len(list(itertools.takewhile(lambda each: len(set(each)) == 1, letters)))
    family_of = {
        group: (group.label[:shared] + _WORD_END.split(group.label[shared:])[0], group.direction, 0)
        for group in groups
    }
    sizes = Counter(family_of.values())
    useful = len(sizes) <= MAX_CHILDREN // 2 and 3 * max(sizes.values()) < 2 * len(groups)
    return family_of if useful else {}


def _by_number(group: Group) -> tuple[int, str]:
    return len(group.label), group.label


def _by_tens(groups: list[Group]) -> dict[Group, _Family]:
    """`layer0` to `layer9` belong together, and so do `layer10` to `layer19`."""
    series: dict[tuple[str, str], list[Group]] = {}
    for group in groups:
        series.setdefault((_NUMBER.sub("", group.label), group.direction), []).append(group)
    family_of = {}
    for number, members in enumerate(series.values()):
        step = 10 * math.ceil(len(members) / 140)
        # Counted from the lowest number in both directions, so that their runs correspond.
        ordered = sorted(members, key=_by_number)
        for index, group in enumerate(ordered):
            family_of[group] = ("", group.direction, number * len(groups) + index // step)
    return family_of
