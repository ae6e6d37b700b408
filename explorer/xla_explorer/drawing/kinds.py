"""The kinds of op, and a colour for each. `widgets/theme.css` has the same colours."""

from __future__ import annotations

import functools
from collections.abc import Mapping

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = {
    "parameter": "#6b7785",
    "constant": "#a3a9b0",
    "elementwise": "#56b4e9",
    "contraction": "#d55e00",
    "reduction": "#009e73",
    "movement": "#d4c21a",
    "control": "#cc79a7",
    "fusion": "#0072b2",
    "communication": "#e69f00",
    "other": "#8c939c",
}

_OPCODES = {
    "parameter": "parameter",
    "constant": "constant iota",
    "elementwise": """abs acos acosh add and asin asinh atan2 atanh bitcast-convert cbrt ceil clamp
        compare complex convert cosh cosine count-leading-zeros divide erf exp2 exponential
        exponential-minus-one floor fma imag is-finite log log2 log-plus-one logistic map maximum
        minimum mulhi multiply negate not or popcnt power real reduce-precision remainder
        round-nearest-afz round-nearest-even rsqrt select shift-left shift-right-arithmetic
        shift-right-logical sign sine sinh sqrt stochastic-convert subtract tan tanh xor""",
    "contraction": """cholesky convolution dot dot-general fft ragged-dot scaled-dot
        triangular-solve""",
    "reduction": """batch-norm-grad batch-norm-inference batch-norm-training reduce reduce-window
        scan select-and-scatter sort topk""",
    "movement": """bitcast broadcast broadcast-in-dim concatenate copy dynamic-broadcast-in-dim
        dynamic-reshape dynamic-slice dynamic-update-slice gather pad reshape reverse scatter slice
        transpose""",
    "control": "async call case composite conditional custom-call if while",
    "fusion": "fusion",
    "communication": """all-gather all-reduce all-to-all collective-broadcast collective-permute
        collective-reduce cross-replica-sum infeed outfeed partition-id ragged-all-to-all recv
        reduce-scatter replica-id send""",
}
_KINDS = {opcode: kind for kind, opcodes in _OPCODES.items() for opcode in opcodes.split()}
_TELLING_FIRST = (
    "contraction",
    "communication",
    "control",
    "reduction",
    "fusion",
    "elementwise",
    "movement",
    "other",
    "constant",
    "parameter",
)

COMMON = ("add", "multiply", "subtract", "convert", "bitcast", "broadcast", "reshape", "copy")
# Within a kind, the higher the number, the less an op says.
_EVERYDAY = {"divide": 1, "compare": 1, "select": 1} | dict.fromkeys(COMMON, 2) | {"convert": 3}
COMMUTATIVE = frozenset({"add", "multiply", "maximum", "minimum", "and", "or", "xor", "after-all"})


@functools.lru_cache(maxsize=1024)
def kind_of(opcode: str) -> str:
    """The kind of an HLO or StableHLO opcode; `other` if we do not know it."""
    if opcode in _KINDS:
        return _KINDS[opcode]
    plain = opcode.rpartition(".")[2].replace("_", "-")
    stem = plain.removesuffix("-start").removesuffix("-update").removesuffix("-done")
    return _KINDS.get(plain) or _KINDS.get(stem, "other")


@functools.lru_cache(maxsize=1024)
def dullness(opcode: str) -> tuple[int, int]:
    """A sort key that puts first the ops that say most about a piece of a program."""
    kind = "other" if opcode in ("partition-id", "replica-id") else kind_of(opcode)
    return _TELLING_FIRST.index(kind), _EVERYDAY.get(opcode, 0)


def telling_first(counts: Mapping[str, int]) -> list[str]:
    """Opcodes, the most telling first. Parameters and constants are left out if others remain."""
    opcodes = sorted(counts, key=lambda opcode: (dullness(opcode), -counts[opcode]))
    return [each for each in opcodes if kind_of(each) not in ("parameter", "constant")] or opcodes
