"""Redrawing in the background, at a pace that leaves the user's own code most of the time."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

_SHORTEST_PAUSE = 0.01
_LONGEST_PAUSE = 0.5


class Refresher:
    """Calls `refresh` soon after `request`, once for any number of requests in between.

    Redrawing at once would make a loop of n requests cost n drawings.
    """

    def __init__(self, refresh: Callable[[], None]) -> None:
        self._refresh = refresh
        self._lock = threading.Lock()
        self._wanted = False
        self._active = False

    def request(self) -> None:
        with self._lock:
            self._wanted = True
            if self._active:
                return
            self._active = True
        try:
            threading.Thread(target=self._serve, name="xla-explorer refresh", daemon=True).start()
        except RuntimeError:  # Python is shutting down, or has no thread to spare just now.
            self._active = False

    def _take(self) -> bool:
        with self._lock:
            self._active, self._wanted = self._wanted, False
            return self._active

    def _serve(self) -> None:
        time.sleep(_SHORTEST_PAUSE)
        try:
            while self._take():
                start = time.monotonic()
                self._refresh()
                time.sleep(min(time.monotonic() - start, _LONGEST_PAUSE))
        except BaseException:
            self._active = False
            raise
