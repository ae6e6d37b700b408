"""The process between the kernel and its workers. It starts them, and it cleans up after all.

It never runs XLA, so it cannot hang, and it is there to end the workers and remove their folder
when the kernel dies. On Linux it imports jax once and forks, which makes a restart cheap.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

from . import wire, worker


def main(invitation: wire.Invitation, kernel_pid: int, start_method: str) -> None:
    kernel = psutil.Process(kernel_pid)
    line = invitation.connect()
    workers: dict[int, BaseProcess] = {}

    def check_kernel() -> None:
        # The end of the connection is not enough: a fork of the kernel may hold it open.
        if not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE:
            raise EOFError

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    folder = Path(tempfile.mkdtemp(prefix="xla-explorer-"))
    try:
        line.send(wire.pack(folder))
        if start_method == "fork":
            _preload()
        context = multiprocessing.get_context(start_method)
        while True:
            command, number, *details = wire.unpack(line.receive(check_kernel))
            if command == "start":
                workers[number] = process = context.Process(  # type: ignore[attr-defined]
                    target=worker.serve, args=(number, folder / str(number), *details)
                )
                process.start()
            code = _stop(workers.pop(number)) if command == "stop" else workers[number].exitcode
            line.send(wire.pack(code))
    except (EOFError, SystemExit, psutil.Error):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for process in workers.values():
            _stop(process)
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _preload() -> None:
    """Import what every worker needs. No back end is started, so no thread and no device is."""
    # A worker will meet any failure again, and it has a way to report it.
    with contextlib.suppress(Exception):
        gc.disable()
        importlib.import_module("..worker_side.launcher", __package__)
    gc.freeze()
    gc.enable()


def _stop(process: BaseProcess) -> int | None:
    process.kill()
    process.join()
    code = process.exitcode
    process.close()  # It holds two file descriptors, and a long session ends many workers.
    return code
