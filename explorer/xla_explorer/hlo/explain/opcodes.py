"""What each opcode does."""

from __future__ import annotations

_OF_EACH_ELEMENT = {
    "abs": "absolute value",
    "acos": "inverse cosine",
    "acosh": "inverse hyperbolic cosine",
    "asin": "inverse sine",
    "asinh": "inverse hyperbolic sine",
    "atan": "inverse tangent",
    "atanh": "inverse hyperbolic tangent",
    "cbrt": "cube root",
    "cosh": "hyperbolic cosine",
    "cosine": "cosine",
    "erf": "error function",
    "imag": "imaginary part",
    "log": "natural logarithm",
    "log2": "base-2 logarithm",
    "real": "real part",
    "sine": "sine",
    "sinh": "hyperbolic sine",
    "sqrt": "square root",
    "tan": "tangent",
    "tanh": "hyperbolic tangent",
}
_IN_THE_BACKGROUND = {
    "all-gather": "an all-gather",
    "all-reduce": "an all-reduce",
    "collective-permute": "a collective-permute",
    "copy": "a copy, often between memory spaces",
}
SUMMARIES = {
    **{key: f"Takes the {what} of each element." for key, what in _OF_EACH_ELEMENT.items()},
    **{
        f"{key}-start": f"Starts {what}, and lets other work go on until the matching {key}-done."
        for key, what in _IN_THE_BACKGROUND.items()
    },
    **{
        f"{key}-done": f"Waits for a {key}-start, and gives its result."
        for key in _IN_THE_BACKGROUND
    },
    "add": "Adds element by element.",
    "add-dependency": "Passes its first operand on, but only once the second is ready.",
    "after-all": "Makes a token that is ready once all the given tokens are. Tokens order effects.",
    "all-gather": "Joins the pieces that the devices of a group hold, and gives each the whole.",
    "all-reduce": "Combines the values of all devices in a group, and gives each the result.",
    "all-to-all": "Each device splits its data, sends each other a piece and joins what it gets.",
    "and": "Logical or bitwise AND, element by element.",
    "async-done": "Waits for an op that runs in the background, and gives its result.",
    "async-start": "Starts an op in the background, so that other work can overlap with it.",
    "async-update": "Hands on the state of an op that runs in the background.",
    "atan2": "The angle of the point (x, y), element by element. The first operand is y.",
    "batch-norm-grad": "The gradients of batch normalization for its input, scale and offset.",
    "batch-norm-inference": "Normalizes each feature by a given mean and variance.",
    "batch-norm-training": "Normalizes each feature over the batch, and gives its statistics.",
    "bitcast": "Views the same memory under another shape or layout. No data moves, so it is free.",
    "bitcast-convert": "Reads each element's bits as another type, without converting the value.",
    "broadcast": "Repeats an array along new dimensions.",
    "call": "Runs another computation on the operands.",
    "ceil": "Rounds each element up to a whole number.",
    "cholesky": "Factors each positive definite matrix into a triangular one times its adjoint.",
    "clamp": "Limits the middle operand's elements to between the first operand and the last.",
    "collective-broadcast": "Sends the value of each group's first device to the others.",
    "collective-permute": "Sends each source device's value to its target. The others get zeros.",
    "collective-reduce": "Combines the values of all devices in a group on one of them.",
    "compare": "Compares element by element, giving true or false.",
    "complex": "Makes complex numbers from real and imaginary parts.",
    "concatenate": "Joins arrays end to end along one dimension.",
    "conditional": "Runs just one of its branches. The first operand chooses which.",
    "constant": "A value that is fixed in the program.",
    "convert": "Converts each element to another type.",
    "convolution": "Slides a kernel over the input, and sums the products at each position.",
    "copy": "Copies a value to a new buffer, to change its layout or to save it from a write.",
    "count-leading-zeros": "Counts the zero bits above the highest one bit of each element.",
    "custom-call": "Calls code outside HLO by name, or leaves a mark for the compiler.",
    "divide": "Divides element by element. Integers round towards zero.",
    "domain": "Marks the border between regions with different shardings. The value is unchanged.",
    "dot": "Multiplies two arrays and sums over the contracted dimensions: a matrix product.",
    "dynamic-reshape": "Reshapes an array to sizes that are known only at run time.",
    "dynamic-slice": "Cuts out a block at a position given at run time, moved if need be to fit.",
    "dynamic-update-slice": "Overwrites a block at a position given at run time, moved to fit.",
    "exponential": "Raises e to the power of each element.",
    "exponential-minus-one": "Computes exp(x) − 1 for each element, accurately even near zero.",
    "exp2": "Raises 2 to the power of each element.",
    "fft": "A fast Fourier transform over the last dimensions.",
    "floor": "Rounds each element down to a whole number.",
    "fma": "Computes a × b + c for each element, rounding only once.",
    "fusion": "Several ops compiled as one kernel, so that values between them need no buffers.",
    "gather": "Collects slices of an array from the positions that a second array lists.",
    "get-dimension-size": "The size of one dimension at run time.",
    "get-tuple-element": "Takes one element out of a tuple. No data moves.",
    "infeed": "Reads a value from a queue that the host fills.",
    "iota": "Counts 0, 1, 2, … along one dimension.",
    "is-finite": "Tells for each element whether it is neither infinite nor NaN.",
    "log-plus-one": "Computes log(1 + x) for each element, accurately even near zero.",
    "logistic": "Computes the sigmoid, 1 / (1 + exp(−x)), of each element.",
    "map": "Applies a scalar computation at each position of its operands.",
    "maximum": "Takes the larger of each pair of elements.",
    "minimum": "Takes the smaller of each pair of elements.",
    "mulhi": "Multiplies integers element by element, and keeps the upper half of each product.",
    "multiply": "Multiplies element by element.",
    "negate": "Changes the sign of each element.",
    "not": "Logical or bitwise NOT of each element.",
    "opt-barrier": "Passes its operand on, and keeps the compiler from moving work across.",
    "or": "Logical or bitwise OR, element by element.",
    "outfeed": "Writes a value to a queue that the host empties.",
    "pad": "Adds a padding value around, and perhaps between, the elements.",
    "parameter": "An input of the computation.",
    "partition-id": "The number of the partition that is running the program.",
    "popcnt": "Counts the one bits of each element.",
    "power": "Raises the first operand to the power of the second, element by element.",
    "ragged-all-to-all": "An all-to-all whose pieces have sizes that are given at run time.",
    "ragged-dot": "A matrix product done in groups, whose sizes are given at run time.",
    "recv": "Starts to receive a value over a channel.",
    "recv-done": "Waits for a recv, and gives the value that arrived.",
    "reduce": "Combines the elements along some dimensions into one, as a sum or a maximum does.",
    "reduce-precision": "Rounds each element as a narrower float type would, and keeps its type.",
    "reduce-scatter": "Combines the values of all devices in a group, and gives each one piece.",
    "reduce-window": "Slides a window over an array and combines what it covers, as pooling does.",
    "remainder": "The remainder of division, element by element. It has the dividend's sign.",
    "replica-id": "The number of the replica that is running the program.",
    "reshape": "Gives the same elements, in row-major order, other dimensions.",
    "reverse": "Flips an array along some dimensions.",
    "rng": "Draws random numbers from a generator whose state is hidden.",
    "rng-bit-generator": "Makes random bits from a state, and gives the next state with them.",
    "rng-get-and-update-state": "Reads the hidden random state, and advances it.",
    "round-nearest-afz": "Rounds each element to the nearest whole number, halves away from zero.",
    "round-nearest-even": "Rounds each element to the nearest whole number, halves to even.",
    "rsqrt": "Computes 1 / √x for each element.",
    "scaled-dot": "A dot whose operands are first multiplied, block by block, by scale factors.",
    "scan": "Steps along one dimension, carrying a state from each slice to the next.",
    "scatter": "Combines updates into an array at the positions that an index array lists.",
    "select": "Takes each element from the second operand where the first is true, else the third.",
    "select-and-scatter": "Sends a value to one element of each window: max pooling's gradient.",
    "send": "Starts to send a value over a channel.",
    "send-done": "Waits until a send has finished.",
    "set-dimension-size": "Says how much of one dimension is in use at run time.",
    "shift-left": "Shifts each element's bits to the left.",
    "shift-right-arithmetic": "Shifts each element's bits to the right, repeating the sign bit.",
    "shift-right-logical": "Shifts each element's bits to the right, filling with zeros.",
    "shuffle": "Rearranges the elements of an array.",
    "sign": "Gives −1, 0 or 1 for each element, by its sign.",
    "slice": "Cuts out a block at a fixed position.",
    "sort": "Sorts along one dimension. Several operands are all put in the same order.",
    "stochastic-convert": "Converts to a narrower type, rounding up or down by given random bits.",
    "subtract": "Subtracts element by element.",
    "topk": "Finds the k largest or smallest elements of the last dimension, and their indices.",
    "transpose": "Puts the dimensions in another order.",
    "triangular-solve": "Solves linear equations whose matrix is triangular.",
    "tuple": "Bundles its operands into one value. No data moves.",
    "while": "Runs a body on a state again and again, for as long as a condition holds.",
    "xor": "Logical or bitwise exclusive OR, element by element.",
}

_RETIRED = {
    "cross-replica-sum": "all-reduce",
    "tuple-select": "select",
    **dict.fromkeys(("equal-to", "not-equal-to", "less-than", "greater-than"), "compare"),
    **dict.fromkeys(("less-than-or-equal-to", "greater-than-or-equal-to"), "compare"),
}
_MLIR_NAMES = {
    "broadcast_in_dim": "broadcast",
    "case": "conditional",
    "composite": "call",
    "create_token": "after-all",
    "dot_general": "dot",
    "dynamic_conv": "convolution",
    "if": "conditional",
    "optimization_barrier": "opt-barrier",
    "real_dynamic_slice": "slice",
    "top_k": "topk",
    "torch_index_select": "gather",
}
_MLIR_ONLY = {
    "uniform_quantize": "Turns each element into a scaled integer.",
    "uniform_dequantize": "Turns each scaled integer back into a float.",
    "einsum": "Multiplies and sums arrays as an index formula says.",
}


def summary_of(opcode: str, *, is_mlir: bool = False) -> str:
    if is_mlir:
        return _mlir_summary(opcode)
    if opcode in _RETIRED:
        return f"An old op that {_RETIRED[opcode]} has replaced. {SUMMARIES[_RETIRED[opcode]]}"
    stem, _, phase = opcode.rpartition("-")
    if opcode not in SUMMARIES and stem in SUMMARIES and f"async-{phase}" in SUMMARIES:
        return f"{SUMMARIES[f'async-{phase}']} Here that is {stem}. {SUMMARIES[stem]}"
    return SUMMARIES.get(opcode, "An op that xla-explorer does not know. It is shown as written.")


def _mlir_summary(opcode: str) -> str:
    def known(name: str) -> str | None:
        return _MLIR_ONLY.get(name) or SUMMARIES.get(_MLIR_NAMES.get(name, name.replace("_", "-")))

    name = opcode.removeprefix("chlo.").removeprefix("broadcast_" * opcode.startswith("chlo."))
    if name == "real_dynamic_slice":
        return "Cuts out a block whose start, limit and strides are given at run time."
    if summary := known(name):
        return summary
    if summary := known(name.removeprefix("dynamic_")):
        return f"{summary} Its sizes are given at run time."
    return "An MLIR op that is shown as written."
