"""What a box says about its instruction or group."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from ..hlo import Computation, Instruction, Module, Shape
from ..hlo.attributes import unquote
from ..hlo.wording import counted
from .grouping.groups import Group
from .kinds import dullness, kind_of
from .scene import Span, clip, elide
from .scopes import op_name

_NUMBERING = re.compile(r"[._\d]*(?:\.clone[.\d]*)*")
_TELLING_ATTRIBUTE = {
    "compare": "direction",
    "custom-call": "custom_call_target",
    "fft": "fft_type",
}
_COMMON = ("add", "multiply", "subtract", "convert", "bitcast", "broadcast", "reshape", "copy")
_APPLIES = frozenset({"reduce", "reduce-window", "all-reduce", "reduce-scatter", "scatter", "map"})


def shape_text(shape: Shape, limit: int = 28) -> str:
    """The shape without its layout. A long tuple gives its length."""
    if not shape.is_tuple:
        return elide(str(shape).partition("{")[0], limit)
    if len(shape.tuple_shapes) < limit // 4 and len(text := str(shape.without_layout())) <= limit:
        return clip(text, limit)
    return f"tuple of {len(shape.tuple_shapes):,}"


def instruction_rows(
    module: Module, instruction: Instruction, tag: str, folded: Mapping[str, str]
) -> list[list[Span]]:
    """The opcode with what tells this instruction apart, and then its shape."""
    first = [Span(clip(tag, 12) + " ", "tag")] if tag else []
    second = [Span(shape_text(instruction.shape), "detail")]
    opcode, name = instruction.opcode, instruction.name
    if opcode == "parameter":
        path = op_name(instruction)
        label = re.sub(r"\[\\?'(\w+)\\?'\]", r".\1", path) if "[" in path else name
        second.append(Span(f" arg {clip(instruction.payload, 8)}", "detail"))
        return [[*first, Span(elide(label, 24), "title")], second]
    first.append(Span(elide(opcode, 26), "title"))
    detail = _detail(module, instruction)
    numbered = name.replace("_", "-").startswith(opcode) and _NUMBERING.fullmatch(name, len(opcode))
    if numbered and not tag and opcode not in ("constant", "get-tuple-element"):
        first.append(Span(elide(name[len(opcode) :], 10), "detail"))
    elif not numbered and (tag or (not detail and len(opcode + name) <= 22)):
        first.append(Span(" " + elide(name, 18), "detail"))
    if detail:
        first.append(Span(" " + detail, "note"))
    if constants := _folded_operands(instruction, folded):
        second.append(Span(" " + constants, "note"))
    return [first, second]


def _detail(module: Module, instruction: Instruction) -> str:
    opcode = instruction.opcode
    if opcode == "constant":
        return clip(re.sub(r"\s+", " ", instruction.payload[:200]).replace("{ ", "{"), 20)
    if opcode == "get-tuple-element":
        return f"[{clip(instruction.attributes.get('index', '?'), 8)}]"
    if opcode in _TELLING_ATTRIBUTE:
        return elide(unquote(instruction.attributes.get(_TELLING_ATTRIBUTE[opcode], "")), 22)
    callees = [name for _, name in instruction.callees if module.has_computation(name)]
    if len(callees) != 1:
        return ""
    callee = module.computation(callees[0])
    if opcode == "fusion":
        first, *others = (name for name, _ in _telling_ops(callee.instructions)[:2])
        second = [name for name in others if name not in _COMMON and len(first + name) < 19]
        return clip(", ".join([first, *second]), 20)
    if opcode in _APPLIES and len(callee.instructions) == len(callee.parameters) + 1:
        return elide(callee.root.opcode, 16)
    return elide(callee.name, 18)


def _folded_operands(instruction: Instruction, folded: Mapping[str, str]) -> str:
    """The operands with the folded ones spelled out, as in `(·, 0.5)`."""
    values = [folded.get(name) for name in instruction.operand_names]
    if not any(values):
        return ""
    text = f"({','.join(clip(value, 9) if value else '·' for value in values[:9])})"
    return text if len(text) <= 16 else f"+{sum(map(bool, values))} const"


def _telling_ops(instructions: Iterable[Instruction]) -> list[tuple[str, int]]:
    """Opcodes with their counts: the most telling kind first, and everyday ops last in it."""
    counts = Counter(each.opcode for each in instructions)
    ops = sorted(
        counts.items(),
        key=lambda op: (dullness(op[0]), op[0] in _COMMON, op[0] == "convert", -op[1]),
    )
    return [op for op in ops if kind_of(op[0]) not in ("parameter", "constant")] or ops


def instruction_tooltip(instruction: Instruction, folded: Mapping[str, str]) -> str:
    shape = instruction.shape
    lines = [instruction.name, f"{instruction.opcode}  {shape_text(shape, 90)}"]
    if instruction.opcode == "constant":
        lines.append(instruction.payload)
    if operands := instruction.operand_names:
        lines.append("of " + ", ".join(folded.get(name, name) for name in operands[:12]))
    lines += [f"{key}: {name}" for key, name in instruction.callees[:4]]
    lines.append(op_name(instruction))
    return "\n".join(clip(line, 160) for line in lines if line)


def _ops_in(computation: Computation, group: Group) -> list[tuple[str, int]]:
    group.ops = group.ops or _telling_ops(computation[name] for name in group.members)
    return group.ops


def group_title(computation: Computation, group: Group) -> str:
    """The scope's name, or for a stretch of instructions its most telling op."""
    if group.label:
        return elide(group.label, 24)
    ops = _ops_in(computation, group)
    return clip(f"{ops[0][1]:,}× {ops[0][0]}", 24)


def group_size(group: Group) -> str:
    if group.direction and group.direction != group.label:
        return f"{len(group.members):,} {group.direction}"
    return ("" if group.label else "of ") + counted(len(group.members), "op")


def group_tooltip(computation: Computation, group: Group) -> str:
    ops = _ops_in(computation, group)
    lines = [
        group.scope or group.label or f"{group.members[0]} and what follows",
        ", ".join(filter(None, [counted(len(group.members), "instruction"), group.direction])),
        ", ".join(f"{count:,} {opcode}" for opcode, count in ops[:6]) + (", …" if ops[6:] else ""),
    ]
    return "\n".join(clip(line, 160) for line in lines)
