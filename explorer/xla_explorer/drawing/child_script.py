"""The child process: it answers one JSON request per line, until its input closes.

This file runs as a script and imports nothing of the package, so that it starts quickly.
"""

from __future__ import annotations

import faulthandler
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any


def _load_graphviz() -> Callable[[str], bytes]:
    try:
        import pygraphviz
    except (ImportError, OSError) as error:  # Its wheel needs libraries that slim systems lack.
        cause = str(error)
        return lambda source: _system_dot(source, cause)

    def bundled(source: str) -> bytes:
        graph = pygraphviz.AGraph(string=source)
        try:
            return bytes(graph.draw(format="json0", prog="dot"))
        finally:
            graph.close()

    return bundled


def _system_dot(source: str, cause: str) -> bytes:
    program = shutil.which("dot")
    if program is None:
        raise RuntimeError(f"pygraphviz does not load ({cause}) and there is no dot on PATH")
    command = [program, "-Tjson0"]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout


def _die_with_parent(lifeline: int) -> None:
    """Have the system end our process group when the parent's end of a pipe closes.

    Graphviz holds the interpreter's lock, so no Python code could notice in the midst of a layout.
    """
    if sys.platform == "linux":
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def main(job: str, lifeline: int) -> None:
    _die_with_parent(lifeline)
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must not pass for a reply.
    work: Callable[[Any], Any]
    if job == "layout":
        graphviz = _load_graphviz()

        def work(source: str) -> str:
            return graphviz(source).decode()
    else:

        def work(request: tuple[str, list[str]]) -> list[int]:
            find = re.compile(request[0], re.IGNORECASE).search
            return [index for index, text in enumerate(request[1]) if find(text)]

    print("{}", file=replies, flush=True)
    for line in sys.stdin:
        seconds, request = json.loads(line)
        # Where there is no lifeline, this watchdog bounds the life of an orphan.
        faulthandler.dump_traceback_later(seconds + 5, exit=True)
        try:
            reply = {"result": work(request)}
        except Exception as error:
            reply = {"error": str(error) or type(error).__name__}
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
