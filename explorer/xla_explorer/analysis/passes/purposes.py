"""What the common passes are for, in a sentence each."""

from __future__ import annotations

import re

_PURPOSES = {
    "conversion": (
        "Before the first pass, a trip through StableHLO drops dead code and folds simple "
        "constants."
    ),
    "unknown": "The dump does not say which passes made this change.",
    "scheduling": (
        "Fixes the order in which instructions run, which decides how long each buffer lives."
    ),
    "algsimp": (
        "Applies algebraic identities: x * 1 becomes x, and a transpose of a transpose vanishes."
    ),
    "cse": "Finds instructions that compute the same value, and keeps one of them.",
    "dce": "Deletes the instructions and computations that nothing uses.",
    "constant-folding": "Works out, while compiling, whatever depends on constants alone.",
    "call-inliner": "Replaces each call with a copy of the computation that it calls.",
    "flatten-call-graph": (
        "Gives each call its own copy of the callee, so that each can be changed alone."
    ),
    "tuple-simplifier": "Skips a tuple that is built only to be taken apart again.",
    "reshape-mover": "Moves reshapes past element-wise ops, so that they meet and cancel.",
    "transpose-folding": (
        "Lets a dot or convolution read its operand transposed, which saves the copy."
    ),
    "layout-assignment": (
        "Chooses the order of each array's dimensions in memory, and copies where two choices "
        "clash."
    ),
    "layout-normalization": (
        "Reorders dimensions so that every array is row-major, with bitcasts in between."
    ),
    "shape-canonicalizer": (
        "Lets equal shapes share one object inside the compiler. The program is unaffected."
    ),
    "literal-canonicalizer": "Lets equal constants share their storage inside the compiler.",
    "fusion": (
        "Joins producers and consumers into one kernel, so that the values between them never "
        "reach memory."
    ),
    "priority-fusion": (
        "Joins instructions into kernels, starting with those that a cost model says gain most."
    ),
    "multi-output-fusion": (
        "Joins kernels that read the same operands into one with several results."
    ),
    "fusion-merger": (
        "Copies a fusion into its consumers where computing it again is cheaper than storing it."
    ),
    "fusion-wrapper": (
        "Wraps each op that is still alone in a fusion, the only form that the code generator "
        "takes."
    ),
    "dot-library-rewriter": "Hands dots, and some ops around them, to a tuned CPU library.",
    "dot-decomposer": (
        "Brings each dot to one standard form, with reshapes and transposes around it."
    ),
    "dot-merger": "Joins dots that share an operand into one larger dot.",
    "dot-strength-reduction": "Turns a dot with a vector or a scalar into a multiply and a reduce.",
    "batch-dot-simplification": "Drops a dot's batch dimensions of size 1.",
    "gemv-rewriter": "Turns a matrix-vector product into a product of matrices.",
    "cublas-gemm-rewriter": (
        "Turns dots into calls to cuBLAS, taking in a bias or an activation where it can."
    ),
    "triton-gemm-rewriter": (
        "Puts dots and the cheap ops around them into fusions for Triton to compile."
    ),
    "triton-softmax-rewriter": "Puts softmax and similar normalizations into one Triton kernel.",
    "conv-rewriter": "Turns convolutions into calls to cuDNN.",
    "autotuner": "Times several kernels for an op on the device, and keeps the fastest.",
    "copy-insertion": (
        "Adds copies where a buffer would be overwritten while its value is still needed."
    ),
    "cpu-parallel-task-assigner": "Marks large loops to be split across threads.",
    "tree-reduction-rewriter": (
        "Splits a long reduction into stages, for speed and for less rounding error."
    ),
    "reduce-window-rewriter": "Turns a cumulative reduce-window into a tree of short ones.",
    "reshape-decomposer": (
        "Makes each reshape a bitcast, with a copy or transpose where the elements must move."
    ),
    "reduce-decomposer": "Takes any change of layout out of a reduce and makes it a copy.",
    "broadcast-canonicalizer": (
        "Takes any reordering of dimensions out of a broadcast and makes it a transpose."
    ),
    "simplify-while-loops": (
        "Removes loops that run once or never, and the parts of a loop's state that it does not "
        "use."
    ),
    "while-loop-invariant-code-motion": (
        "Moves work that is the same in every iteration out of the loop."
    ),
    "while-loop-constant-sinking": "Moves constants out of a loop's state and into its body.",
    "while-loop-trip-count-annotator": (
        "Notes on each loop how often it runs, where that can be worked out."
    ),
    "small-while-loop-hoisting": "Wraps a cheap loop in a call that is compiled as one kernel.",
    "simplify-conditional": (
        "Removes branches that are never taken, and operands and results that are not used."
    ),
    "conditional-to-select": "Computes both sides of a conditional and selects one result.",
    "conditional-canonicalizer": "Makes every conditional take and return tuples.",
    "simplify-sorts": "Drops the operands of a sort whose sorted form nobody uses.",
    "gather-simplifier": "Brings each gather to one standard form.",
    "scatter-simplifier": "Brings each scatter to one standard form.",
    "batched-gather-scatter-normalizer": (
        "Turns the batch dimensions of a gather or scatter into ordinary indices."
    ),
    "dynamic-index-splitter": "Gives dynamic slices one scalar start for each dimension.",
    "dynamic-dimension-simplifier": (
        "Simplifies the small reshapes and concatenations that compute sizes."
    ),
    "dynamic-padder": "Pads arrays of dynamic size to their bounds, and masks the padding.",
    "zero-sized-hlo-elimination": "Replaces arrays that have no elements with constants.",
    "map-inline": "Replaces a map of one op with that op.",
    "operand-upcaster": (
        "Converts a dot's or convolution's operands to the wider type of its result."
    ),
    "simplify-fp-conversions": "Shortens chains of conversions between floating-point types.",
    "convolution-canonicalization": (
        "Transposes a convolution's arrays into the order that the CPU's library expects."
    ),
    "convolution-group-converter": "Turns a grouped convolution into an ordinary one.",
    "topk-rewriter": "Recognises a sort followed by a slice, and calls a top-k routine for it.",
    "sharding-propagation": "Spreads the given shardings to the instructions that have none.",
    "shardy-xla": (
        "Runs Shardy, which spreads the given shardings to the instructions that have none."
    ),
    "spmd-partitioning": (
        "Rewrites the program for one device's tiles, with collectives where tiles must meet."
    ),
    "sharding-remover": "Removes sharding annotations, which mean nothing on one device.",
    "rematerialization": (
        "Computes values again, in place of keeping them, until the program fits in memory."
    ),
    "latency-hiding-scheduler": (
        "Reorders instructions so that communication overlaps with computation."
    ),
    "cse-barrier-expander": "Removes optimization barriers, now that they have done their work.",
    "propagate-call-metadata": "Passes the scope of a call or loop on to the instructions in it.",
    "rename-fusions": "Names each fusion after the ops in it.",
    "sanitize-constant-names": (
        "Gives constants names that are legal as symbols in the generated code."
    ),
    "sub-byte-size-setter": "Notes in the layouts that types narrower than a byte are packed.",
}
_FAMILIES = {
    r"float-normalization-(.+)": (
        "Computes in a wider type wherever the device has no {} arithmetic."
    ),
    r"(.+)-expander": "Rewrites {} ops as simpler ops that the device has code for.",
    r"(.+)-decomposer": "Breaks {} ops into simpler ones.",
    r"(?:cpu-|gpu-)?(.+)-combiner": (
        "Joins several {} ops into one, so that the latency is paid once."
    ),
}


def purpose(name: str) -> str:
    """A sentence, or nothing for a pass that we do not know."""
    name = name.replace("_", "-").lower()
    if name in _PURPOSES:
        return _PURPOSES[name]
    for pattern, sentence in _FAMILIES.items():
        if found := re.fullmatch(pattern, name):
            return sentence.format(found[1])
    return ""
