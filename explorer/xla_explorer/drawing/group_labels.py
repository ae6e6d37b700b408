"""What a group's box says. A group with no scope is named for what it holds."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..hlo import Computation, Instruction, Module, Shape
from ..hlo.attributes import unquote
from ..hlo.wording import counted
from .grouping.groups import Group
from .identity_cache import cached_by_identity
from .kinds import dullness, kind_of, telling_first
from .labels import parameter_label, shape_text
from .scene import clip, elide

_TITLE = 22
_MOST = 0.6
_SAMPLE = 60
_LEAST_SHARE_READ = 0.15
_LARGEST_SHARE_OF_PARAMETERS = 0.25
_SEPARATOR = re.compile(r"\.\d+$|\W|__")
_NUMBERED_ONLY = re.compile(r"(?:arg|p|param|parameter|input|constant)[\d_.]*", re.IGNORECASE)
_LIBRARY_CALLS = {
    "dot": re.compile("gemm|matmul|mha|attention|attn", re.IGNORECASE),
    "convolution": re.compile("conv(?!ert)", re.IGNORECASE),
    "tuple": re.compile("sharding|spmd|xla.sdy|transfer", re.IGNORECASE),
}
_WRAPPERS = ("fusion", "call", "async-start")


class GroupLabel(NamedTuple):
    title: str
    size: str
    detail: str
    """A third row, if the title needs one."""
    kind: str
    """The kind of op that the label names, or `other`."""
    tooltip: str


class _Work(NamedTuple):
    """What an instruction mainly does: its own op, or the most telling op that it wraps."""

    name: str
    like: str
    """The opcode that it counts as."""


class GroupLabels:
    """Labels for the groups of one computation."""

    def __init__(self, module: Module, computation: Computation) -> None:
        self._module, self._computation = module, computation

    def label(self, group: Group) -> GroupLabel:
        known = _known_labels(self._module)
        if group not in known:
            known[group] = self._label(group)
        return known[group]

    def _label(self, group: Group) -> GroupLabel:
        instructions = [self._computation[name] for name in group.members]
        counts = Counter(each.opcode for each in instructions)
        listed = [f"{counts[opcode]:,} {opcode}" for opcode in telling_first(counts)]
        contents = [
            ", ".join(filter(None, [counted(len(instructions), "instruction"), group.direction])),
            ", ".join(listed[:6]) + (", …" if listed[6:] else ""),
        ]
        if not group.label:
            return self._stretch_label(group, instructions, contents)
        directed = group.direction and group.direction != group.label
        count = len(instructions)
        size = f"{count:,} {group.direction}" if directed else counted(count, "op")
        tooltip = _lines(group.scope or group.label, *contents)
        return GroupLabel(elide(group.label, 24), size, "", "other", tooltip)

    def _stretch_label(
        self, group: Group, instructions: list[Instruction], contents: list[str]
    ) -> GroupLabel:
        work, doers = self._main_work(instructions)
        largest = max(doers, key=lambda each: math.prod(_largest_array(each.shape).dimensions))
        shape = shape_text(_largest_array(largest.shape), 60)
        main = clip(f"{len(doers):,}× {work.name}", _TITLE)
        weights, source = self._weights_read(group), self._source(instructions)
        blocks, size = group.blocks, counted(len(instructions), "op")
        name, heading = weights or source, f"{group.members[0]} and what follows"
        if len(blocks) == 1:
            name = weights or f"block {blocks[0]}"
            heading = f"Block {blocks[0]} of {group.series_length:,} that are alike"
        elif blocks:
            whole = name if len(blocks) == group.series_length else ""
            name = self._range_of_weights(group) or whole or f"blocks {blocks[0]}…{blocks[-1]}"
            heading = f"{len(blocks):,} blocks that are alike"
            size = f"{len(blocks):,} × {counted(round(len(instructions) / len(blocks)), 'op')}"
        tooltip = _lines(
            heading,
            *contents,
            f"largest {work.name}: {largest.name}, {shape}",
            weights and f"reads the parameters of {weights}",
            source and f"mostly from {source}",
        )
        title, detail = (elide(name, _TITLE), main) if name else (main, elide(shape, _TITLE))
        return GroupLabel(title, size, detail, kind_of(work.like), tooltip)

    def _main_work(self, instructions: list[Instruction]) -> tuple[_Work, list[Instruction]]:
        """The most telling work that they do, and those that do it."""
        doers: dict[_Work, list[Instruction]] = {}
        for each in instructions:
            doers.setdefault(self._work(each), []).append(each)
        main = min(doers, key=lambda work: (dullness(work.like), -len(doers[work])))
        return main, doers[main]

    def _work(self, instruction: Instruction) -> _Work:
        opcode = instruction.opcode
        if opcode == "custom-call":
            target = unquote(instruction.attributes.get("custom_call_target", opcode))
            known = (like for like, pattern in _LIBRARY_CALLS.items() if pattern.search(target))
            return _Work(target.strip("_"), next(known, opcode))
        if opcode in _WRAPPERS:
            for _, callee in instruction.callees:
                if self._module.has_computation(callee):
                    opcode = _main_opcode(self._module.computation(callee))
        plain = opcode.removesuffix("-start")
        return _Work(plain, "tuple" if opcode.endswith("-done") else plain)

    def _weights_read(self, group: Group) -> str:
        """The step of a path, such as `blocks[3]`, that best describes the parameters it reads."""
        steps_of, overall = _parameter_steps(self._computation)
        read = {
            operand: steps_of[operand]
            for name in (group.members if steps_of else ())
            for operand in self._computation[name].operand_names
            if operand in steps_of
        }
        if len(read) < 2 and not group.blocks:
            return ""  # One input says little about a stretch that is cut at random.
        here = Counter(step for steps in read.values() for step in steps)
        fitting = (
            step
            for step, count in here.items()
            if count >= _MOST * len(read)
            and count >= _LEAST_SHARE_READ * overall[step]
            and overall[step] <= max(_LARGEST_SHARE_OF_PARAMETERS * len(steps_of), 1)
        )
        return max(fitting, key=lambda step: here[step] ** 2 / overall[step], default="")

    def _range_of_weights(self, series: Group) -> str:
        """`blocks[0…11]`, if the first block reads `blocks[0]` and the last `blocks[11]`."""
        ends = []
        for index in (0, -1):
            block = series
            while len(block.blocks) > 1 and isinstance(inner := block.children[index], Group):
                block = inner
            ends.append(re.fullmatch(r"(.*?)(\d+)(\]?)", self._weights_read(block)))
        first, last = ends
        if not (first and last and first[1] == last[1] and first[2] != last[2]):
            return ""
        return f"{first[1]}{first[2]}…{last[2]}{last[3]}"

    def _source(self, instructions: list[Instruction]) -> str:
        """The innermost function, or else the file, that made most of them but not everything."""
        places = self._places(instructions, least=0.5)
        return next((each for each in places if each not in self._places_of_most), "")

    @cached_property
    def _places_of_most(self) -> list[str]:
        return self._places(self._computation.instructions, least=0)

    def _places(self, instructions: Sequence[Instruction], least: float) -> list[str]:
        """The functions, innermost first, and then the file that most of them name as their source.

        Each also accounts for the share `least` of them all, those with no source included.
        """
        sample = _sample(instructions)
        stacks = [stack for each in sample if (stack := self._module.source_stack(each))]
        functions: Counter[str] = Counter()
        depth: Counter[str] = Counter()
        for stack in stacks:
            names = [line.function.rpartition(".")[2] for line in reversed(stack)]
            for name, level in dict(zip(names, range(len(names)), strict=True)).items():
                if name.isidentifier() and not name.startswith("__"):
                    functions[name] += 1
                    depth[name] += level
        files = Counter(PurePath(stack[0].file).name for stack in stacks)
        most = max(_MOST * len(stacks), least * len(sample))
        shared = [name for name, count in functions.items() if count >= most]
        shared.sort(key=lambda name: -depth[name] / functions[name])
        return [*shared, *(name for name, count in files.items() if count >= most)]


def _lines(*lines: str) -> str:
    return "\n".join(clip(line, 160) for line in lines if line)


def _sample(instructions: Sequence[Instruction]) -> Sequence[Instruction]:
    """Some of the instructions, spread by the golden ratio so that no period can fool it."""
    if len(instructions) <= _SAMPLE:
        return instructions
    return [instructions[int(n * 0.618034 % 1 * len(instructions))] for n in range(_SAMPLE)]


def _largest_array(shape: Shape) -> Shape:
    return max(shape.leaves(), key=lambda leaf: math.prod(leaf.dimensions), default=shape)


@cached_by_identity
def _known_labels(module: Module) -> WeakKeyDictionary[Group, GroupLabel]:
    """By module, since two modules may share a computation but not what it calls."""
    return WeakKeyDictionary()


def _main_opcode(computation: Computation) -> str:
    opcodes = dict.fromkeys([each.opcode for each in reversed(computation.instructions)])
    return min(opcodes, key=lambda opcode: (opcode in _WRAPPERS, dullness(opcode)))


@cached_by_identity
def _parameter_steps(computation: Computation) -> tuple[dict[str, list[str]], Counter[str]]:
    """The steps of each used parameter's path, and in how many paths each step occurs."""
    steps_of = {}
    for parameter in computation.parameters:
        label = parameter_label(parameter)
        named = parameter.shape.is_array and not _NUMBERED_ONLY.fullmatch(label)
        if named and computation.users[parameter.name]:
            steps_of[parameter.name] = _steps(label)
    return steps_of, Counter(step for steps in steps_of.values() for step in steps)


def _steps(path: str) -> list[str]:
    """`p`, `blocks[3]` and `bias`, of `p.blocks[3].bias` or of XLA's `p__blocks___3___bias__.1`."""
    steps: list[str] = []
    for word in filter(None, (each.strip("_") for each in _SEPARATOR.split(path))):
        if word.isdecimal() and steps:
            steps[-1] += f"[{word}]"
        else:
            steps.append(word)
    return list(dict.fromkeys(steps))
