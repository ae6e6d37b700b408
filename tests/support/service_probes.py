"""A look inside the worker that holds a service's values."""

import os

from xla_explorer import engine
from xla_explorer.engine.process import resident


def worker_pid(service):
    return engine.call(_pid, *service._store._anchors.values())


def held_in_worker(service):
    return engine.call(_count, *service._store._anchors.values())


def _pid(anchor):
    return os.getpid()


def _count(anchor):
    return len(resident._held)
