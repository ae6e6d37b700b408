"""Changing what the widget is about: versions, other computations, and files."""

from __future__ import annotations

import os
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from .. import sources
from ..builder import Built, UserComputation, saving
from ..builder.annotations import attributed_to
from ..errors import Code, ExplorerError
from ..readers import dumps
from .examples import EXAMPLES
from .panel import Json, action
from .picture import Picture
from .workbench import Opened, Workbench


def read(source: object, args: tuple[Any, ...], module: str | int | None = None) -> Built | Opened:
    """What to show for a source. This can take long, so call it without the workbench's lock."""
    if isinstance(source, Built):
        return source
    if (path := sources.as_path(source)) and _holds_saved_computation(path):
        return saving.restore(path)
    modules = sources.dump_modules(source)
    if not modules:
        return Opened(sources.resolve(source, args, module=module), source, args)
    dumped, snapshot = dumps.choose(modules, module)
    choices = [
        f"{each.key}.{state.stage}"
        for each in modules
        for state in each.snapshots
        if state.sequence is None or state is snapshot
    ]
    return Opened(snapshot.load(), source, args, choices, f"{dumped.key}.{snapshot.stage}")


def _holds_saved_computation(path: Path) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return saving.is_saved(file.read(200))


class Subjects:
    def __init__(self, bench: Workbench, picture: Picture) -> None:
        self.bench = bench
        self._picture = picture
        self._undone: tuple[UserComputation, int, int | None] | None = None

    def show(self, subject: Built | Opened, args: tuple[Any, ...] = ()) -> None:
        if isinstance(subject, Opened):
            self.bench.open(subject)
            self.bench.tabs.update(side="inspect")
        else:
            self.bench.build(subject)
            self.bench.tabs.update(side="add")
        if args and self.bench.module:
            self.bench.inputs.give(self.bench.module, args)

    @action
    def set_version(self, version: int | None) -> None:
        self.bench.require_history().version = version
        self.bench.exhibit = None
        self.bench.say("")

    @action
    def show_unreachable(self, show: bool) -> None:
        self.bench.require_history().show_unreachable = show

    @action
    def set_return_value(self, handle: int | None) -> None:
        history = self.bench.require_history()
        history.computation.set_return_value(None if handle is None else history.handle(handle))
        history.catch_up()
        history.version = None
        if handle is None:
            self.bench.say("The version follows the newest request again.")
        else:
            self.bench.say(f"#{handle} is the return value. The version stays at v{handle}.")

    @action
    def undo(self) -> None:
        history = self.bench.require_history()
        if history.newest == 0:
            raise ExplorerError("There is nothing to undo.", Code.FAILED_PRECONDITION)
        last = history.requests[-1]
        fork = history.computation.fork(history.newest - 1)
        if history.returned and history.returned < history.newest:
            fork.set_return_value(history.handle(history.returned))
        # A fork that an undo made, and that has not changed since, holds nothing of its own.
        if self._undone == (history.computation, history.newest, history.returned):
            self.bench.computations.remove(history.computation)
        self.bench.build(fork, continued=True)
        kept = self.bench.require_history()
        self._undone = (fork, kept.newest, kept.returned)
        self.bench.say(
            f"Undid #{history.newest} {last.op} in a fork, which is now the widget's .computation. "
            "The original is untouched, in the list at the top left."
        )

    @action
    def create(self, text: str) -> None:
        self.show(UserComputation(text.strip()))

    @action
    def open_example(self, key: str) -> None:
        with attributed_to(None):  # No line of the user's made these requests.
            self.show(EXAMPLES[key].build())

    @action
    def choose(self, key: str) -> Future[None] | None:
        """An entry of the picker: a computation, or a module of the dump folder."""
        if opened := self.bench.opened:
            return self._open(opened.source, key)
        self.show(self.bench.computations[int(key)])
        return None

    @action
    def go_back(self) -> None:
        callers = self.bench.callers
        self.bench.build(callers[-1])
        self.bench.callers = callers[:-1]

    @action
    def open(self, text: str) -> Future[None]:
        return self._open(_path(text))

    def _open(self, source: object, module: str | None = None) -> Future[None]:
        return self.bench.jobs.start("open", "Reading", lambda: read(source, (), module), self.show)

    @action
    def save(self, text: str, replace: bool = False) -> str:
        path = _path(text)
        if path.exists() and not replace:
            return "exists"
        saving.save(self.bench.require_history().computation, path)
        self.bench.say(f"Saved to {path.resolve()}")
        return "saved"

    @action
    def export(self, text: str, replace: bool = False) -> str:
        path = _path(text)
        if path.exists() and not replace:
            return "exists"
        drawing, bench = self._picture.drawing, self.bench

        def done(_: object) -> None:
            bench.say(f"Exported to {path.resolve()}")

        if path.suffix.lower() in (".html", ".htm"):  # It draws every computation, which is slow.
            bench.jobs.start(
                "export",
                f"Exporting {path.name}",
                lambda: drawing.save(path),
                done=done,
                failed=lambda error: bench.say(str(error)),
            )
        else:
            drawing.save(path)
            done(None)
        return "saved"

    def picker(self) -> Json | None:
        """The list at the left of the header, where there is a choice."""
        if history := self.bench.history:
            known = self.bench.computations
            options = [[str(index), label] for index, label in enumerate(tell_apart(known))]
            return {
                "label": "Computation",
                "options": options,
                "value": known.index(history.computation),
            }
        opened = self.bench.opened
        if opened is None or len(opened.choices) < 2:
            return None
        return {"label": "Module", "options": list(opened.choices), "value": opened.choice}


def tell_apart(computations: list[UserComputation]) -> list[str]:
    """Their names, numbered where several have the same one."""
    seen: dict[str, int] = {}
    labels = []
    for computation in computations:
        count = seen[computation.name] = seen.get(computation.name, 0) + 1
        labels.append(computation.name if count == 1 else f"{computation.name} ({count})")
    return labels


def _path(text: str) -> Path:
    if not text.strip():
        raise ExplorerError("Type the path of a file.")
    return Path(text.strip()).expanduser()
