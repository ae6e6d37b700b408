"""The Add tab: the op palette, and forms that say what a request would give before it is made."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

from ...builder import ComputationDataHandle, UserComputation, forms
from ...errors import Code, ExplorerError, ShapeError
from ...hlo import Module
from ..inputs import notebook_variables
from ..panel import Json, Panel, action
from ..subjects import tell_apart

_STARTER = "starter"
"""The key of a callee that is made for the request. An unusual one has its name after a space."""
_PICK = "Click the operands in the graph."
_MOST_CHOICES = 300
_CALLEE_KINDS = ("callee", "callees")


@dataclass(frozen=True)
class _Form:
    """A form's contents, as `builder.forms` takes them."""

    operands: list[ComputationDataHandle]
    fields: list[forms.Field]
    texts: dict[str, str]
    callees: dict[str, Any]
    starters: dict[str, Any]
    is_complete: bool
    """Whether every operand has been chosen, or has a field that stands in for it."""


class AddPanel(Panel):
    id = "add"
    title = "Add"
    place = "side"
    order = 0

    def available(self) -> bool:
        return self.bench.history is not None

    def data(self) -> Json:
        history = self.bench.require_history()
        # The view asks for a new preview whenever any of this changes.
        return {
            "computation": self.bench.lineage,
            "version": history.version,
            "newest": history.newest,
        }

    @action
    def palette(self, known: int = 0) -> list[Json] | None:
        """The ops, unless the view has them all. The user may define more at any time."""
        ops = forms.palette()
        return None if len(ops) == known else [dataclasses.asdict(op) for op in ops]

    @action
    def handle_of(self, name: str) -> int:
        lowering, computation = self.bench.lowering, self.bench.computation_shown
        if lowering is None or computation is not lowering.module.entry:
            raise ExplorerError(
                f"Operands come from {self.bench.title} itself. Go back to it first."
            )
        return lowering.handle_of[computation.name, name]

    @action
    def preview(self, op: str, operands: list[int | None], values: Json) -> Json:
        history = self.bench.require_history()
        form = self._read(op, operands, values)
        reply: Json = {
            "handles": self._handles(operands),
            "fields": [self._field(each, form) for each in form.fields],
            "picked": self._nodes(operands),
            "forks": history.in_the_past
            and f"{history.title} is not the newest version, so building on it makes a fork.",
        }
        if not form.is_complete:
            return reply | {"hint": _PICK}
        try:
            shape = forms.preview(self._target(), op, form.operands, form.texts, form.callees)
        except ShapeError as error:
            if not operands and self._info(op).example:  # A form that has only just been opened.
                return reply | {"hint": _PICK}
            blamed = {"attribute": error.attribute, "nodes": self._nodes(list(error.operands))}
            return reply | {"error": {"message": str(error), **blamed}}
        except ExplorerError as error:
            return reply | {"error": {"message": str(error)}}
        return reply | {"shape": str(shape)}

    @action
    def commit(self, op: str, operands: list[int | None], values: Json) -> int:
        form, target = self._read(op, operands, values), self._target()
        if not form.is_complete:
            raise ExplorerError("Choose the operands first.")
        handle = forms.commit(target, op, form.operands, form.texts, form.callees)
        self._follow(target, int(handle))
        for callee in handle.request.callees:
            if not isinstance(callee, Module):
                self.bench.remember(callee.computation)
        return int(handle)

    @action
    def example(self, op: str) -> Json:
        """Add parameters that suit the op, to be its operands."""
        target = self._target()
        handles = []
        for shape in self._info(op).example:
            texts = {field.name: field.default for field in forms.fields(target, "parameter", [])}
            handles.append(forms.commit(target, "parameter", [], texts | {"shape": shape}))
        if handles:
            self._follow(target, int(handles[-1]))
        return {"operands": [int(each) for each in handles]}

    def _info(self, op: str) -> forms.OpInfo:
        for each in forms.palette():
            if each.name == op:
                return each
        raise ExplorerError(f"There is no op named {op!r}.", Code.NOT_FOUND)

    def _target(self) -> UserComputation:
        history = self.bench.require_history()
        return (
            history.computation.fork(history.version)
            if history.in_the_past
            else history.computation
        )

    def _follow(self, target: UserComputation, number: int) -> None:
        bench, history = self.bench, self.bench.require_history()
        if target is history.computation:
            history.version = None
            bench.catch_up()
        else:
            bench.build(target, continued=True)
            bench.select_handle(number)
            bench.say(f"#{number} is in a fork of {history.title}. The original is untouched.")

    def _read(self, op: str, numbers: list[int | None], values: Json) -> _Form:
        history = self.bench.require_history()
        operands = [history.handle(number) for number in numbers if number]
        typed = {name: text for name, text in values.items() if isinstance(text, str)}
        fields = forms.fields(self._target(), op, operands, typed)
        variants = {name: key.removeprefix(f"{_STARTER} ") for name, key in typed.items()}
        starters = forms.starter_callees(op, operands, variants)
        callees = self._chosen_callees(fields, values, starters)
        initial = forms.initial_field(op, operands, callees)
        if initial:
            # It goes under the reducer, which it follows.
            after = max(n for n, each in enumerate(fields) if each.kind == "callee")
            fields.insert(after + 1, initial)
        texts = {
            each.name: typed.get(each.name, each.default)
            for each in fields
            if each.kind not in _CALLEE_KINDS and (each.name in typed or not each.advanced)
        }
        # None is an empty slot, and 0 one whose node was clicked but has not been looked up yet.
        is_complete = all(numbers[: len(operands)] if initial and 0 not in numbers else numbers)
        return _Form(operands, fields, texts, callees, starters, is_complete)

    def _chosen_callees(self, fields: list[forms.Field], values: Json, starters: Json) -> Json:
        known = self._callees()

        def callee(key: str, starter: Any) -> Any:
            if key.startswith(_STARTER):
                return starter
            return known[key][1] if key in known else None

        callees = {}
        for field in fields:
            value, starter = values.get(field.name), starters.get(field.name)
            if field.kind == "callee":
                callees[field.name] = callee(value or _STARTER, starter)
            elif field.kind == "callees":
                pool, keys = starter or [None], value or [_STARTER] * len(starter or ())
                chosen = [callee(key, pool[index % len(pool)]) for index, key in enumerate(keys)]
                callees[field.name] = [each for each in chosen if each is not None] or None
        return {name: value for name, value in callees.items() if value is not None}

    def _callees(self) -> dict[str, tuple[str, UserComputation | Module]]:
        """What can be called, by key: computations made here, and the notebook's."""
        own = self.bench.require_history().computation
        variables = [
            (name, value) for name, value in list(notebook_variables().items()) if name[:1] != "_"
        ]
        in_notebook = [value for _, value in variables if isinstance(value, UserComputation)]
        computations = list(dict.fromkeys([*self.bench.computations, *in_notebook]))
        found: dict[str, tuple[str, UserComputation | Module]] = {
            str(id(each)): (f"{label}:v{each.version}", each)
            for each, label in zip(computations, tell_apart(computations), strict=True)
            if each is not own and each.version
        }
        modules = ((name, value) for name, value in variables if isinstance(value, Module))
        return found | {str(id(module)): (f"{name} (module)", module) for name, module in modules}

    def _field(self, field: forms.Field, form: _Form) -> Json:
        shown = dataclasses.asdict(field)
        if field.kind not in _CALLEE_KINDS:
            return shown | {"choices": [[each, each or "(automatic)"] for each in field.choices]}
        starter = form.starters.get(field.name)
        new = [
            [f"{_STARTER} {name}" if place else _STARTER, f"a new one: {name}"]
            for place, name in enumerate(field.choices if starter else ())
        ]
        known = [[key, label] for key, (label, _) in self._callees().items()]
        shown["choices"] = (new or [[_STARTER, "(none)"]]) + known
        shown["default"] = [_STARTER] * len(starter or [0]) if field.kind == "callees" else _STARTER
        return shown

    def _handles(self, chosen: list[int | None]) -> list[tuple[int, str]]:
        """The requests to offer as operands, newest first."""
        history = self.bench.require_history()
        last = history.version if history.in_the_past else history.newest
        numbers = {*range(max(1, last - _MOST_CHOICES + 1), last + 1), *filter(None, chosen)}
        requests = [history.request(number) for number in sorted(numbers, reverse=True)]
        return [
            (int(each.handle), f"#{int(each.handle)} {each.name or each.op} {each.shape}")
            for each in requests
        ]

    def _nodes(self, numbers: list[int | None]) -> list[str]:
        names = self.bench.lowering.instruction_of if self.bench.lowering else {}
        return [names[number] for number in numbers if number in names]
