"""The Requests tab: the computation's log."""

from __future__ import annotations

from ...builder import OperationRequest, describe_attributes
from ..panel import Json, Panel, action

_FIRST_PAGE = 200


def call_text(request: OperationRequest) -> str:
    """A request as a call, with its operands as numbers."""
    arguments = [f"#{int(operand)}" for operand in request.operands]
    arguments += [f"{name}={text}" for name, text in describe_attributes(request).items()]
    named = f"{request.name} = " if request.name else ""
    return f"{named}{request.op}({', '.join(arguments)})"


class RequestsPanel(Panel):
    id = "requests"
    title = "Requests"
    order = 10

    _page: tuple[str, list[Json]] = ("", [])

    def available(self) -> bool:
        return self.bench.history is not None

    def data(self) -> Json:
        bench, history = self.bench, self.bench.require_history()
        key = repr((bench.generation, history.newest, history.version, history.returned))
        if self._page[0] != key:
            self._page = key, self.rows(0, _FIRST_PAGE)
        marked = [bench.selected_handle - 1] if bench.selected_handle else []
        return {"key": key, "count": history.newest, "rows": self._page[1], "marked": marked}

    @action
    def rows(self, start: int, stop: int) -> list[Json]:
        history = self.bench.require_history()
        return [
            {
                "handle": number,
                "version": f"{history.computation.name}:v{number}",
                "shape": str(request.shape),
                "call": call_text(request),
                "dimmed": number > history.version and f"Not part of {history.title}",
                "note": "return value" if number == history.returned else "",
            }
            for number, request in enumerate(history.requests[start:stop], start + 1)
        ]
