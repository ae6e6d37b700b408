"""What the tabs about a compilation have in common."""

from __future__ import annotations

from typing import ClassVar

from ....analysis.compile_run import CompileRun
from ...panel import Json, Panel, action
from .state import CompileState


class CompiledPanel(Panel):
    """A tab that compiles the subject when it is opened."""

    tall = True
    placeholder: ClassVar[str]
    """What it says until it has something to show. The job bar tells of the progress."""
    _known: CompileRun | None = None

    @property
    def state(self) -> CompileState:
        return self.bench.shared(CompileState)

    def follow(self) -> None:
        self.state.follow()
        if self._known is not self.state.run:
            self._known = self.state.run
            self.forget()

    def forget(self) -> None:
        """Drop what belongs to the previous compilation."""

    def data(self) -> Json:
        state = self.state
        state.start()
        if state.run is None:
            return {"waiting": self.placeholder, "error": state.error}
        return self.describe(state.run)

    def describe(self, run: CompileRun) -> Json:
        raise NotImplementedError

    @action
    def retry(self) -> None:
        self.state.error = None


class OptimizedPanel(CompiledPanel):
    """A tab about the optimized module, which it puts in the picture when it is opened."""

    _has_shown = False
    _size = (420, 220)
    _analysed = False

    def follow(self) -> None:
        super().follow()
        self._has_shown &= self.is_open

    def forget(self) -> None:
        self._analysed = False

    def analyse(self, run: CompileRun) -> object:
        """The slow part, which runs in the background before `describe`."""
        raise NotImplementedError

    def data(self) -> Json:
        state, key = self.state, f"analyse {self.id}"
        run = state.run
        if run is None:
            return super().data()
        if not self._analysed:

            def done(_: object) -> None:
                # An error comes again from `describe`, and is shown in the tab.
                self._analysed = state.run is run

            if key not in self.bench.jobs:
                self.bench.jobs.start(
                    key, f"Working out the {self.id}", lambda: self.analyse(run), done, done
                )
            return {"waiting": self.placeholder}
        if not self._has_shown:
            self._has_shown = True
            state.show_optimized()
        return self.describe(run)

    @action
    def resize(self, width: int, height: int) -> None:
        self._size = min(max(int(width), 300), 2000), min(max(int(height), 130), 1200)

    @action
    def choose(self, place: str) -> None:
        computation, _, name = place.partition("/")
        self.state.show_optimized((computation, name))
