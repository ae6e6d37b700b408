"""Which worker takes a call. Each call has a worker to itself, so ending one harms no other."""

from __future__ import annotations

import threading
import time

from ... import progress
from ...errors import Code, ExplorerError
from ..failures import as_explorer_error
from . import children
from .children import Supervisor, Worker
from .resident import Home
from .wire import POLL_SECONDS

# Short calls queue for the worker that has the compile cache. Only a long one earns a new worker.
_PATIENCE_SECONDS = 0.5
_SPARE_SECONDS = 120.0


class Pool:
    def __init__(self, start_method: str = children.START_METHOD) -> None:
        self._start_method = start_method
        self._changed = threading.Condition()
        self._supervisor: Supervisor | None = None
        self._workers: list[Worker] = []
        self._starting = False
        self._failure: ExplorerError | None = None
        self._closed = False

    def warm_up(self) -> None:
        with self._changed:
            if not self._workers:
                self._start_one()

    def acquire(self, home: Home | None) -> Worker:
        """An idle worker: the one that has `home`, or else any. Give it back or discard it."""
        with self._changed:
            self._failure = None
            while True:
                if home is not None and home.lost_because is not None:
                    message = f"A value that the worker held was lost when {home.lost_because}."
                    raise ExplorerError(message, Code.DATA_LOSS)
                fit = [each for each in self._workers if home is None or each.home is home]
                idle = [each for each in fit if not each.busy]
                if idle:
                    # Spare those that hold values, since any call may be the end of its worker.
                    worker = min(idle, key=lambda each: bool(each.home.handles))
                    worker.busy, worker.since = True, time.monotonic()
                    return worker
                if self._closed:
                    raise ExplorerError("The engine has shut down.", Code.UNAVAILABLE)
                if self._failure is not None and not self._workers:
                    raise self._failure
                long_ago = time.monotonic() - _PATIENCE_SECONDS
                if home is None and all(each.since < long_ago for each in fit):
                    self._start_one()
                self._changed.wait(POLL_SECONDS)
                progress.check_cancelled()

    def give_back(self, worker: Worker) -> None:
        with self._changed:
            worker.busy, worker.since = False, time.monotonic()
            self._changed.notify_all()
            spare = [
                each
                for each in self._workers[1:]
                if not (each.busy or each.home.handles)
                and each.since < worker.since - _SPARE_SECONDS
            ]
            for each in spare:
                each.busy = True
        for each in spare:
            self.discard(each, "it was no longer needed")

    def discard(self, worker: Worker, because: str) -> ExplorerError:
        """End a worker, and return the error to raise if it had ended by itself."""
        with self._changed:
            worker.home.lost_because = because
            if worker in self._workers:
                self._workers.remove(worker)
            self._changed.notify_all()
        # On a thread, so that a second Interrupt cannot cut short the talk with the supervisor.
        deaths: list[ExplorerError] = []
        stopping = threading.Thread(target=lambda: deaths.append(worker.stop()), daemon=True)
        stopping.start()
        stopping.join()
        self.warm_up()
        return deaths[0]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            supervisor, self._supervisor = self._supervisor, None
            workers, self._workers = self._workers, []
        for worker in workers:
            worker.home.lost_because = "the engine shut down"
            worker.line.close()
        if supervisor is not None:
            supervisor.close()

    def _start_one(self) -> None:
        if not self._starting and not self._closed:
            self._starting = True
            threading.Thread(target=self._start, name="xla-explorer start", daemon=True).start()

    def _start(self) -> None:
        worker = failure = None
        try:
            supervisor = self._supervisor
            if supervisor is None or not supervisor.running:
                if supervisor is not None:
                    supervisor.close()
                self._supervisor = supervisor = Supervisor(self._start_method)
            worker = Worker(supervisor)
        except Exception as error:
            failure = as_explorer_error(error)
        with self._changed:
            self._starting, self._failure = False, failure
            if worker is not None:
                self._workers.append(worker)
            self._changed.notify_all()
        if self._closed:
            self.close()
