"""A loop as one program that also notes in which iterations non-finite values appear.

Going round a long loop from Python would take hours. This runs at close to XLA's own speed, and
tells the runner which few iterations are worth a closer look.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...hlo import Module, Shape
from .places import CONTROL, callees_of, numbers
from .plan import Op, Plan
from .probes import HELPERS, SIGNS, Probes, probed
from .writer import PREFIX, Term, Writer, Written, write_module

COUNTER = Shape("s64", ())
_PRED = Shape("pred", ())


def write_monitor(module: Module, plan_of: Callable[[str], Plan], loop: Op) -> Written:
    """A program from (state..., iteration, stop, first, latest, previous) to the same.

    It goes round until the loop ends or `iteration` is `stop`. The last three are tables of
    s64, with a row for each of `SIGNS` and a column for each array that is probed: the first
    iteration that showed the sign (or -1), the latest that did when the one before had not, and 1
    where the previous iteration did.
    """
    return _Monitor(module, plan_of).write(loop)


class _Monitor:
    def __init__(self, module: Module, plan_of: Callable[[str], Plan]) -> None:
        self._module, self._plan_of = module, plan_of
        self._callees: set[str] = set()
        self._helpers = list(HELPERS)

    def write(self, loop: Op) -> Written:
        condition, body = map(self._plan_of, callees_of(loop.instruction))
        table = Shape("s64", (len(SIGNS), self._width(condition) + self._width(body) + 1))
        shapes = [*(body.shapes[n] for n in body.inputs), COUNTER, COUNTER, table, table, table]
        flags = table.with_element_type("pred")

        w, (*state, iteration, stop, _, _, _) = self._open(shapes)
        before_stop = w.add("compare", _PRED, [iteration, stop], "direction=LT")
        goes_on = w.add("and", _PRED, [self._inline(w, condition, state)[0], before_stop])
        test = self._close(w, goes_on)

        w, (*state, iteration, stop, first, latest, previous) = self._open(shapes)
        state, codes = self._iteration(w, condition, body, state)
        codes_table = table.with_element_type("s32")
        rows = w.add("broadcast", codes_table, [codes], "dimensions={1}")
        bit = w.add("iota", codes_table, rest="iota_dimension=0")
        shifted = w.add("convert", table, [w.add("shift-right-logical", codes_table, [rows, bit])])
        present = w.add("and", table, [shifted, w.filled(table, "1")])
        rises = w.add("compare", flags, [present, previous], "direction=GT")
        unseen = w.add("compare", flags, [first, w.filled(table, "0")], "direction=LT")
        now = w.spread(iteration, table.dimensions)
        first = w.add("select", table, [w.add("and", flags, [rises, unseen]), now, first])
        latest = w.add("select", table, [rises, now, latest])
        iteration = w.add("add", COUNTER, [iteration, w.filled(COUNTER, "1")])
        step = self._close(w, w.pack([*state, iteration, stop, first, latest, present]))

        w = Writer(self._callees)
        start = w.pack([w.parameter(shape) for shape in shapes])
        end = w.add("while", start.shape, [start], f"condition={test}, body={step}")
        return write_module(self._module, self._callees, self._helpers, w, w.unpack(end))

    def _open(self, shapes: Sequence[Shape]) -> tuple[Writer, list[Term]]:
        w = Writer(self._callees)
        return w, w.unpack(w.parameter(Shape.tuple_of(shapes)))

    def _close(self, w: Writer, root: Term) -> str:
        name = f"%{PREFIX}.{len(self._helpers)}"
        self._helpers.append(w.text(name, root))
        return name

    def _inner_width(self, op: Op) -> int:
        """The codes that a loop or a conditional returns. One is spare, so that none is empty."""
        return 1 + sum(self._width(self._plan_of(name)) for name in callees_of(op.instruction))

    def _width(self, plan: Plan) -> int:
        inner = (op for op in plan.ops if op.instruction.opcode in CONTROL)
        own = sum(len(probed(self._module, plan, op)) for op in plan.ops)
        return own + sum(map(self._inner_width, inner))

    def _inline(
        self, w: Writer, plan: Plan, inputs: list[Term], codes: list[Term] | None = None
    ) -> list[Term]:
        """Write the plan's ops, append their codes to any `codes`, and return its results."""
        terms = dict(zip(plan.inputs, inputs, strict=True))
        probes = Probes(self._module, plan, w, terms)
        for op in plan.constants:
            w.op(op, terms)
        for op in plan.ops:
            if codes is None or op.instruction.opcode not in CONTROL:
                w.op(op, terms)
            else:
                write = self._loop if op.instruction.opcode == "while" else self._branches
                *results, inner = write(w, op, terms)
                terms.update(zip(op.outputs, results, strict=True))
                codes.append(inner)
            if codes is not None:
                codes += probes.codes(op)
        return [terms[number] for number in plan.outputs]

    def _iteration(
        self, w: Writer, condition: Plan, body: Plan, state: list[Term]
    ) -> tuple[list[Term], Term]:
        codes = [_no_codes(w, 1)]
        self._inline(w, condition, state, codes)
        return self._inline(w, body, state, codes), _joined(w, codes)

    def _loop(self, outer: Writer, op: Op, terms: dict[int, Term]) -> list[Term]:
        """An inner loop's results, followed by the codes of all its iterations together."""
        condition, body = map(self._plan_of, callees_of(op.instruction))
        start = outer.pack(
            [*(terms[n] for n in op.inputs), _no_codes(outer, self._inner_width(op))]
        )
        w, (*state, _) = self._open(start.shape.tuple_shapes)
        test = self._close(w, self._inline(w, condition, state)[0])
        w, (*state, so_far) = self._open(start.shape.tuple_shapes)
        state, codes = self._iteration(w, condition, body, state)
        step = self._close(w, w.pack([*state, w.add("or", codes.shape, [so_far, codes])]))
        end = outer.add("while", start.shape, [start], f"condition={test}, body={step}")
        *state, so_far = outer.unpack(end)
        # The test that ends the loop belongs to no iteration, and a NaN is often why it fails.
        last = [_no_codes(outer, 1)]
        self._inline(outer, condition, state, last)
        if width := self._width(body):
            last.append(_no_codes(outer, width))
        return [*state, outer.add("or", so_far.shape, [so_far, _joined(outer, last)])]

    def _branches(self, outer: Writer, op: Op, terms: dict[int, Term]) -> list[Term]:
        """A conditional's results, followed by codes with a part for each branch."""
        plans = [self._plan_of(name) for name in callees_of(op.instruction)]
        widths = [self._width(plan) for plan in plans]
        operands = [outer.pack([terms[n] for n in numbers(tree)]) for tree in op.operands[1:]]
        names = []
        for index, (plan, operand) in enumerate(zip(plans, operands, strict=True)):
            w, inputs = self._open(operand.shape.tuple_shapes)
            codes = [_no_codes(w, 1 + sum(widths[:index]))]
            results = self._inline(w, plan, inputs, codes)
            if after := sum(widths[index + 1 :]):
                codes.append(_no_codes(w, after))
            root = w.pack([*results, _joined(w, codes)])
            names.append(self._close(w, root))
        choice = terms[op.inputs[0]]
        rest = f"branch_computations={{{', '.join(names)}}}"
        if choice.shape.kind == "pred":
            rest = f"true_computation={names[0]}, false_computation={names[1]}"
        return outer.unpack(outer.add("conditional", root.shape, [choice, *operands], rest))


def _no_codes(w: Writer, count: int) -> Term:
    return w.filled(Shape("s32", (count,)), "0")


def _joined(w: Writer, codes: list[Term]) -> Term:
    shape = Shape("s32", (sum(each.shape.size for each in codes),))
    return w.add("concatenate", shape, codes, "dimensions={0}")
